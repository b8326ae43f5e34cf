"""Drawing labelled hospital-style texts from the rules in templates/.

A rule is `name = one ; another`, with more alternatives on indented lines. In an alternative:

    3* ...      its weight, which is otherwise 1
    [a|b]       one of these
    <name>      a rule. One whose name is in capitals is a mention, and so are {words in braces}
    <name:NF>   the same, with all its mentions Affirmed, Negated, Speculated or Conditional, and perhaps of Family
    <name*2-5>  so many times
    <$name>     drawn once for a whole text
    ^ ¶ → ␣     a capital next, a line break, a tab, and a space that stays. ⟦ ⟧ ¦ stand for [ ] |
"""

import random
import re
import unicodedata
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from arcloop.attributes import ASSERTION, EXPERIENCER, FAMILY_MEMBER, HYPOTHETICAL, NEGATED, SPECULATED
from arcloop.document import Document, Mention, Span

TEMPLATES = Path(__file__).with_name("templates")
KINDS = ("WORD", "DISEASE", "SYMPTOM", "TUMOUR", "QUALITY", "HABIT", "DRUG", "TEST", "KIN", "KINS", "REAL")
CERTAINTIES = {"A": None, "N": NEGATED, "S": SPECULATED, "C": HYPOTHETICAL}
# While a text is varied, each mention stands between a private character that tells its kind and state, and _CLOSE.
_TAGS = [(kind, certainty + family) for kind in KINDS for certainty in CERTAINTIES for family in ("", "F")]
_OPEN, _CLOSE = {tag: chr(0xE001 + place) for place, tag in enumerate(_TAGS)}, "\ue000"
_TAG = re.compile("[\ue000-\ue0ff]")
_SIGNS = str.maketrans("¶→␣⟦⟧¦", "\n\t []|")
_PART = re.compile(r"<(\$?)(\w+)(?:\*(\d+)-(\d+))?(?::(\w+))?>|\{(.*?)(?::(\w+))?\}|[\[|\]]|[^<{\[|\]]+")
_LONG_WORD = re.compile(r"[a-záéíóúñ]{5,}")
_BETWEEN = re.compile(r"(?<= );(?= |$)")


class Call(NamedTuple):
    rule: str
    is_once: bool
    counts: tuple[int, int]
    state: str


class Marked(NamedTuple):
    words: str
    state: str


class Choice(NamedTuple):
    options: list[list["str | Call | Marked | Choice"]]
    weights: list[float] | None = None  # cumulative


def marked(words: str, kind: str, state: str) -> str:
    """A mention as it stands in a text that is not finished yet."""
    return _OPEN[kind, state] + words + _CLOSE


def _parsed(alternative: str) -> list[str | Call | Marked | Choice]:
    stack = [Choice([[]])]
    for part in _PART.finditer(alternative):
        once, rule, least, most, state, words, words_state = part.groups()
        parts = stack[-1].options[-1]
        if rule:
            parts.append(Call(rule, bool(once), (int(least or 1), int(most or 1)), state or ""))
        elif words:
            parts.append(Marked(words, words_state or ""))
        elif part[0] == "[":
            stack.append(Choice([[]]))
            parts.append(stack[-1])
        elif part[0] == "|":
            stack[-1].options.append([])
        elif part[0] == "]":
            stack.pop()
        else:
            parts.append(part[0])
    if len(stack) != 1 or len(stack[0].options) != 1:
        raise ValueError(f"The brackets do not match in: {alternative}")
    return stack[0].options[0]


def _rule(body: str) -> Choice:
    alternatives = [each.strip() for line in body.split("\n") if line.strip() for each in _BETWEEN.split(line)]
    split = [re.fullmatch(r"(?:([\d.]+)\*(?: |$))?(.*)", alternative).groups() for alternative in alternatives]
    return Choice([_parsed(rest) for _, rest in split], list(accumulate(float(weight or 1) for weight, _ in split)))


def _within(state: str, change: str) -> str:
    """A certainty replaces the one that holds, and Family stays."""
    return (change.replace("F", "") or state[0]) + "F" * ("F" in state + change)


class Grammar:
    """The templates' rules. `real`, `real_plain` and `real_words` are there for a corpus's text to be mixed in."""

    def __init__(self) -> None:
        text = "".join(path.read_text("utf-8") for path in sorted(TEMPLATES.glob("*.txt")))
        found = re.findall(r"^(\w+) =(.*(?:\n +.*)*)", text, re.MULTILINE)
        self.rules = {name: _rule(body) for name, body in found}
        self.define("real", "<plain>")
        self.define("real_plain", "<plain>")
        self.define("real_words", "<service>")

    def define(self, name: str, body: str) -> None:
        self.rules[name] = _rule(" " + body)

    def mix_in(self, name: str, phrases: Iterable[str], share: float) -> None:
        """Let that share of a rule's draws be one of these phrases, as it stands."""
        added = Choice([[phrase] for phrase in phrases])
        self.rules[name] = Choice([[added], [self.rules[name]]], [share, 1.0])

    def draw(self, rule: str, rng: random.Random, *, capitals: bool = True) -> Document:
        """A text, as its writer might have typed it and a program wrapped it. Its mentions' labels are KINDS."""
        text = _tidied(self._expanded(self.rules[rule], "A", rng, {}))
        return _document(_varied(text, rng, capitals))

    def _expanded(self, choice: Choice, state: str, rng: random.Random, drawn: dict[str, str]) -> str:
        texts = []
        for part in rng.choices(choice.options, cum_weights=choice.weights)[0]:
            if isinstance(part, str):
                texts.append(part)
            elif isinstance(part, Choice):
                texts.append(self._expanded(part, state, rng, drawn))
            elif isinstance(part, Marked):
                texts.append(marked(part.words, "WORD", _within(state, part.state)))
            elif part.is_once:
                if part.rule not in drawn:
                    drawn[part.rule] = self._expanded(self.rules[part.rule], state, rng, drawn)
                texts.append(drawn[part.rule])
            else:
                inner = _within(state, part.state)
                for _ in range(rng.randint(*part.counts)):
                    text = self._expanded(self.rules[part.rule], inner, rng, drawn)
                    texts.append(marked(text, part.rule, inner) if part.rule in KINDS else text)
        return "".join(texts)


def _tidied(text: str) -> str:
    text = re.sub(r" +(?=[,.;:?)¶␣→])|(?<=[(¿¶␣→^]) +", "", re.sub(" +", " ", text))
    text = re.sub(r"\^+([¿\ue001-\ue0ff]*)(.?)", lambda match: match[1] + match[2].upper(), text)
    return re.sub(r"(?<=,),+", "", text).replace("^", "").translate(_SIGNS).strip()


def _without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).replace("\u0301", ""))


def _mistyped(word: str, rng: random.Random) -> str:
    place = rng.randrange(2, len(word))
    return word[:place] + rng.choice(["", word[place] * 2]) + word[place + 1 :]


def _wrapped(line: str, width: int) -> str:
    return re.sub(rf"(.{{1,{width}}})(?: +|$)", "\\1\n", line).rstrip("\n")


def _varied(text: str, rng: random.Random, capitals: bool) -> str:
    if rng.random() < 0.08:
        text = _LONG_WORD.sub(lambda word: _mistyped(word[0], rng) if rng.random() < 0.15 else word[0], text)
    if rng.random() < 0.2:
        text = _without_accents(text)
    text = rng.choices([text, text.upper(), text.lower()], [0.74, 0.18 * capitals, 0.08])[0]
    if rng.random() < 0.2:
        width = rng.choice([32, 40, 50, 60, 66, 72, 80, 90])
        text = "\n".join(_wrapped(line, width) for line in text.split("\n"))
    return text


def _document(text: str) -> Document:
    mentions, opened = [], []
    for n_before, tag in enumerate(_TAG.finditer(text)):
        if tag[0] != _CLOSE:
            opened.append((tag.start() - n_before, *_TAGS[ord(tag[0]) - 0xE001]))
            continue
        start, kind, state = opened.pop()
        values = {ASSERTION: CERTAINTIES[state[0]], EXPERIENCER: "F" in state and FAMILY_MEMBER}
        attributes = {name: value for name, value in values.items() if value}
        mentions.append(Mention(label=kind, fragments=(Span(start, tag.start() - n_before),), attributes=attributes))
    return Document(text=_TAG.sub("", text)).annotated(mentions)
