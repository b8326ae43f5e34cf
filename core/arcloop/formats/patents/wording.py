"""Telling a paragraph that reports an experiment from the rest of a patent, by its English wording.

A report is in the past tense, and gives amounts, times and measurements. The rest of a patent defines, prefers and
allows. Each cue has a weight, and counts up to three times. benchmarks/patents.py measures the result.
"""

import re
from collections.abc import Iterable

_WORK = (
    r"add|stirr|heat|cool|warm|reflux|dissolv|suspend|dilut|wash|dri|extract|filter|filtrat|concentrat|evaporat|purifi"
    r"|quench|pour|treat|charg|load|mix|combin|react|partition|separat|collect|remov|(?:re)?crystalli[sz]|triturat"
    r"|distill|hydrogenat|chromatograph|acidifi|basifi|neutrali[sz]|introduc|plac|degass|purg|lyophili[sz]|weigh|dropp"
    r"|precipitat|isolat|centrifug|incubat|agitat|elut|transferr|polymeri[sz]|reduc|oxidi[sz]|hydroly[sz]"
)
_ADVERBS = r"(?:(?:\w+ly|then|further|first|also|again|next|thus),? ){0,2}"
_MADE = (
    r"(?:prepared|synthesi[sz]ed|obtained|made|produced|carried out|performed|repeated|followed|converted|conducted)"
)

_AMOUNT = re.compile(r"\d ?(?:[mµμuk]?g|[mµμu]?[lL]|[mµμu]?mol(?:e?s?)|(?:milli)?grams?|eq(?:uiv)?|cc|parts)\b(?!/)")
_WORK_DONE = re.compile(rf"\b(?:was|were) {_ADVERBS}(?:{_WORK})ed\b")
_WORK_TOLD = re.compile(  # some patents report in the present tense, or give orders
    rf"\b(?:is|are) {_ADVERBS}(?:{_WORK})ed\b|(?:\A|\. )(?:Add|Stir|Heat|Cool|Dissolve|Wash|Dry|Filter|Combine|Mix)\b"
)
_PRODUCT = re.compile(
    r"\b(?:to (?:give|afford|yield|obtain|furnish|leave)|gave|afforded|yielded|affording|yielding)\b"
    r"|\b(?:(?:was|were) obtained|titled? (?:compound|product)|desired product)|\b[Yy]ield\b.{1,40}?\d ?%|\d ?% yield"
    r"|\A.{0,20}\b(?:solid|oil|crystals|powder|foam|needles)\W*\Z"
)
_MEASUREMENT = re.compile(
    r"NMR\W{0,3}(?:\(|δ|\d)|\bm/[ez]\b|\b(?:LC[-/ ]?|HR|FD-|ESI?[- ]?)?MS\W{0,3}(?:\(|\d|C\d|m/|ES)"
    r"|\bM ?\+ ?(?:H|1|Na)\b|\bMH\+|\b[Mm]\.? ?[Pp]\.?:? ?=? ?\d|[Mm]elting point(?::| of)? \d"
    r"|\bRf\W{0,3}0\.|\b(?:Anal\.|[Cc]alcd|Found:)|\(\w{1,4}, ?\dH|\(\dH, ?\w"
)
_BY_ANALOGY = re.compile(
    r"\b(?:analog\w+|similar\w*|same (?:manner|procedure|way|method)|(?:procedures?|methods?) (?:described|of|outlined)"
    r"|according to|as (?:described )?in|described in|[Ff]ollowing)\b.{0,80}?"
    r"\b(?:(?:[Ee]xamples?|EXAMPLE|Step|Intermediate|Preparation) \(?[\dA-Z]|[Gg]eneral [Pp]rocedure)|\banalogously\b"
)
_WAS_MADE = re.compile(
    rf"\b(?:was|were) {_ADVERBS}{_MADE}|\A(?:Similarly p|P)repared\b|\A(?:Synthesi[sz]ed|Obtained)\b"
)
_CONDITIONS = re.compile(
    r"\bfor (?:about |an additional |a further )?\d[\d.]* ?(?:h|hrs?|hours?|min|minutes?|days?)\b|\bovernight\b"
    r"|\bat (?:rt|RT|r\.t\.|room temperature|[-−]?\d+ ?°)|\bin vacuo\b"
    r"|\bunder (?:reduced pressure|nitrogen|argon|vacuum)|\bdrop ?wise\b|\bsilica gel\b"
)
_RECIPE_START = re.compile(r"(?:\A|\. )(?:To an? |A (?:stirred )?(?:mixture|solution|suspension) of (?!the invention))")
_LEGAL = re.compile(
    r"\b(?:invention|embodiments?|disclosure|prefer\w+|as used herein|the term|skilled in the art|pharmaceutically"
    r"|claim|not (?:particularly )?limited|wherein|selected from|known|abbreviations)\b",
    re.IGNORECASE,
)
_ALLOWING = re.compile(
    r"\b(?:may|can|should|will|such as|for example|e\.g\.|include[s]?|suitabl\w+|optionally|generally|typically|usually"
    r"|compris\w+|represents?|formula|in general|depending on)\b"
)
_ANYTHING_DONE = re.compile(rf"\b(?:was|were) {_ADVERBS}\w+ed\b")
_CONTINUATION = re.compile(
    r"(?:The (?:resid|crude|result|reaction|mixture|organic|filtrate|solid|product)|This|After|Then)"
)

_FOR = (
    (_AMOUNT, 1.0),
    (_WORK_DONE, 1.5),
    (_WORK_TOLD, 0.75),
    (_PRODUCT, 1.0),
    (_MEASUREMENT, 2.0),
    (_BY_ANALOGY, 1.5),
    (_WAS_MADE, 1.5),
    (_CONDITIONS, 0.75),
    (_RECIPE_START, 1.0),
)
_AGAINST = ((_LEGAL, 1.5), (_ALLOWING, 1.0))
_FOR_IN_EXAMPLE = (*_FOR, (_ANYTHING_DONE, 0.75))
_MAX_COUNT = 3
_ENOUGH, _ENOUGH_TO_CONTINUE = 1.5, 0.75


def _weight(text: str, cues: Iterable[tuple[re.Pattern[str], float]]) -> float:
    return sum(weight * min(_MAX_COUNT, len(cue.findall(text))) for cue, weight in cues)


def is_procedure(text: str, *, follows_one: bool = False, in_example: bool = False) -> bool:
    """Whether the paragraph reports an experiment or its result.

    Less is asked of one that follows such a report. Under an example's heading, any work counts, not only a chemist's.
    """
    surplus = _weight(text, _FOR_IN_EXAMPLE if in_example else _FOR) - (_ENOUGH_TO_CONTINUE if follows_one else _ENOUGH)
    return surplus >= 0 and surplus >= _weight(text, _AGAINST)


def opens_procedure(text: str) -> bool:
    """Whether the paragraph starts from new materials, rather than going on with those of the one before."""
    if _CONTINUATION.match(text):
        return False
    has_work = _WORK_DONE.search(text) or _WORK_TOLD.search(text)
    return bool((has_work and len(_AMOUNT.findall(text)) > 1) or (_BY_ANALOGY.search(text) and _WAS_MADE.search(text)))


def reports_product(text: str) -> bool:
    """Whether the paragraph says what was obtained, or measures it."""
    return bool(_PRODUCT.search(text) or _MEASUREMENT.search(text))
