"""The long part of `predict`: its workers, and what it keeps in case it is stopped."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import chain, islice
from pathlib import Path

from arcloop.codes.reader import read_terminology
from arcloop.document import Document
from arcloop.models.config import Schema
from arcloop.models.manifest import MANIFEST
from arcloop.predicting.bulk import Batch, Finished, annotated, batches, packed
from arcloop.predicting.exported import SUGGESTER, TERMINOLOGY
from arcloop.predicting.predictor import Blank
from arcloop.predicting.suggester import Suggester
from arcloop.system.files import checksum, resume_folder
from arcloop.system.workers import Submit, at_once, workers
from arcloop_cli.terminal import note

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
        paths = (*(self.model / name for name in (MANIFEST, SUGGESTER, TERMINOLOGY)), self.terminology)
        files = [checksum(path) for path in paths if path and path.is_file()]
        return repr((version("arcloop"), files, self.encoding, self.gold_mentions))


@lru_cache(maxsize=1)
def _loaded(method: Method) -> Suggester:
    import torch

    from arcloop.neural.sources import load_suggester

    if method.one_core:
        torch.set_num_threads(1)
    terms = read_terminology(method.terminology, method.encoding) if method.terminology else None
    return load_suggester(method.model, method.device, terminology=terms)


def _schema(method: Method) -> Schema:
    suggester = _loaded(method)
    if offered := suggester.offered:
        return Schema(mention_labels=offered.mention_labels, relation_labels=offered.relation_labels)
    return (suggester.predictor or Blank()).schema


def _annotate(method: Method, batch: Batch) -> bytes:
    from arcloop.neural.sources import related

    suggester = _loaded(method)
    return packed(related(suggester, batch) if method.gold_mentions else suggester.annotate(batch))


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
