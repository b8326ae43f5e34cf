"""The datasheet of an export: what it holds, who made it, and how far they agree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from arcloop.attributes import single_values
from arcloop.document import CODE, Document
from arcloop.masking.options import Tally
from arcloop.text.words import count_words
from arcloop_labelstudio.gold import GoldTask
from arcloop_labelstudio.submission import Unsettled
from arcloop_projects.markdown import escaped, table
from arcloop_projects.store.llm import Server

_NO_MODEL = "none recorded"


@dataclass
class Datasheet:
    """Counts are added a task at a time. The sheet quotes no document."""

    n_documents: int = 0
    n_words: int = 0
    n_empty: int = 0
    parts: Counter[str] = field(default_factory=Counter)
    mentions: Counter[str] = field(default_factory=Counter)
    arcs: Counter[str] = field(default_factory=Counter)
    attributes: Counter[str] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    annotators: Counter[str] = field(default_factory=Counter)
    rules: Counter[str] = field(default_factory=Counter)
    models: Counter[str] = field(default_factory=Counter)
    unsettled: Counter[Unsettled] = field(default_factory=Counter)  # tasks, whether or not they are in the corpus
    includes_unsettled: bool = False
    names: dict[str, str] = field(default_factory=dict)  # by user number, if the export was asked to give them
    servers: Sequence[Server] = ()  # of language models
    terms_of_use: Mapping[str, str] = field(default_factory=dict)  # of the starters behind the served model
    masked: Tally | None = None

    def add(self, task: GoldTask, document: Document, part: str) -> None:
        """Count one task's gold document, as it is written. `part` is train, dev, test or empty."""
        self.n_documents += 1
        self.n_words += count_words(document.text)
        self.n_empty += not document.mentions
        self.parts.update([part] if part else [])
        self.mentions.update(mention.label for mention in document.mentions)
        self.arcs.update(arc.label for arc in document.relations)
        for name, value in (pair for mention in document.mentions for pair in single_values(mention)):
            if name == CODE:
                self.codes[value] += 1
            else:
                self.attributes[f"{name}: {value}"] += 1
        self.annotators.update(str(submission.annotation.annotator) for submission in task.submissions)
        self.rules[task.rule] += 1
        sources = task.submissions if task.verdict else task.used  # a verdict is made of what the annotators submitted
        self.models.update({(s.annotation.suggestion or {}).get("model_version") or _NO_MODEL for s in sources})

    def markdown(
        self, title: str, agreement: Mapping[str, Any], columns: Sequence[str], n_left_out: int, n_warnings: int
    ) -> str:
        """`agreement` is as `arcloop agreement` gives it, and `n_left_out` counts the unreviewed tasks."""
        lines = [
            f"# Datasheet: {escaped(title)}",
            "",
            f"{self.n_documents:,} document(s) of {self.n_words:,} words in all; {self.n_empty:,} have no mention.",
            f"{n_left_out:,} task(s) that nobody has reviewed are left out. "
            f"The manifest lists {n_warnings:,} warning(s).",
            f"{self.unsettled.total():,} task(s) are not gold yet"
            + (", and are in this corpus all the same." if self.includes_unsettled else ", and are kept out of it."),
            f"Columns carried beside the texts: {escaped(', '.join(columns)) or 'none'}.",
            *(["", "## Masking", "", *self.masked.sentences()] if self.masked else []),
            *_counts("Not gold yet", ("Reason", "Tasks"), self.unsettled),
            *_counts("Split", ("Part", "Documents"), self.parts),
            *_counts("Mentions", ("Label", "Mentions"), self.mentions),
            *(
                ["", f"Mentions with a code: {self.codes.total():,}. Different codes: {len(self.codes):,}."]
                if self.codes
                else []
            ),
            *_counts("Arcs", ("Label", "Arcs"), self.arcs),
            *_counts("Attributes", ("Value", "Mentions"), self.attributes),
            *_counts("Annotators", ("User number in Label Studio", "Documents"), self.annotators),
            *(["", table(("User number", "Name"), self.names.items())] if self.names else []),
            *_counts("How each document's gold was chosen", ("Rule", "Documents"), self.rules),
            *_agreement(agreement["pairs"]),
            *_counts("Suggestions", ("Model that the annotator started from", "Documents"), self.models),
            *_language_models(self.servers),
        ]
        if set(self.models) - {_NO_MODEL}:
            lines += ["", "People tend to keep what they are shown, so this corpus will flatter these models."]
            for starter, terms in self.terms_of_use.items():
                lines += ["", f"Terms of use of {escaped(starter)}, on which the project's model is built: {terms}"]
        return "\n".join(lines) + "\n"


def _counts(title: str, header: Sequence[str], counts: Counter[Any]) -> list[str]:
    rows = [(name, f"{count:,}") for name, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))]
    return ["", f"## {title}", "", table(header, rows)] if rows else []


def _language_models(servers: Sequence[Server]) -> list[str]:
    def consent(server: Server) -> str:
        if not server.agreed:
            return "Not needed: the same machine"
        return f"Agreed on {datetime.fromtimestamp(server.agreed, UTC):%Y-%m-%d}: another machine"

    rows = [
        (s.address, ", ".join(s.models) or "-", f"{s.n_calls:,}", consent(s)) for s in servers if s.n_calls or s.agreed
    ]
    header = ("Server", "Models", "Calls", "The lead's consent")
    return ["", "## Texts sent to a language model", "", table(header, rows)] if rows else []


def _agreement(pairs: Sequence[Mapping[str, Any]]) -> list[str]:
    def f1(pair: Mapping[str, Any], kind: str) -> str:
        return "-" if pair[kind]["overall"] is None else f"{pair[kind]['overall']:.3f}"

    rows = [
        (" and ".join(p["annotators"]), f"{p['documents']:,}", f1(p, "mentions"), f1(p, "relations")) for p in pairs
    ]
    header = ("Annotators", "Documents in common", "F1 of mentions", "F1 of arcs")
    return ["", "## Agreement", "", table(header, rows) if rows else "No document has two annotators."]
