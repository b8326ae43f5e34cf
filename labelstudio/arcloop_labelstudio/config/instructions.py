"""The instructions that Label Studio shows to the annotators of each starter's labels."""

import re
from pathlib import Path

from arcloop.attributes import ASSERTION
from arcloop.formats import chemu
from arcloop_labelstudio.config.clinical import is_clinical
from arcloop_labelstudio.config.reader import LabelConfig
from arcloop_labelstudio.config.vocabulary import TUMOUR_LABEL

_ABOUT_ASSERTIONS = re.compile(r"<!-- assertions -->\n(.*?)<!-- end -->\n", re.DOTALL)
# Label Studio's pages reset the look of these tags, and it strips any `style` attribute.
_LOOKS = {
    "<td>": '<td valign="top">',
    "<th>": '<th align="left">',
    "</td>": "&emsp;</td>",
    "</th>": "&emsp;</th>",
    "<h3>": "<br><h3><b>",
    "</h3>": "</b></h3>",
}


def instructions_for(config: LabelConfig) -> str | None:
    """HTML with an example per label and arc, if the config has a starter's labels."""
    labels = set(config.mention_labels.values())
    if is_clinical(labels):
        starter = "clinical-es"
    elif TUMOUR_LABEL in labels:
        starter = "oncology-es"
    elif chemu.ENTITY in labels and set(chemu.RELATIONS) <= set(config.relation_labels.values()):
        starter = "chemistry"
    else:
        return None
    html = (Path(__file__).with_name("guides") / f"{starter}.html").read_text(encoding="utf-8")
    html = _ABOUT_ASSERTIONS.sub(r"\1" if ASSERTION in config.attributes else "", html)
    return re.sub("|".join(_LOOKS), lambda tag: _LOOKS[tag[0]], html).removeprefix("<br>")
