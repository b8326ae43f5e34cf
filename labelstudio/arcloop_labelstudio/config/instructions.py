"""The instructions that Label Studio shows to the annotators of each starter's labels."""

import hashlib
import re
from html import unescape

from arcloop.packs.known import all_palettes
from arcloop_labelstudio.config.reader import LabelConfig

_ABOUT_AN_ATTRIBUTE = re.compile(r"<!-- if (\w+) -->\n(.*?)<!-- end -->\n", re.DOTALL)
# Label Studio's pages reset the look of these tags, and it strips any `style` attribute.
_LOOKS = {
    "<td>": '<td valign="top">',
    "<th>": '<th align="left">',
    "</td>": "&emsp;</td>",
    "</th>": "&emsp;</th>",
    "<h3>": "<br><h3><b>",
    "</h3>": "</b></h3>",
}
# Digests of the words of those that release 0.2.0 gave to projects. They describe controls that have gone.
_OUTDATED = ("572c13f7f454", "1f0a9860a185", "debae90b0ae6", "8f032f3baedf")


def are_outdated(html: str) -> bool:
    """Whether these are an earlier release's, and nobody has changed a word of them."""
    letters = "".join(unescape(re.sub("<[^<>]*>", "", html)).split())
    return hashlib.sha256(letters.encode(errors="replace")).hexdigest().startswith(_OUTDATED)


def instructions_for(config: LabelConfig) -> str | None:
    """HTML with an example per label and arc, if the config has a starter's labels."""
    labels, arcs = set(config.mention_labels.values()), set(config.relation_labels.values())
    fitting = (p for p in all_palettes() if p.fits(labels) and (not p.needs_arcs or arcs.issuperset(p.arcs.values())))
    if not (palette := next(fitting, None)):
        return None
    html = palette.instructions.read_text(encoding="utf-8")
    html = _ABOUT_AN_ATTRIBUTE.sub(lambda part: part[2] if part[1] in config.attributes else "", html)
    return re.sub("|".join(_LOOKS), lambda tag: _LOOKS[tag[0]], html).removeprefix("<br>")
