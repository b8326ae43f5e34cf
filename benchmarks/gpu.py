"""Agreement of a GPU with the CPU, and its speed against dutt2021 at the same encoder size. Downloads nothing."""

import argparse
import tempfile
import time
from collections.abc import Sequence

import torch
import transformers

from arcloop.document import Document
from arcloop.formats.corpus import read_corpus
from arcloop.models.catalogue import starters
from arcloop.models.config import MemberSpec
from arcloop.neural.devices import choose_device, mixed_precision
from arcloop.neural.folder import assemble, build_member, load_model
from arcloop.scoring.metrics import pooled_counts, total
from arcloop.words import split_words
from arcloop_cli.up.demos import TEXTS
from timing import dutt_pipeline, seconds


def random_encoder(documents: Sequence[Document], folder: str, n_layers: int, width: int) -> None:
    words = sorted({form.lower() for document in documents for form in split_words(document.text).forms})
    vocabulary = {piece: index for index, piece in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    shape = {
        "num_hidden_layers": n_layers,
        "hidden_size": width,
        "num_attention_heads": width // 64,
        "intermediate_size": 4 * width,
    }
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **shape)).save_pretrained(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--documents", type=int, default=500)
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--width", type=int, default=768)
    options = parser.parse_args()
    device = choose_device(options.device)
    print(
        f"device: {torch.cuda.get_device_name(device) if device.type == 'cuda' else device}; torch {torch.__version__}"
    )
    for name, folder in starters().items():
        texts = read_corpus(TEXTS / name).documents()
        on_cpu, on_device = (load_model(folder, place, int8=False).annotate(texts) for place in ("cpu", options.device))
        print(f"{name}: F1 between {device} and cpu {total(pooled_counts, zip(on_cpu, on_device, strict=True)).f1:.4f}")
    starter = load_model(starters()["chemistry"], "cpu")
    distinct = starter.annotate(read_corpus(TEXTS / "chemistry").documents())
    documents = (distinct * options.documents)[: options.documents]
    with tempfile.TemporaryDirectory() as encoder:
        random_encoder(distinct, encoder, options.layers, options.width)
        members = [
            build_member(MemberSpec(encoder=name), starter.schema).eval()
            for name in (encoder, encoder, encoder, "light")
        ]
        pipeline = dutt_pipeline(encoder, starter.schema, device)
    forms = [split_words(document.text).forms for document in distinct]
    with torch.no_grad():
        reference = members[0].encoder.encode(forms)
        model = assemble([member.to(device) for member in members])
        with mixed_precision(device):
            likeness = torch.cosine_similarity(reference, members[0].encoder.encode(forms).float().cpu())
    print(f"transformer states: least cosine between {device} and cpu {likeness.min():.5f}")

    def ensemble(batch: Sequence[Document]) -> None:
        # Untrained heads find no mentions, so arcs are timed in a second pass: this overstates our cost.
        model.annotate(batch)
        model.relate(batch)

    rates = []
    for name, system in (("ensemble", ensemble), ("dutt2021", pipeline)):
        system(distinct[:2])
        rates.append(len(documents) / seconds(lambda system=system: system(documents), time.perf_counter))
        print(f"{name}: {rates[-1]:.1f} documents per second")
    print(f"ensemble is {rates[0] / rates[1]:.1f} times as fast")


if __name__ == "__main__":
    main()
