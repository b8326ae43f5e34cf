"""How a mention looks: its label's colour, and its words when an attribute changes what it means."""

from arcloop.attributes import NEGATED, SPECULATED, split_value
from arcloop.document import FLAG, Mention

COLOURS = ("#2b8cde", "#2f9e44", "#ae3ec9", "#e03131", "#0c8599", "#d6336c", "#5c940d", "#6741d9", "#a87b00")
# By an attribute's value, or by the name of one that is only ever present or absent, in lower case.
LOOKS = {
    **dict.fromkeys((NEGATED.lower(), "negation", "contraindicated"), "struck"),
    **dict.fromkeys((SPECULATED.lower(), "speculation", "hypothetical"), "wavy"),
    **dict.fromkeys(("history_of", "family_history_of", "future", "family_member"), "slanted"),
}


def on_screen(name: str, value: str) -> str:
    """What an attribute's single value is called."""
    return name if value == FLAG else value


def values_on_screen(mention: Mention) -> list[str]:
    """What each of the mention's values is called, its code aside."""
    return [on_screen(name, one) for name, value in sorted(mention.attributes.items()) for one in split_value(value)]


def looks_of(mention: Mention) -> list[str]:
    """The names that drawing.css has for them."""
    return sorted({LOOKS[shown.lower()] for shown in values_on_screen(mention) if shown.lower() in LOOKS})
