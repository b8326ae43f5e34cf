"""Agreement of a GPU with the CPU, and the ensemble's speed against the bare encoder and against dutt2021.

All three have one untrained encoder of XLM-R large's size. Only --twins downloads anything.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence

import torch
import transformers

from arcloop.document import Document
from arcloop.formats.corpus import read_corpus
from arcloop.models.catalogue import gpu_starters, light_starters, starters
from arcloop.models.manifest import Decoding
from arcloop.neural.batches import Rows, upload
from arcloop.neural.crf import Crf, chain_loss
from arcloop.neural.devices import choose_device, mixed_precision
from arcloop.neural.folder import assemble, build_member, load_model
from arcloop.neural.joint.pieces import allowed_transitions
from arcloop.neural.self_test import difference_from_cpu
from arcloop.packs.known import all_palettes
from arcloop.scoring.metrics import pooled_counts, total
from arcloop.text.words import split_words
from arcloop_trainer.training.recipe import read_recipe
from timing import bare_encoder, dutt_pipeline, seconds

DEMOS = {palette.name: palette.demo for palette in all_palettes()}


def time_crfs(device: torch.device) -> None:
    """A training step's CRF work on four passages of 300 words: ours, and pytorch-crf's."""
    crf, rows = Crf(allowed_transitions(2)).to(device), upload(Rows.of([300] * 4), device)
    emissions = torch.randn(4, 300, 9, device=device, requires_grad=True)
    tags = torch.zeros(4, 300, dtype=torch.long, device=device)

    def step(loss: Callable[[], torch.Tensor]) -> float:
        return seconds(lambda: torch.autograd.grad(loss(), emissions)[0].sum().item(), time.perf_counter)

    losses = lambda: chain_loss([(crf, emissions)], tags[None], rows), lambda: crf(emissions, tags, rows.inside())
    ours, theirs = (min(step(loss) for _ in range(3)) for loss in losses)
    print(f"CRF loss and gradient: {1000 * ours:.1f} ms, pytorch-crf {1000 * theirs:.1f} ms")


def silence(member: torch.nn.Module) -> None:
    """Make untrained heads say "nothing here" firmly, as trained ones mostly do. The arithmetic stays the same."""
    for emit in member.emit:
        emit.bias.data[0] = 10.0
    member.pairs.output.bias.data[1] = 10.0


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
    parser.add_argument("--layers", type=int, default=24)
    parser.add_argument("--width", type=int, default=1024)
    parser.add_argument("--twins", action="store_true", help="also run the self-tests of the -trf starters")
    options = parser.parse_args()
    device = choose_device(options.device)
    print(
        f"device: {torch.cuda.get_device_name(device) if device.type == 'cuda' else device}; torch {torch.__version__}"
    )
    for name, folder in light_starters().items():
        texts = read_corpus(DEMOS[name]).documents()
        on_cpu, on_device = (load_model(folder, place, int8=False).annotate(texts) for place in ("cpu", options.device))
        print(f"{name}: F1 between {device} and cpu {total(pooled_counts, zip(on_cpu, on_device, strict=True)).f1:.4f}")
    for name, folder in gpu_starters().items() if options.twins else ():
        print(f"{name}: scores differ from the stored ones by {difference_from_cpu(folder, options.device):.4f}")
    time_crfs(device)
    starter = load_model(starters()["chemistry"], "cpu")
    distinct = starter.annotate(read_corpus(DEMOS["chemistry"]).documents())
    documents = (distinct * options.documents)[: options.documents]
    with tempfile.TemporaryDirectory() as encoder:
        random_encoder(distinct, encoder, options.layers, options.width)
        spec = read_recipe("ensemble").adjusted(encoders=[encoder]).member_specs(starter.schema)[0]
        members = [build_member(spec, starter.schema).eval(), starter.members[0]]
        silence(members[0])
        bare = bare_encoder(encoder, device)
        pipeline = dutt_pipeline(encoder, starter.schema, device)
        forms = [split_words(document.text).forms for document in distinct]
        with torch.no_grad():
            reference = members[0].encoder.encode(forms)
            model = assemble([member.to(device) for member in members])
            with mixed_precision(device):
                likeness = torch.cosine_similarity(reference, members[0].encoder.encode(forms).float().cpu())
    print(f"transformer states: least cosine between {device} and cpu {likeness.min():.5f}")

    # A silent member finds no mentions, and so would have no pairs to score. The starter takes the light member's
    # place, and with the mention threshold lowered to its share of the vote, its mentions are the ones paired.
    model.decoding = Decoding(mention=0.5 / len(members), inner_mention=0.5 / len(members), relation=0.2)
    found = model.annotate(distinct)
    print(
        "mentions:",
        *(sum(len(d.mentions) for d in each) for each in (found, distinct)),
        sep=" ",
        end=" (ensemble, dutt2021)\n",
    )

    rates = []
    for name, system in (("ensemble", model.annotate), ("bare encoder", bare), ("dutt2021", pipeline)):
        system(documents if system is bare else documents[:100])  # kernels are chosen and loaded on first use
        rates.append(len(documents) / seconds(lambda system=system: system(documents), time.perf_counter))
        print(f"{name}: {rates[-1]:.1f} documents per second")
    print(f"ensemble has {rates[0] / rates[1]:.2f} of the bare encoder's throughput")
    print(f"ensemble is {rates[0] / rates[2]:.1f} times as fast as dutt2021")


if __name__ == "__main__":
    main()
