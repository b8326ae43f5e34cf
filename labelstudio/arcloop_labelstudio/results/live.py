"""The answer when an annotator marks or resizes a mention: its code, and its repeats. An arc would crash the editor."""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

from arcloop.document import Document, Mention, Span
from arcloop.drawing.doubt import is_code_a_guess
from arcloop.text.phrases import PhrasedText, PhraseIndex, phrase_of
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.config.vocabulary import plain_id
from arcloop_labelstudio.results.reader import read_result
from arcloop_labelstudio.results.regions import Item, regions_of, strings
from arcloop_labelstudio.results.writer import RegionWriter, Result

MAX_REPEATS = 50
_MIN_LETTERS = 3  # "no" or "5" may well mean something else the next time
_JOINED = re.compile(r"[\w-]")  # beside the words, it makes them part of a longer one
_N_REMEMBERED = 2048
Complete = Callable[[Document], Document]  # gives the document's own mentions their codes and attributes


def _objects(listed: object) -> list[Item]:
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _last_result(task: dict[str, Any], kind: str) -> object:
    saved = _objects(task.get(kind))
    return saved[-1].get("result") if saved else None


def _repeats(text: str, marked: Mention, taken: list[Mention]) -> list[Mention]:
    """The same whole words elsewhere, in any letter case, where nothing is marked."""
    words = text[marked.start : marked.end]
    if sum(map(str.isalpha, words)) < _MIN_LETTERS:
        return []
    phrased, index = PhrasedText(text), PhraseIndex([(phrase_of(words), marked.label)])
    spans = (phrased.words.span(found.first, found.last) for found in index.longest(phrased.without(taken)))
    whole = (at for at in spans if not _JOINED.search(text[at.start - 1 : at.start] + text[at.end : at.end + 1]))
    return [Mention(label=marked.label, fragments=(span,)) for span in islice(whole, MAX_REPEATS)]


def _with_code(drawn: Item, shown: object, coded: Mention, writer: RegionWriter) -> Result:
    """The editor replaces a region with what it gets, so all of its items go back.

    Without `globalOffsets` it half applies them, and can then mark no more.
    """
    offsets = {"start": drawn["value"]["start"], "end": drawn["value"]["end"]}
    if not (codes := writer.code_items(drawn["id"], coded.fragments[0], coded.code, is_guess=is_code_a_guess(coded))):
        return []
    region = {**drawn, "value": {**drawn["value"], "globalOffsets": {**offsets, "calculated": True}}}
    others = (item for item in _objects(shown) if item.get("id") == drawn["id"] and item is not drawn)
    kept = [item for item in others if item.get("from_name") != codes[0]["from_name"]]
    return [region, *kept, {**codes[0], "value": codes[0]["value"] | offsets}]


class LiveSuggestions:
    """Answers each new or resized region once. The editor asks again whenever any region with its label changes."""

    def __init__(self) -> None:
        self._answered: deque[str] = deque(maxlen=_N_REMEMBERED)
        self._coded: deque[tuple[str, Span, str | None]] = deque(maxlen=_N_REMEMBERED)  # regions, as we coded them

    def answer(self, task: dict[str, Any], shown: object, config: LabelConfig, complete: Complete) -> Result:
        """`shown` is the request's `params.context.result`, which has the newest region last."""
        return self._for_new(task, shown, config, complete) + self._for_resized(task, shown, config, complete)

    def _for_resized(self, task: dict[str, Any], shown: object, config: LabelConfig, complete: Complete) -> Result:
        """A code that we gave follows its mention's new words. One that a person typed or has submitted stays."""
        if not config.code_tag or not (text := config.text_of(task.get("data"))):
            return []
        regions = {plain_id(region["id"]): region for region in regions_of(shown) if isinstance(region.get("id"), str)}
        submitted = {plain_id(str(region.get("id"))) for region in regions_of(_last_result(task, "annotations"))}
        ours: dict[str, list[tuple[Span, str | None]]] = defaultdict(list)
        for mention in read_result(_last_result(task, "predictions"), text, config)[0].mentions:
            ours[f"{task.get('id')}/{mention.id}"].append((mention.fragments[0], mention.code))
        for key, span, code in list(self._coded):
            ours[key].append((span, code))
        present, result = read_result(shown, text, config)[0], []
        for mention in present.mentions:
            key, span = f"{task.get('id')}/{mention.id}", mention.fragments[0]
            is_resized = all(span != earlier for earlier, _ in ours[key])
            is_ours = mention.code and any(mention.code == code for _, code in ours[key])
            if is_resized and is_ours and mention.id in regions and mention.id not in submitted:
                guessed = complete(present.annotated([mention.with_attributes(mention.attributes)])).mentions
                recoded = next((found for found in guessed if found == mention), mention)
                self._coded.append((key, span, recoded.code))
                if recoded.code and recoded.code != mention.code:
                    result += _with_code(regions[mention.id], shown, recoded, RegionWriter(text, config))
        return result

    def _for_new(self, task: dict[str, Any], shown: object, config: LabelConfig, complete: Complete) -> Result:
        text, regions = config.text_of(task.get("data")), regions_of(shown)
        if not text or not regions or regions[-1].get("origin", "manual") != "manual":
            return []
        drawn, id_ = regions[-1], str(regions[-1].get("id"))
        # The request holds only the regions with the new one's label. What was saved has the others, though it lags.
        suggested, submitted = _last_result(task, "predictions"), _last_result(task, "annotations")
        saved = _last_result(task, "drafts") or submitted or suggested
        # A draft does not show that a region is old: the editor may save one before its request gets here.
        if f"{task.get('id')}/{id_}" in self._answered or any(id_ == old.get("id") for old in regions_of(submitted)):
            return []
        self._answered.append(f"{task.get('id')}/{id_}")
        present = read_result(shown, text, config)[0]
        marked = next((mention for mention in present.mentions if mention.id == id_), None)
        labels = [label for label in strings(drawn["value"].get("labels")) if label in config.mention_labels]
        # With no label or several, it was drawn while another mention was selected: see slips.py.
        if not marked or len(labels) != 1 or not re.fullmatch(r"[\w-]+", id_):
            return []
        others = [m for m in read_result(saved, text, config)[0].mentions if m.label != marked.label]
        deleted = set(read_result(suggested, text, config)[0].mentions)  # if it is no longer there
        repeats = [m for m in _repeats(text, marked, [*present.mentions, *others]) if m not in deleted]
        wants_code = bool(config.code_tag and not marked.code)
        if not repeats and not wants_code:
            return []

        guessed = {mention: mention for mention in complete(present.annotated([marked, *repeats])).mentions}
        words = present.text_of(marked).casefold()
        alike = (m for m in (marked, *present.mentions) if m.code and present.text_of(m).casefold() == words)
        source = next(alike, guessed.get(marked, marked))
        code, writer = source.code, RegionWriter(text, config)
        result = (
            _with_code(drawn, shown, replace(source, fragments=marked.fragments), writer) if code and wants_code else []
        )
        if result:
            self._coded.append((f"{task.get('id')}/{id_}", marked.fragments[0], code))
        for number, repeat in enumerate(repeats, 1):
            coded = replace(guessed.get(repeat, repeat), code=code)
            items = writer.items(writer.with_looks(f"{id_}-{number}", coded), repeat.fragments[0], marked.label, coded)
            result += [{**item, "origin": "prediction"} for item in items]
        return result
