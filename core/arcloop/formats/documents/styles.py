"""The little of CSS that changes what a page says: text that is hidden, struck out, shifted or in a picture font."""

import re
from collections import defaultdict
from typing import NamedTuple

from arcloop.formats.sources.markup import Element

_DECLARATION = re.compile(
    r"(?<![\w-])(display|vertical-align|position|top|bottom|font-family|text-decoration)(?:-line)?\s*:\s*([^;!]*)"
)
_SELECTOR = re.compile(r"(\w*)([.#][\w-]+)?")  # a tag, a class or an id; no other kind is followed


class Style(NamedTuple):
    """`shift` is 1 for raised text and -1 for lowered. `font` is empty if it is inherited."""

    is_hidden: bool = False
    shift: int = 0
    font: str = ""
    is_struck: bool = False


class Styles:
    """The rules of a page's own style sheets, less those inside @media and the like."""

    def __init__(self, root: Element | None) -> None:
        self._rules: dict[str, dict[str, str]] = defaultdict(dict)
        sheets = "".join(sheet.text or "" for sheet in (() if root is None else root.iter("style"))).lower()
        depth, selectors, text = 0, "", ""
        for piece in re.split(r"([{}])", re.sub(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->", "", sheets)):
            if piece == "{":
                depth, selectors = depth + 1, text.rpartition(";")[2]
            elif piece == "}":
                if depth == 1 and (declared := dict(_DECLARATION.findall(text))):
                    for selector in filter(_SELECTOR.fullmatch, map(str.strip, selectors.split(","))):
                        self._rules[selector] |= declared
                depth = max(0, depth - 1)
            text = piece

    def of(self, element: Element, tag: str) -> Style:
        """How the element itself is drawn."""
        style: dict[str, str] = {"font-family": element.get("face", "")} if tag == "font" else {}
        if self._rules:
            names = ["", *(f".{name}" for name in element.get("class", "").split()), f"#{element.get('id')}"]
            for selector in (prefix + name.lower() for name in names for prefix in ("", tag)):
                style |= self._rules.get(selector, {})
        if not (style := style | dict(_DECLARATION.findall(element.get("style", "").lower()))):
            return Style()
        is_hidden = style.get("display", "").strip() == "none" and tag not in ("html", "body")
        font = style.get("font-family", "").partition(",")[0].strip()
        return Style(is_hidden, _shift(style), font, "line-through" in style.get("text-decoration", ""))


def _shift(style: dict[str, str]) -> int:
    def sign(name: str) -> int:
        length = re.match(r"(-?)[0.]*[1-9]", style.get(name, ""))
        return 0 if not length else -1 if length[1] else 1

    moved = sign("bottom") - sign("top") if style.get("position", "").strip() == "relative" else 0
    return {"super": 1, "sub": -1}.get(style.get("vertical-align", "").strip()) or sign("vertical-align") or moved
