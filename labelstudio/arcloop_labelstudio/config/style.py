"""The CSS that keeps a task usable without the script. It uses Label Studio's own class names.

Label Studio escapes `>` and `&` in a <Style>, so no rule may hold them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from arcloop.drawing.looks import LOOKS
from arcloop_labelstudio.config.vocabulary import BEFORE_LOOK, DOUBT_PREFIX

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

_STOCK = "html:not([data-arcloop])"  # the script sets this attribute while it runs
_LOOKS = {
    "struck": "text-decoration:line-through 2px #c92a2a",
    "wavy": "text-decoration:underline wavy 1.5px #5f3dc4;text-underline-offset:4px",
    "slanted": "font-style:italic",
}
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
_PICKED = f"{_STOCK} body:has(.htx-taxonomy .ant-select-selection-item) .lsf-tree-node-selected .lsf-ocr"
PICKED_CODE = [
    f'{_PICKED} input[value*=" – "]:not(:focus){{text-decoration:line-through}}',
    f'{_PICKED}::after{{content:"The code chosen above the text counts, unless one is typed here.";display:block;'
    "font-size:11px;line-height:1.3;white-space:normal;color:#c92a2a}",
]
RETIRED_PICKER = ".details .taxonomy:not(:has(.ant-select-selection-item)){display:none}"
_ARCS = [
    ".relations-overlay text{font-size:10px!important}",
    ".relations-overlay path{stroke:var(--arc,#1864ab);stroke-width:1.3px}",
    ".relations-overlay marker path,.relations-overlay g g rect{fill:var(--arc,#1864ab)}",
    ".relations-overlay g:not(:has(text)){--arc:#e00000}",
    ".relations-overlay g:not(:has(text)) path{stroke-width:3px;stroke-dasharray:5 4}",
]


def _label_look(label: str) -> str:
    """For an extra label. A span's `data-label` reads like "3:DISO,Negated"."""
    places = (f'[data-label$=",{label}"]', f'[data-label*=",{label},"]', f'[data-label*=":{label},"]')
    return f".htx-highlight:is({','.join(places)}){{{_LOOKS[LOOKS[label.lower()]]}}}"


def _choice_looks(choices: Sequence[str]) -> Iterator[str]:
    """A selected mention looks as its ticks say. Any other can only look as it was suggested, and says so."""
    shown = [name for name in choices if name.lower() in LOOKS]
    unselected = f"{_STOCK} .htx-highlight:not(.__active)"
    for look in dict.fromkeys(LOOKS[name.lower()] for name in shown):
        # In double quotes, Label Studio would take these for the names of tags, and refuse any that comes twice.
        ticked = ",".join(f"[name='{name}']" for name in shown if LOOKS[name.lower()] == look)
        selected = f"{_STOCK} .lsf-main-view:has(.lsf-choices input:is({ticked}):checked) .htx-highlight.__active"
        yield f'{unselected}[class*="{BEFORE_LOOK}{look}"],{selected}{{{_LOOKS[look]}}}'
    if shown:
        note = 'content:"as suggested";position:absolute;margin-top:1.7em;font-size:9px'
        yield f'{unselected}[class*="{BEFORE_LOOK}"]::before{{{note};opacity:.7;white-space:nowrap}}'


def style_rules(
    labels: Sequence[str], choices: Sequence[str], n_mention_labels: int, *, has_arcs: bool, retired_arcs: Iterable[str]
) -> list[str]:
    """`labels` are all that the label bar has. Names are as on screen. A retired arc is drawn, but not offered."""
    return [
        HEADING,
        f".lsf-htx-richtext{{font-size:16px;line-height:{4.2 if has_arcs else 2.2}}}",
        *_MENTIONS,
        *(_label_look(label) for label in labels if label.lower() in LOOKS),
        *_choice_looks(choices),
        *(_ARCS if has_arcs else ()),
        *(f'[role="option"][data-value="{name}"]{{display:none}}' for name in retired_arcs if name.isalnum()),
        *(_MANY_LABELS if len(labels) > _ROW_OF_LABELS else ()),
        *_DETAILS,
        *_SIDE_PANEL,
        *(_ONE_LABEL if n_mention_labels == 1 else ()),
    ]
