"""Telling a patent's headings by their words, since the offices mark many of them as plain paragraphs."""

import re

_ADJECTIVES = r"(?:(?:synthe\w+|compar\w+|reference|referential|prepar\w+|production|working|general|test)\s){0,2}"
_LABEL = r"(?:no\.?\s?)?(?:\d+[\w.-]{0,8}|(?-i:[A-Z]{1,3}-?\d*|[IVX]+|[a-z])\b)"
_RANGE = r"(?:\s(?:to|and|through)\s\d+)?"
_EXAMPLE = rf"[(\[<]?{_ADJECTIVES}(?:examples?|preparation|intermediate|experiment)(?:\s|(?=\d)){_LABEL}{_RANGE}"
_STEP = rf"[(\[<]?{_ADJECTIVES}(?:step|stage|part|method|procedure)(?:\s|(?=[\d(]))\(?{_LABEL}"
_NUMBERED = re.compile(rf"(?:{_EXAMPLE}|{_STEP})[)\]>]?(?:\s?[:.—–]|\Z|\s(?=(?-i:[A-Z(\d\[])))", re.IGNORECASE)
_ONE_EXAMPLE = re.compile(rf"{_EXAMPLE}[)\]>]?", re.IGNORECASE)
_TITLE_OF_STEP = re.compile(r"\W*(?:\w{1,3}[.)]\s*)?(?:synthesis|preparation) of", re.IGNORECASE)
_BACKGROUND = re.compile(r"background|(?:prior|related|state of the) art", re.IGNORECASE)
_SENTENCE = re.compile(
    r"\b(?:was|were|is|are|be|been|can|may|has|have|gave|gives?|afford\w*|yield\w*|obtained|prepared|add(?:ed)?|stir\w*)\b",
    re.IGNORECASE,
)
_DATA = re.compile(
    r"NMR|\bMS\b|m/[ze]|\bm\.?p\b|melting|δ|=|\d ?(?:%|°|m?g\b|m[lL]\b|m?mol)|:\s*\d+(?:\.\d+)?\W*\Z"
    r"|\A.{0,20}\b(?:solid|oil|crystals|powder|foam|needles)\W*\Z",
    re.IGNORECASE,
)
_MAX_LENGTH = 400  # a heading may be a long chemical name


def is_numbered_heading(text: str) -> bool:
    """Whether the text starts like "Example 3", "Synthesis Example 1-2" or "Step B:"."""
    return bool(_NUMBERED.match(text))


def opens_heading(text: str) -> bool:
    """Whether the text starts like a numbered heading, or like "(b) Synthesis of"."""
    return is_numbered_heading(text) or bool(_TITLE_OF_STEP.match(text))


def example_named(text: str) -> str:
    """The example that a heading opens, such as "Example 3", or nothing."""
    match = _ONE_EXAMPLE.match(text)
    return match[0].rstrip(".-") if match and is_numbered_heading(text) else ""


def is_background(heading: str) -> bool:
    """Whether the heading opens the account of what others have done."""
    return len(heading) < 80 and bool(_BACKGROUND.search(heading)) and not is_numbered_heading(heading)


def reads_as_heading(text: str) -> bool:
    """Whether a paragraph is a title or a compound's name, rather than a sentence or a measurement."""
    if len(text) > _MAX_LENGTH or _SENTENCE.search(text) or _DATA.search(text):
        return False
    if opens_heading(text):
        return True
    words = text.split()
    is_title = len(words) <= 12 or 2 * sum(word[0].isupper() for word in words) > len(words)
    return is_title and not text.endswith((".", ",", ";")) and not re.match(r"[a-z]+ [a-z]", text)
