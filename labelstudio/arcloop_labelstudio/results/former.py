"""Results that still have a label, an arc or a value under a former name."""

from collections.abc import Sequence
from typing import Any

from arcloop_labelstudio.config.entries import ARCS
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.config.texts import Option
from arcloop_labelstudio.records import Guess
from arcloop_labelstudio.results.regions import Item


def _arc_name(name: Any, config: LabelConfig) -> Any:
    successor = config.successors.get(ARCS._replace(path=(name,))) if isinstance(name, str) else None
    return successor.path[0] if successor else name


def _once_each(names: Sequence[Any]) -> list[Any]:
    return [name for place, name in enumerate(names) if name not in names[:place]]


def _ticked(item: Item) -> list[tuple[Any, Option | None]]:
    """Each thing that the item has ticked, as it holds it and as an option."""
    type_, value = str(item.get("type")), item.get("value")
    ticked = value.get(type_, []) if isinstance(value, dict) else []
    found = []
    for each in ticked if isinstance(ticked, list) else [ticked]:
        name = each[0] if isinstance(each, list) and len(each) == 1 else each
        found.append((each, Option(str(item.get("from_name")), type_, (name,)) if isinstance(name, str) else None))
    return found


def _has_tag(config: LabelConfig, name: object) -> bool:
    return any(option.tag == name for text in config.texts for option in (*text.labels, *text.options))


def _parts(item: Item, config: LabelConfig) -> list[Item]:
    """The item under the present names. What now belongs to another tag is an item of its own."""
    if item.get("type") == "relation" and isinstance(labels := item.get("labels"), list):
        renamed = [_arc_name(label, config) for label in labels]
        return [item if renamed == labels else item | {"labels": _once_each(renamed)}]
    ticked = _ticked(item)
    if item.get("type") == "labels" and not _has_tag(config, item.get("from_name")):
        ticked = _ticked(item | {"from_name": item.get("to_name")})
    if not any(option in config.successors for _, option in ticked):
        return [item]
    by_control: dict[tuple[str, str], list[Any]] = {}
    for each, option in ticked:
        if successor := option and config.successors.get(option):
            by_control.setdefault(successor.control, []).append(
                list(successor.path) if successor.type == "taxonomy" else successor.path[0]
            )
        else:
            by_control.setdefault((item.get("from_name", ""), item["type"]), []).append(each)
    where = {key: value for key, value in item["value"].items() if key != item["type"]}
    return [
        item | {"from_name": tag, "type": type_, "value": where | {type_: _once_each(names)}}
        for (tag, type_), names in by_control.items()
    ]


def with_present_names(result: Any, config: LabelConfig) -> Any:
    """Nothing else in the result changes, whatever it holds."""
    if not config.successors or not isinstance(result, list):
        return result
    items: list[Any] = []
    places: dict[str, tuple[int, bool]] = {}  # of a region's item for a tag, and whether it was moved there
    for item in result:
        for part in _parts(item, config) if isinstance(item, dict) else [item]:
            if not isinstance(part, dict) or part.get("id") is None or not _ticked(part):
                items.append(part)
                continue
            is_moved = part.get("from_name") != item.get("from_name")
            key = repr((part["id"], part.get("from_name"), part["type"], part["value"].get("start")))
            place, was_moved = places.setdefault(key, (len(items), is_moved))
            if place < len(items) and (is_moved or was_moved):
                names = _once_each([each for own in (items[place], part) for each, _ in _ticked(own)])
                items[place] = items[place] | {"value": items[place]["value"] | {part["type"]: names}}
            else:
                items.append(part)
    return items


def guesses_renamed(guesses: Sequence[Guess], config: LabelConfig) -> list[Guess]:
    """The same for the names that a model gave to arcs."""
    return [{**guess, "label": _arc_name(guess["label"], config)} for guess in guesses]
