"""A project's language model: its prompt, its stored answers, whether it may be called, and the count of its calls."""

from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from arcloop.document import Document
from arcloop.errors import ArcloopError, FormatError
from arcloop.formats.corpus import read_corpus
from arcloop.formats.options import ReadOptions
from arcloop.llm.chat import ChatError
from arcloop.llm.extractor import Answer
from arcloop.llm.prompt import Prompt, passages
from arcloop.models.config import Schema
from arcloop.predicting.answers import Answers
from arcloop.settings import ProjectSettings
from arcloop.system.addresses import is_this_machine, server_of
from arcloop.system.clock import moment
from arcloop.text.decoding import decode
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.shown import exact_digest, pack, unpack
from arcloop_projects.store import llm, projects
from arcloop_projects.store.database import Database, now

MAX_GUIDELINE = 30_000  # characters, which go with every call
_DAY, _FIRST_DELAY, _MAX_DELAY = 86_400, 2.0, 600.0
_TYPESET = (".docx", ".pdf", ".html", ".htm")


class NotNow(ArcloopError):
    """No call may be made."""


@lru_cache(maxsize=8)
def _guideline(path: Path, encoding: str | None, _stamp: tuple[int, int]) -> str:
    if path.suffix.lower() in _TYPESET:
        text = "\n\n".join(document.text for document in read_corpus(path, ReadOptions(encoding=encoding)).documents())
    else:
        text = decode(path.read_bytes(), str(path), encoding)
    if not 0 < len(text := text.strip()) <= MAX_GUIDELINE:
        raise FormatError(
            f"The guideline {path} has {len(text):,} characters, and may have from 1 to {MAX_GUIDELINE:,}."
        )
    return text


def read_guideline(path: Path, encoding: str | None) -> str:
    """A text, Word, PDF or HTML file. It is read again once it has changed."""
    try:
        return _guideline(path, encoding, (path.stat().st_mtime_ns, path.stat().st_size))
    except OSError as error:
        raise FormatError(f"The guideline must be a file that can be read: {error.strerror}.") from None


def prompt_of(own: ProjectSettings, config: LabelConfig) -> Prompt:
    """It has all of the mention labels, since knowing the others helps with each."""
    hints = {label: dict(config.hints).get(label, "") for label in config.mention_labels.values()}
    return Prompt(hints, read_guideline(Path(own.guideline), own.encoding) if own.guideline else "")


def basis_of(own: ProjectSettings, prompt: Prompt) -> str:
    """If it changes, open tasks are asked about again. New examples do not change it."""
    return exact_digest(repr((own.llm_url, own.llm_model, prompt.instructions)))


def answers_of(database: Database, project: int, config: LabelConfig) -> Answers:
    """The predictor. An answer to an earlier prompt serves until there is a new one."""

    def look_up(texts: Collection[str]) -> dict[str, Document]:
        by_digest = {exact_digest(text): text for text in texts}
        with database.read() as db:
            found = llm.answers(db, project, by_digest)
        return {by_digest[digest]: unpack(own.document, by_digest[digest]) for digest, own in found.items()}

    return Answers(Schema(mention_labels=tuple(dict.fromkeys(config.mention_labels.values()))), look_up)


def answer_stamp(db: Connection, project: int, text: str) -> str:
    """It changes whenever a part of the text is answered."""
    found = llm.answers(db, project, (exact_digest(text[start:end]) for start, end in passages(text)))
    return repr(sorted((digest, own.basis) for digest, own in found.items()))


def lacks_consent(db: Connection, project: int, url: str) -> bool:
    """Whether the address is off this machine, and the lead has not said yes to it for this project."""
    return not is_this_machine(url) and not llm.server(db, project, server_of(url)).agreed


def _calls_on(day: float, record: llm.Server) -> int:
    return record.n_today if record.day == day else 0


def why_no_call(db: Connection, project: int, own: ProjectSettings) -> str | None:
    """Why no call may be made now, if none may."""
    if not own.llm_url:
        return "The language model is off."
    record = llm.server(db, project, server_of(own.llm_url))
    if lacks_consent(db, project, own.llm_url):
        return f"Nothing is sent to {record.address} until you agree: `arcloop set llm_url={own.llm_url}`."
    if _calls_on(now(db) // _DAY, record) >= own.llm_calls_per_day:
        return f"Today's {own.llm_calls_per_day:,} calls are spent (llm_calls_per_day). More follow at 00:00 UTC."
    if record.not_before > now(db):
        return f"{record.error} It is asked again at {moment(record.not_before)} UTC."
    return None


def count_call(db: Connection, project: int, own: ProjectSettings) -> None:
    """Call it before each request, so that no backend and no restart gets past the cap. Raises NotNow."""
    if (cause := why_no_call(db, project, own)) or not own.llm_url:
        raise NotNow(cause)
    record, day = llm.server(db, project, server_of(own.llm_url)), int(now(db) // _DAY)
    counts = {"day": day, "n_today": _calls_on(day, record) + 1, "n_calls": record.n_calls + 1}
    models = sorted({*record.models, *filter(None, [own.llm_model])})
    llm.update_server(db, project, record.address, models=models, **counts)


def keep_answer(db: Connection, project: int, url: str, basis: str, answer: Answer) -> None:
    """Store it, and have its task's suggestion made anew."""
    llm.put_answer(db, project, exact_digest(answer.document.text), llm.Stored(basis, pack(answer.document)))
    record = llm.server(db, project, server_of(url))
    counts = {name: getattr(record, name) + getattr(answer, name) for name in ("n_quotes", "n_dropped", "n_cut")}
    llm.update_server(db, project, record.address, n_failures=0, error=None, **counts)
    projects.update(db, project, refresh_wanted=True)


def back_off(db: Connection, project: int, url: str, error: ChatError) -> None:
    """Leave the server alone for twice as long as after the failure before, or for as long as it asks."""
    record = llm.server(db, project, server_of(url))
    delay = max(min(_FIRST_DELAY * 2 ** min(record.n_failures, 20), _MAX_DELAY), min(error.wait, _DAY))
    llm.update_server(
        db, project, record.address, n_failures=record.n_failures + 1, not_before=now(db) + delay, error=str(error)
    )


def usage(db: Connection, project: int, own: ProjectSettings) -> dict[str, Any] | None:
    """As `status --json` has it. None if the language model is off."""
    if not own.llm_url:
        return None
    record = llm.server(db, project, server_of(own.llm_url))
    trouble = why_no_call(db, project, own) or record.error
    try:
        if own.guideline:
            read_guideline(Path(own.guideline), own.encoding)
    except FormatError as error:
        trouble = str(error)
    n_today = _calls_on(now(db) // _DAY, record)
    return {
        "address": record.address,
        "model": own.llm_model,
        "calls": record.n_calls,
        "calls_today": n_today,
        "quotes": record.n_quotes,
        "dropped_quotes": record.n_dropped,
        "cut_off": record.n_cut,
        "trouble": trouble,
        "summary": f"{own.llm_model or 'The model'} at {record.address} has had {record.n_calls:,} call(s), "
        f"{n_today:,} of them today. Of its {record.n_quotes:,} quote(s), {record.n_dropped:,} were dropped as not in "
        f"the text. Replies cut off: {record.n_cut:,}.",
    }
