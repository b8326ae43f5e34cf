"""The long part of `predict`: its workers, and what it keeps in case it is stopped."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from arcloop.codes.reader import read_terminology
from arcloop.document import Document
from arcloop.models.config import Schema
from arcloop.models.manifest import MANIFEST, read_manifest
from arcloop.predicting.bulk import Batch, Finished, annotated, batches, packed
from arcloop.predicting.suggester import Suggester
from arcloop.system.files import checksum, resume_folder
from arcloop.system.workers import Submit, at_once, workers
from arcloop_cli.terminal import note

if TYPE_CHECKING:
    from arcloop.neural.model import Model
    from arcloop.neural.sources import CombinedModel

_AHEAD = 3  # batches for each worker, so that none waits while another finishes a slow one


@dataclass(frozen=True)
class Method:
    """How documents are to be annotated: all that a worker has to be told."""

    model: Path
    device: str
    terminology: Path | None
    encoding: str | None
    gold_mentions: bool
    one_core: bool = False

    def identity(self) -> str:
        """Changes whenever the results could. The manifest has the checksums of the model's other files."""
        read_manifest(self.model)
        files = [checksum(path) for path in (self.model / MANIFEST, self.terminology) if path]
        return repr((version("arcloop"), files, self.encoding, self.gold_mentions))


@lru_cache(maxsize=1)
def _loaded(method: Method) -> tuple["Model | CombinedModel", Suggester]:
    import torch

    from arcloop.neural.sources import load_predictor

    if method.one_core:
        torch.set_num_threads(1)
    network = load_predictor(method.model, method.device)
    terms = read_terminology(method.terminology, method.encoding) if method.terminology else None
    return network, Suggester(network, terminology=terms)


def _schema(method: Method) -> Schema:
    return _loaded(method)[0].schema


def _annotate(method: Method, batch: Batch) -> bytes:
    network, suggester = _loaded(method)
    return packed(network.relate(batch) if method.gold_mentions else suggester.annotate(batch))


@contextmanager
def annotating(
    documents: Iterable[Document], method: Method, out: Path, n_workers: int | None
) -> Iterator[tuple[Schema, Iterator[Document]]]:
    """The labels, and the annotated documents in order. What is finished stays beside `out` until the block ends well.

    Without `n_workers`, this process works alone, on as many cores as PyTorch can use.
    """
    method = replace(method, one_core=n_workers is not None)
    waiting = batches(replace(d, remainder=None) if method.gold_mentions else d.bare() for d in documents)
    first = list(islice(waiting, 2))  # a file that cannot be read is refused before the model is loaded
    with ExitStack() as held:
        held.callback(_loaded.cache_clear)
        folder = held.enter_context(resume_folder(out))
        finished, is_long = Finished(None, method.identity()), len(first) > 1
        submit: Submit = at_once
        n_ahead = 0
        if is_long:
            finished.folder = folder
        if is_long and n_workers and n_workers > 1:
            submit, n_ahead = held.enter_context(workers(n_workers)), _AHEAD * n_workers
        try:
            loading = [submit(_schema, method) for _ in range(n_workers or 1)]  # so that all start at once
            start = partial(submit, _annotate, method)
            yield loading[0].result(), annotated(chain(first, waiting), start, finished, n_ahead)
        except BaseException:
            if any(folder.iterdir()):
                note(f"The same command goes on from here. {folder} keeps the annotations so far, without any text.")
            raise
    if finished.n_reused:
        note(f"{finished.n_reused} document(s) were finished by an earlier run.")
