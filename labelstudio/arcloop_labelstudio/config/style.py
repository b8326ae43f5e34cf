"""The CSS that keeps a task legible. It uses Label Studio's own class names; the browser tests notice a change.

Label Studio escapes `>` and `&` in a <Style>, so no rule may hold them.
"""

import re
from collections.abc import Iterable

from arcloop.attributes import NEGATED, SPECULATED
from arcloop_labelstudio.results.doubt import ID_PREFIX

# In every style that Arcloop has written. Without it, the handles that resize a mention are invisible.
SIGNATURE = ".htx-highlight area{display:inline}"

_STRUCK = "text-decoration:line-through 2px #c92a2a"
_WAVY = "text-decoration:underline wavy 1.5px #5f3dc4;text-underline-offset:4px"
_SLANTED = "font-style:italic"
# By an attribute's value, or by the name of one that is only ever present or absent, in lower case.
LOOKS = {
    **dict.fromkeys((NEGATED.lower(), "negation", "contraindicated"), _STRUCK),
    **dict.fromkeys((SPECULATED.lower(), "speculation", "hypothetical"), _WAVY),
    **dict.fromkeys(("history_of", "family_history_of", "future"), _SLANTED),
}

# By the length of an arc's name. Red is kept for an arc that has none.
_ARC_COLOURS = {2: "#862e9c", 3: "#1864ab", 4: "#2b8a3e", 5: "#6b5b3e", 6: "#ae3ec9", 7: "#0b7285", 8: "#b35900"}

_MENTIONS = [
    ".htx-highlight{border-radius:3px;box-shadow:inset 0 0 0 1px #1c64a3}",
    SIGNATURE,
    f'.htx-highlight[class*="htx-highlight-{ID_PREFIX}"]{{outline:2px dashed #e8590c;outline-offset:1px}}',
]
# Regions takes the height that Info does not need, and long labels give way to the score.
_SIDE_PANEL = [
    ".lsf-tree-node-content-wrapper,.lsf-outliner-item__title{min-width:0}",
    ".lsf-tabs-panel:has(#info-history){height:30%!important}",
    ".lsf-tabs-panel:has(#regions-relations){height:70%!important}",
]
_DETAILS = [
    ".details{display:flex;flex-wrap:wrap;align-items:center;gap:0 24px;min-height:40px}",
    ".details .attribute{display:none;align-items:center;gap:8px}",
    ".details .attribute:has(.lsf-choices:not(.lsf-choices_hidden)){display:flex}",
    ".details :is(h6,.lsf-choices,.taxonomy){margin:0!important}",
]
_ARCS = [
    ".relations-overlay text{font:10px monospace!important;font-size-adjust:ch-width .6}",
    ".relations-overlay path{stroke:var(--arc,#495057);stroke-width:1.3px}",
    ".relations-overlay marker path,.relations-overlay g g rect{fill:var(--arc,#495057)}",
    ".relations-overlay g:not(:has(text)){--arc:#e00000}",
    ".relations-overlay g:not(:has(text)) path{stroke-width:3px;stroke-dasharray:5 4}",
]


def _arc_colour(length: int) -> str:
    """Nothing in the page holds an arc's type. But in this font, the box of its name is 10 + 6 pixels a letter."""
    width = 10 + 6 * length
    boxes = ",".join(f'[width^="{about}"]' for about in (width - 1, width))
    return f".relations-overlay g:has(g rect:is({boxes})){{--arc:{_ARC_COLOURS[length]}}}"


def _look(label: str) -> str:
    """A span's `data-label` reads like "3:DISO,Negated"."""
    places = (f'[data-label$=",{label}"]', f'[data-label*=",{label},"]', f'[data-label*=":{label},"]')
    return f".htx-highlight:is({','.join(places)}){{{LOOKS[label.lower()]}}}"


def style_rules(arc_names: Iterable[str], extra_labels: Iterable[str], retired_arcs: Iterable[str] = ()) -> list[str]:
    """All are names on screen. A retired arc is still drawn, but no longer offered."""
    lengths = sorted({len(name) for name in arc_names})
    return [
        f".lsf-htx-richtext{{font-size:16px;line-height:{4.2 if lengths else 2.2}}}",
        *_MENTIONS,
        *(_look(label) for label in extra_labels if label.lower() in LOOKS),
        *(_ARCS if lengths else ()),
        *(_arc_colour(length) for length in lengths if length in _ARC_COLOURS),
        *(f'[cmdk-item][data-value="{name}"]{{display:none}}' for name in retired_arcs if re.fullmatch(r"\w+", name)),
        *_DETAILS,
        *_SIDE_PANEL,
    ]
