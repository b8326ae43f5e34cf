"""Systematic names, which would otherwise be dozens of words each."""

import re
from collections.abc import Iterator, Sequence

from arcloop.text.words import Words, merge_words, split_words

_FORMULA = re.compile(r"[^\W_]+(?:(?:[\u0300-\u036f\xad]+|(?<=\d)[.,](?=\d))[^\W_]*)*|[^\s\ufeff\u200b\xad]")


def collapse_names(text: str, line_starts: Sequence[int]) -> Words:
    """The words, of which a formula such as Na2SO4, a decimal number and the middle of a long name are one each."""
    words = split_words(text, _FORMULA)
    return merge_words(words, _name_middles(words, words.beginning(line_starts)))


def _ends_name(before: str, after: str, spaced: bool) -> bool:
    if before in ")]}":
        return after[0].isdigit() or after[0].isupper()
    if after in "([{":
        return len(before) > 2 and before.endswith(("e", "ol", "acid"))  # as whole names end, and groups do not
    return spaced and before not in "-([{" and after not in ")]}"


def _name_middles(words: Words, new_lines: Sequence[int]) -> Iterator[tuple[int, int]]:
    """In each unbroken run, the words from its first hyphen to its last hyphenated stem."""
    forms = words.forms
    first = last = -1
    stops = {*new_lines, len(forms)}
    for index in range(1, len(forms) + 1):
        before = forms[index - 1]
        if first < 0 and before != "-":  # most words: no name is open, and none opens here
            continue
        if index in stops or _ends_name(before, forms[index], words.ends[index - 1] < words.starts[index]):
            if last - first > 2:
                yield first, last
            first = last = -1
        elif before == "-":
            if first < 0:
                first = last = index
            elif len(forms[index]) > 1 and forms[index].islower():
                last = index - 1
