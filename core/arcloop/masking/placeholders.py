"""A placeholder for each identifier of one document: the same one for the same person, date or number."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import islice

from arcloop.document import Mention
from arcloop.packs.identifiers import Identifiers
from arcloop.predicting.identifiers import name_words
from arcloop.text.words import fold

_MAX_NAMESAKES = 50  # with whom a name is compared


def placeholder_word(rules: Identifiers, label: str, text: str) -> str:
    """A label that a team has added stands for itself."""
    return rules.person if name_words(rules, label, text) else rules.placeholders.get(label, label.upper())


def _people(rules: Identifiers, text: str, identifiers: Sequence[Mention]) -> dict[Mention, int]:
    """A number for each name's bearer. A short name belongs to a longer one that has all its words and initials."""
    names: list[tuple[list[Mention], list[str]]] = []
    for mention in identifiers:
        if words := list(map(fold, name_words(rules, mention.label, text[mention.start : mention.end]))):
            if not names or not rules.continues_name.fullmatch(text, names[-1][0][-1].end, mention.start):
                names.append(([], []))
            names[-1][0].append(mention)
            names[-1][1].extend(words)
    numbers: dict[Mention, int] = {}
    bearers: dict[str, list[tuple[int, str, set[str]]]] = defaultdict(list)  # by each word and initial of their names
    for number, (mentions, words) in enumerate(sorted(names, key=lambda name: -len("".join(name[1])))):
        label = mentions[0].label
        namesakes = islice(bearers[max(words, key=len)], _MAX_NAMESAKES)
        if fitting := [(own != label, person) for person, own, whole in namesakes if whole.issuperset(words)]:
            number = min(fitting)[1]
        else:
            whole = {*words, *(word[0] for word in words)}
            for word in whole:
                bearers[word].append((number, label, whole))
        numbers |= dict.fromkeys(mentions, number)
    return numbers


def placeholders(rules: Identifiers, text: str, identifiers: Sequence[Mention]) -> list[str]:
    """For identifiers in reading order: [NAME] for the first person, [NAME_2] for the next, and so on."""
    people = _people(rules, text, identifiers)
    given: dict[Hashable, str] = {}
    counts: Counter[str] = Counter()
    chosen = []
    for mention in identifiers:
        own = text[mention.start : mention.end]
        word = placeholder_word(rules, mention.label, own)
        key = word, people.get(mention, "".join(filter(str.isalnum, fold(own))))
        if key not in given:
            counts[word] += 1
            given[key] = f"[{word}]" if counts[word] == 1 else f"[{word}_{counts[word]}]"
        chosen.append(given[key])
    return chosen
