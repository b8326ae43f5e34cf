"""Which columns of a CoNLL file hold the word and the tags, found from the file's own lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arcloop.formats.tag_schemes import OUTSIDE, tag_of
from arcloop.problems.tables import Conll
from arcloop.system.sampling import even_sample

DOCSTART = "-DOCSTART-"
# What a column other than the word's holds: a part of speech, a placeholder, a number or a feature.
_NO_WORD = re.compile(r"[A-Z]{2,6}[\d$]*|[_*.,:-]|-\w+-|0?\.\d+|\w+=\S+")
_BARE_LABEL = re.compile(r"[^\W\d_][\w-]+")
_PHRASES = frozenset(
    ["NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"]
)  # syntax, not mentions
_MOSTLY = 0.7
_N_SAMPLED_LINES = 200_000  # spread over the file


class Token(NamedTuple):
    """A line's word, and its tags from the outermost mention inwards. It has none if the line is faulty."""

    word: str
    tags: list[str]
    is_guess: bool = False  # where the word ends


def fields_of(line: str) -> list[str]:
    """A line's columns: parted by tabs if it has any, and else by spaces."""
    return [field.strip() for field in line.strip().split("\t")] if "\t" in line.strip() else line.split()


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Columns are counted from 0. `offsets` marks Arcloop's own five: word, start, end, nested tag and tag."""

    width: int
    word: int = 0
    tag: int
    offsets: bool = False
    bare_labels: bool = False  # PER instead of I-PER
    is_chosen: bool = False  # by the user, among several columns of tags

    def token(self, line: str, *, is_regular: bool) -> Token:
        """`is_regular` means that the line has as many columns as the rest of its sentence, however many that is."""
        fields = fields_of(line)
        if len(fields) == self.width and (tag := self.tag_in(fields[self.tag])):
            return Token(fields[self.word], [tag, tag_of(fields[3]) or OUTSIDE] if self.offsets else [tag])
        if self.tag < self.word:
            return Token(" ".join(fields[1:] or fields), self.tags_in(fields[:1]) if fields[1:] else [])
        is_spaced = "\t" not in line.strip()
        return self._irregular_token(fields, has_extra_spaces=is_spaced and not is_regular and len(fields) > self.width)

    def _irregular_token(self, fields: list[str], *, has_extra_spaces: bool) -> Token:
        """The tags are found by their looks. Extra spaces are in the label or else, as a guess, in the word."""
        word, *rest = fields[self.word :] or fields
        # A letter alone is more likely a word, as in Henry I, unless it ends the line.
        places = [n for n, field in enumerate(rest) if tag_of(field) and (field not in "BIo" or n == len(rest) - 1)]
        if not places:
            return Token(word, self.tags_in(rest[-1:]) if len(rest) >= self.tag - self.word else [])
        before, after = rest[: places[0]], rest[places[-1] + 1 :]
        is_guess = False
        if has_extra_spaces:
            if self.tag == self.width - 1 and after and not any(map(_NO_WORD.fullmatch, after)):  # B-Heat source
                rest[places[-1]] = " ".join(rest[places[-1] :]) if rest[places[-1]] != OUTSIDE else OUTSIDE
            spare = before[: max(0, len(before) - (self.tag - self.word - 1))]
            if is_guess := not all(map(_NO_WORD.fullmatch, spare)):
                word = " ".join([word, *spare])
        if self.is_chosen:
            return Token(word, self.tags_in(fields[self.tag : self.tag + 1]), is_guess)
        tags = [tag for place in places if (tag := tag_of(rest[place])) and tag[2:] not in (*_PHRASES, "")]
        return Token(word, tags or [OUTSIDE], is_guess)

    def tags_in(self, fields: list[str]) -> list[str]:
        """Those of the fields that are tags."""
        return list(filter(None, map(self.tag_in, fields)))

    def tag_in(self, field: str) -> str | None:
        """The tag in the usual spelling, or None if the field is no tag."""
        return tag_of(field) or (f"I-{field}" if self.bare_labels and _BARE_LABEL.fullmatch(field) else None)


def is_comment(line: str) -> bool:
    """A line that starts with #, unless that is a word, as in `# O` or `#tag B-X`."""
    if not line.startswith("#"):
        return False
    return not any(map(tag_of, line.split()[1:])) or bool(re.match(r"#\s*[\w.]+\s*=\s", line))


def _rows(lines: Sequence[str]) -> list[list[str]]:
    words = (line for line in lines if line.strip() and not line.startswith(DOCSTART) and not is_comment(line))
    return list(map(fields_of, words))


def is_conll(head: str) -> bool:
    """Whether a text starts like words with tags, however they are parted: most lines are short, and have a tag."""
    if head.lstrip().startswith(DOCSTART):
        return True
    lines = [line for line in head.splitlines() if line.strip() and not is_comment(line)]
    rows = [fields for line in lines if 1 < len(fields := re.findall(r'[^\s,;"]+|(?<!\S)[,;"](?!\S)', line)) <= 12]
    n_outside = sum(OUTSIDE in row for row in rows)
    n_inside = sum(any(re.fullmatch(r"[BI][-_]\w\S*", field) for field in row) for row in rows)
    if n_inside and n_outside:
        return sum(any(map(tag_of, row)) for row in rows) >= _MOSTLY * len(lines)
    # With tags of one kind only, or bare labels, a few lines prove nothing.
    n_tagged = n_inside + sum(len(row) <= 5 and OUTSIDE in (row[0], row[-1]) for row in rows)
    return n_tagged >= max(20, _MOSTLY * len(lines))


def layout_of(lines: Sequence[str], tag_column: int | None) -> Layout:
    """Raises FormatError if no column holds tags, or if several could and `tag_column`, from 1, does not choose."""
    rows = _rows(even_sample(lines, _N_SAMPLED_LINES))
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(map(tag_of, row)))
    if not widths:
        raise Conll.NO_TAGS.error()
    width = min(widths, key=lambda width: (-widths[width], width))
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    if width == 5 and all(_share(column, str.isdigit) > _MOSTLY for column in columns[1:3]):
        return Layout(width=5, tag=4, offsets=True)
    if width == 2 and _share(columns[0], tag_of) >= _MOSTLY and _share(columns[1], tag_of) < _MOSTLY:
        return Layout(width=2, word=1, tag=0)
    is_counted = width > 2 and _share(columns[0], str.isdigit) > 0.95
    word = 1 if is_counted and _share(columns[1], tag_of) < _MOSTLY else 0
    tagged = [place for place in range(word + 1, width) if _share(columns[place], tag_of) >= _MOSTLY]
    outside = [place for place in range(word + 1, width) if _share(columns[place], OUTSIDE.__eq__) >= 0.4]
    if tag_column is not None:
        if tag_column - 1 not in (*tagged, *outside):
            raise Conll.NO_TAGS_IN_COLUMN.error(column=tag_column)
        tag = tag_column - 1
    else:
        tag = _tag_column({place: columns[place] for place in sorted({*tagged, *outside})})
    has_letters = any(tag_of(field) not in (None, OUTSIDE) for field in columns[tag])
    return Layout(width=width, word=word, tag=tag, bare_labels=not has_letters, is_chosen=bool(tag_column))


def _share(column: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(field)) for field in column) / len(column)


def _tag_column(columns: dict[int, Sequence[str]]) -> int:
    labels = {
        place: {(tag_of(field) or f"I-{field}")[2:] for field in fields} - {""} for place, fields in columns.items()
    }
    of_mentions = [place for place, own in labels.items() if not own or not own <= _PHRASES] or list(labels)
    used = [place for place in of_mentions if labels[place]] or of_mentions[-1:]
    if not used:
        raise Conll.NO_COLUMN_OF_TAGS.error()
    if len(used) > 1:
        listed = "; ".join(f"{place + 1} has {', '.join(sorted(labels[place])[:3])}" for place in used)
        raise Conll.SEVERAL_COLUMNS.error(listed=listed)
    return used[0]
