"""Reading regions as their annotator meant them, where the editor let a key go to the wrong one.

A config that shows negation as an extra label needs `<Labels choice="multiple">`, in which a label's key toggles that
label on the selected mention. Someone who presses the key for their next mention while one is still selected therefore
takes that label off the selected one, or adds it as a second. The next mention is then drawn with the very same labels.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping

from arcloop.document import Span, tidy_fragments
from arcloop.problems.annotations import Fault
from arcloop.problems.problem import Problem
from arcloop_labelstudio.config.texts import LATER_PIECE, TextTags
from arcloop_labelstudio.results.regions import Region

Suggested = Callable[[], Mapping[str, Region]]  # gives the regions that the annotator began from, by id


def _toggles(tags: TextTags) -> bool:
    """Whether the text's labels can be combined only for the sake of extra labels."""
    return any(option.type == "labels" and option not in tags.labels for option in tags.options)


def _sole_label(tags: TextTags) -> list[str]:
    labels = {full for option, full in tags.labels.items() if full != LATER_PIECE and option not in tags.options}
    return list(labels) if len(labels) == 1 else []


def _as_labels(region: Region) -> list[str]:
    """The region's extra labels as labels for mentions, if the config lets all of them stand alone."""
    options = [region.tags.option_of[pair] for pair in region.extra]
    return [region.tags.labels[o] for o in options] if all(o in region.tags.labels for o in options) else []


def _move_values_to_twins(text: str, regions: dict[str, Region]) -> None:
    """An extra label that was drawn as a region of its own goes to the mentions on exactly those words."""
    bare = [region for region in regions.values() if region.extra and not region.labels]
    labelled: dict[tuple[Span, ...], list[Region]] = defaultdict(list)
    for region in regions.values() if bare else ():
        if region.labels:
            labelled[tidy_fragments(text, [region.span])].append(region)
    for region in bare:
        if twins := labelled.get(tidy_fragments(text, [region.span])):
            del regions[region.id]
            for twin in twins:
                twin.extra += [pair for pair in region.extra if pair not in twin.extra]


def _undo_slips(odd: list[Region], suggested: Mapping[str, Region]) -> Iterator[Problem]:
    """Pair each suggested region in which one label was toggled with the next drawn one that has the same labels."""
    toggled: dict[object, deque[tuple[Region, list[str], str]]] = defaultdict(deque)
    for region in odd:
        state = region.tags.name, frozenset(region.labels), frozenset(region.extra)
        if region.was_suggested or region.id in suggested:
            before = suggested[region.id].labels if region.id in suggested else _sole_label(region.tags)
            if len(before) == 1 and len(pressed := set(before) ^ set(region.labels)) == 1:
                toggled[state].append((region, before, pressed.pop()))
        elif toggled[state]:
            selected, before, label = toggled[state].popleft()
            selected.labels, region.labels, region.extra = list(before), [label], []
            yield Fault.SLIP_UNDONE.at(at=selected.span, label=before[0], found=region.span, pressed=label)


def _label_bare(region: Region, suggested: Mapping[str, Region]) -> Iterator[Problem]:
    """Give a region that has only extra labels one for a mention, so that it is never dropped."""
    values = [value for _, value in region.extra]
    if region.id in suggested and len(before := suggested[region.id].labels) == 1:
        region.labels = list(before)
    elif alone := _as_labels(region):
        region.labels, region.extra = alone, []
        return
    else:
        region.labels = _sole_label(region.tags)
    if region.labels:
        yield Fault.LABEL_ASSUMED.at(at=region.span, values=values, label=region.labels[0])
    else:
        region.labels = values[:1]
        yield Fault.NO_LABEL.at(at=region.span)


def mend(text: str, regions: dict[str, Region], suggested: Suggested) -> list[Problem]:
    """Change the regions so that each has a label, and return what had to be assumed."""
    _move_values_to_twins(text, regions)
    toggling = {tags.name for tags in {r.tags.name: r.tags for r in regions.values()}.values() if _toggles(tags)}
    odd = [r for r in regions.values() if not r.labels or (len(r.labels) > 1 and r.tags.name in toggling)]
    earlier = suggested() if odd else {}
    faults = list(_undo_slips(odd, earlier))
    for region in odd:
        if len(labels := [label for label in region.labels if label != LATER_PIECE]) > 1:
            faults.append(Fault.SEVERAL_LABELS.at(at=region.span, labels=labels))
        elif not region.labels and region.extra:
            faults += _label_bare(region, earlier)
        elif not region.labels:
            del regions[region.id]
            faults.append(Fault.NO_LABEL.at(at=region.span))
    return faults
