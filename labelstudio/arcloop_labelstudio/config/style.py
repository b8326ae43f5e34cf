"""The CSS that keeps a task legible. It uses Label Studio's own class names; the browser tests notice a change.

Label Studio escapes `>` and `&` in a <Style>, so no rule may hold them.
"""

import re
from collections.abc import Iterable, Sequence

from arcloop.attributes import NEGATED, SPECULATED
from arcloop_labelstudio.config.vocabulary import DOUBT_PREFIX

HEADING = "/* `arcloop reconfigure` writes this tag anew. Put rules of your own in another Style tag. */"
# Each line of the style that release 0.1.0 wrote.
_FORMER = (
    ".lsf-htx-richtext{font-size:16px;line-height:4.2}",
    ".lsf-htx-richtext{font-size:16px;line-height:2}",
    ".htx-highlight{border-radius:3px;box-shadow:inset 0 0 0 1px #1c64a3}",
    ".htx-highlight area{display:inline}",
    ".relations-overlay path{stroke-width:1.3px}",
    ".relations-overlay text{font-size:11px!important}",
    ".relations-overlay g:not(:has(text)) path{stroke:#e00000;stroke-width:3px;stroke-dasharray:5 4}",
)
FORMER_RULES = re.compile(rf"\n *(?:{'|'.join(map(re.escape, _FORMER))})")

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
_ARC_COLOURS = {2: "#862e9c", 3: "#1864ab", 4: "#2b8a3e", 5: "#6c757d", 6: "#ae3ec9", 7: "#a35200", 8: "#0b8793"}
_ROW_OF_LABELS = 10

_MENTIONS = [
    ".htx-highlight{border-radius:3px;box-shadow:inset 0 0 0 1px #1c64a3}",
    ".htx-highlight area{display:inline}",  # else the handles that resize a mention are invisible
    f'.htx-highlight[class*="htx-highlight-{DOUBT_PREFIX}"]{{outline:2px dashed #e8590c;outline-offset:1px}}',
]
# Info keeps the height that a reason for doubt needs, and Regions gets the rest. A row shows its whole score.
_SIDE_PANEL = [
    ".lsf-tabs-panel:has(#info-history){height:250px!important;flex:none}",
    ".lsf-tabs-panel:has(#regions-relations){height:calc(100% - 250px)!important}",
    ".lsf-detailed-region{display:flex;flex-direction:column}",
    ".lsf-detailed-region__head{order:-2}",
    ".lsf-detailed-region__content:has(.lsf-detailed-region__meta-text){order:-1}",
    ".lsf-tree-node-content-wrapper,.lsf-outliner-item__title{min-width:0}",
    ".lsf-outliner .lsf-tree-iconEle{display:none!important}",
    ".lsf-tree__node:not(:hover) .lsf-outliner-item__wrapper{width:auto;min-width:0}",
    ".lsf-outliner-item__title .lsf-labels-list{flex:none;max-width:96px}",
]
# Where all mentions have one label, a row of Regions gives that room to the mention's words.
_ONE_LABEL = [
    ".lsf-outliner-item__title .lsf-labels-list{font-size:0}",
    ".lsf-outliner-item__title .lsf-labels-list .lsf-labels-list:not(:first-child){font-size:12px}",
]
_MANY_LABELS = [
    ".lsf-labels .lsf-label{height:20px;margin:0 4px 4px 0;padding:0 6px;font-size:12px}",
    ".lsf-labels .lsf-label__hotkey{margin-left:6px;font-size:11px}",
]
_DETAILS = [
    ".details{display:flex;flex-wrap:wrap;align-items:center;gap:0 24px;min-height:34px}",
    ".details .attribute{display:none;align-items:center;gap:8px}",
    ".details .attribute:has(.lsf-choices:not(.lsf-choices_hidden)){display:flex}",
    ".details :is(h4,.lsf-choices,.taxonomy){margin:0!important;font-size:14px}",
    ".lsf-labels:has(+.details){margin-bottom:0}",
]
# Label Studio cannot copy a picked code into the box. So a suggested one, which has its name, is struck through.
_PICKED = "body:has(.htx-taxonomy .ant-select-selection-item) .lsf-tree-node-selected .lsf-ocr"
PICKED_CODE = [
    f'{_PICKED} input[value*=" – "]:not(:focus){{text-decoration:line-through}}',
    f'{_PICKED}::after{{content:"The code chosen above the text counts, unless one is typed here.";display:block;'
    "font-size:11px;line-height:1.3;white-space:normal;color:#c92a2a}",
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


def lost_label_rule(value: str) -> str:
    """Shows up a region that has this extra label, and no label for a mention before it."""
    name = re.sub(r"[^\w -]", lambda char: f"\\{ord(char[0]):x} ", value)
    return f'.htx-highlight:is([data-label$=":{name}"],[data-label*=":{name},"]){{outline:3px dotted #e00000}}'


def style_rules(
    labels: Sequence[str], n_mention_labels: int, arcs: Iterable[str], retired_arcs: Iterable[str] = ()
) -> list[str]:
    """`labels` are all that the label bar shows. Names are as on screen. A retired arc is drawn, but not offered."""
    lengths = sorted({len(name) for name in arcs})
    return [
        HEADING,
        f".lsf-htx-richtext{{font-size:16px;line-height:{4.2 if lengths else 2.2}}}",
        *_MENTIONS,
        *(_look(label) for label in labels if label.lower() in LOOKS),
        *(_ARCS if lengths else ()),
        *(_arc_colour(length) for length in lengths if length in _ARC_COLOURS),
        *(f'[role="option"][data-value="{name}"]{{display:none}}' for name in retired_arcs if name.isalnum()),
        *(_MANY_LABELS if len(labels) > _ROW_OF_LABELS else ()),
        *_DETAILS,
        *_SIDE_PANEL,
        *(_ONE_LABEL if n_mention_labels == 1 else ()),
    ]
