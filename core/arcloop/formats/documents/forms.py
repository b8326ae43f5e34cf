"""What the controls of a web page's form show: the choice, the tick or the words that were typed."""

from arcloop.formats.sources.markup import Element

CONTROLS = frozenset({"input", "select"})
_NO_ANSWER = frozenset({"hidden", "password", "submit", "reset", "button", "image", "file"})


def shown_in(control: Element, tag: str) -> str:
    """Ticks are written as those of a Word form are."""
    if tag == "select":
        options = list(control.iter("option"))
        chosen = [option for option in options if option.get("selected") is not None]
        if not chosen and control.get("multiple") is None:
            chosen = options[:1]
        return ", ".join((option.text or "").strip() for option in chosen)
    kind = control.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return "☐" if control.get("checked") is None else "☒"
    return "" if kind in _NO_ANSWER else str(control.get("value", ""))
