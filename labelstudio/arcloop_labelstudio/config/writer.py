"""Labelling configs that stay legible at twenty arcs."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from xml.sax.saxutils import quoteattr

from arcloop.formats.brat.conf import COLOURS
from arcloop.models.config import Schema
from arcloop_labelstudio.config.reader import CHEMU_SHORT_NAMES, FRAGMENT_LABEL, PART_ARC

_MAX_ARC_NAME = 6  # longer names cover the text
# These rules use Label Studio's own class names; the browser test would notice a change.
_STYLE = """\
    .lsf-htx-richtext{{font-size:16px;line-height:{line_height}}}
    .htx-highlight{{border-radius:3px;box-shadow:inset 0 0 0 1px #1c64a3}}
    .htx-highlight area{{display:inline}}
    .relations-overlay path{{stroke-width:1.3px}}
    .relations-overlay text{{font-size:11px!important}}
    .relations-overlay g:not(:has(text)) path{{stroke:#e00000;stroke-width:3px;stroke-dasharray:5 4}}"""


def short_forms(label: str) -> tuple[str, str, str]:
    """An arc's possible names on screen, best first. They depend on no other label, so an export can be decoded."""
    known = {full: short for short, full in CHEMU_SHORT_NAMES.items()}
    digest = hashlib.sha256(label.encode()).hexdigest()
    stem = label.lower().removeprefix("+")
    return known.get(label) or stem[:_MAX_ARC_NAME], stem[: _MAX_ARC_NAME - 2] + digest[:2], stem[:2] + digest[:8]


def _short_names(labels: Sequence[str]) -> dict[str, str]:
    uses = Counter(form for label in labels for form in set(short_forms(label)))
    return {next(form for form in short_forms(label) if uses[form] == 1): label for label in labels}


def write_config(
    mention_labels: Sequence[str], relation_labels: Sequence[str] = (), *, fragments: bool = False, codes: bool = False
) -> str:
    fragments = fragments or bool(relation_labels)
    arcs = [
        f"<Relation value={quoteattr(short)} brat={quoteattr(full)}/>"
        for short, full in _short_names(relation_labels).items()
    ]
    labels = [
        f'value={quoteattr(label)} background="{colour}"' + (f' brat="{label}"' if label == FRAGMENT_LABEL else "")
        for label, colour in zip(mention_labels, cycle(COLOURS), strict=False)
    ]
    if fragments:
        arcs.append(f'<Relation value="{PART_ARC}"/>')
        labels.append(f'value="{"+" * (FRAGMENT_LABEL in mention_labels)}{FRAGMENT_LABEL}" background="#f08c00"')
    show_labels = "true" if len(mention_labels) > len(COLOURS) else "false"  # colours alone no longer tell them apart
    lines = [
        "<View>",
        "  <Style>",
        _STYLE.format(line_height=4.2 if relation_labels else 2),
        "  </Style>",
        *(['  <Relations choice="single">', *(f"    {arc}" for arc in arcs), "  </Relations>"] if arcs else []),
        '  <View style="position:sticky;top:0;z-index:200;background:var(--color-neutral-background)">',
        '    <Labels name="label" toName="text">',
        *(f"      <Label {label}" + (f' hotkey="{n}"/>' if n < 10 else "/>") for n, label in enumerate(labels, 1)),
        "    </Labels>",
        "  </View>",
        '  <View style="padding:24px 40px 0">',
        f'    <Text name="text" value="$text" showLabels="{show_labels}" granularity="symbol"/>',
        "  </View>",
    ]
    if codes:
        lines.append(
            '  <TextArea name="code" toName="text" perRegion="true" editable="true" maxSubmissions="1" rows="1"'
            ' displayMode="region-list" placeholder="code"/>'
        )
    return "\n".join([*lines, "</View>", ""])


def config_of_model(labels: Schema) -> str:
    fragments = labels.discontinuous
    return write_config(labels.mention_labels, labels.relation_labels, fragments=fragments, codes=labels.has_codes)
