"""The texts of a task, and the tags that mark each.

A task is one document however many texts it has: they stand in it one after another, with BETWEEN_TEXTS between
them. So nothing beyond this package knows that there are several, and an arc may go from one to another.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from functools import cached_property
from typing import NamedTuple

from arcloop.attributes import SEPARATOR
from arcloop.document import Span

BETWEEN_TEXTS = "\n\u2029\n"  # a paragraph separator on a line of its own
GROUP = "label_group"  # the attribute that names a mention's <Labels> tag, where several offer its label
LATER_PIECE = "later piece"  # stands for the fragment label among labels' full names, which never hold a space
UPLOADED_TEXT = "$undefined$"  # what Label Studio calls the column of an uploaded .txt
_IN_STORAGE = r"(?:/data/|/storage-data/|/tasks/\d+/|upload/\d+/|(?:s3|gs|azure-blob)://)"
_ADDRESS = re.compile(rf"(?:{_IN_STORAGE}|[a-z][a-z0-9+-]*://)\S+|{_IN_STORAGE}[^\n]{{1,1024}}\.[a-z]{{2,5}}")


class Option(NamedTuple):
    """Something that an annotator can tick on a region, as a result holds it."""

    tag: str
    type: str  # labels, choices or taxonomy
    path: tuple[str, ...]  # one name, except in a taxonomy

    @property
    def control(self) -> tuple[str, str]:
        """Its tag and that tag's type, which one item of a result stands for."""
        return self.tag, self.type


@dataclass(frozen=True, kw_only=True)
class TextTags:
    """One <Text>, and the tags that point to it."""

    name: str
    field: str
    labels: dict[Option, str]  # to the label's full name, or to LATER_PIECE
    options: dict[Option, tuple[str, str]] = dataclass_field(default_factory=dict)  # to an attribute and its value
    code_box: str | None = None  # in which a code is shown and typed
    code_picker: str | None = None  # the list in which one is searched for
    other_boxes: tuple[str, ...] = ()  # in which something else is typed for a mention

    @cached_property
    def groups(self) -> dict[Option, str]:
        """Each label that several of its Labels tags offer, with its value of the attribute GROUP."""
        n_tags = Counter(full for _, full in {(option.tag, full) for option, full in self.labels.items()})
        return {
            o: attribute_value((o.tag,)) for o, full in self.labels.items() if n_tags[full] > 1 and full != LATER_PIECE
        }

    @cached_property
    def option_of(self) -> dict[tuple[str, str], Option]:
        """From an attribute and one of its values to the first option that stands for it."""
        return {pair: option for option, pair in reversed(self.options.items())}

    @cached_property
    def options_of_label(self) -> dict[str, list[Option]]:
        """From a label's full name, or the same in lower case, to the first option for it in each Labels tag."""
        found: dict[str, dict[str, Option]] = {}
        for option, full in self.labels.items():
            found.setdefault(full, {}).setdefault(option.tag, option)
        exact = {full: list(by_tag.values()) for full, by_tag in found.items()}
        return {full.casefold(): own for full, own in reversed(exact.items())} | exact

    @cached_property
    def _by_name(self) -> dict[str, Option]:
        known = (*self.labels, *(option for option in self.options if option.type == "labels"))
        return {option.path[0]: option for option in reversed(known)}

    def option_named(self, tag: str, name: str) -> Option:
        """The label that a result names. It is still found after its Labels tag was renamed."""
        option = Option(tag, "labels", (name,))
        return option if option in self.labels or option in self.options else self._by_name.get(name, option)

    def text_in(self, data: object) -> str | None:
        """What a task has in this text's field."""
        if isinstance(data, dict) and self.field in data:
            data = data[self.field]
        elif isinstance(data, dict) and UPLOADED_TEXT in data:
            data = data[UPLOADED_TEXT]
        else:
            for step in re.findall(r"[^.\[\]]+", self.field):  # as in report.parts[0]
                if isinstance(data, list) and step.isdecimal() and len(step) < 10 and int(step) < len(data):
                    data = data[int(step)]
                else:
                    data = data.get(step) if isinstance(data, dict) else None
        return data if isinstance(data, str) else None


def attribute_value(path: tuple[str, ...]) -> str:
    """A choice, or a path through a taxonomy, as one single value."""
    return "_".join("/".join(path).replace(SEPARATOR, "/").split())


def is_address(text: str) -> bool:
    """Whether a task holds where its text is, as one from cloud storage does, instead of the text."""
    return bool(_ADDRESS.fullmatch(text.strip()))


def joined(texts: Sequence[str]) -> str:
    """The document of a task's texts. Empty ones at its end leave no trace."""
    earlier = list(texts)
    while len(earlier) > 1 and not earlier[-1]:
        earlier.pop()
    # One character for one, so that offsets hold where a text has the separator in it.
    before_last = len(texts) - 1
    return BETWEEN_TEXTS.join(t.replace("\u2029", "\n") if n < before_last else t for n, t in enumerate(earlier))


def spans_of_texts(text: str, n_texts: int) -> list[Span]:
    """Where each of a task's texts stands in its document: the reverse of `joined`."""
    spans, start = [], 0
    for part in text.split(BETWEEN_TEXTS, n_texts - 1):
        spans.append(Span(start, start + len(part)))
        start += len(part) + len(BETWEEN_TEXTS)
    return spans + [Span(len(text), len(text))] * (n_texts - len(spans))
