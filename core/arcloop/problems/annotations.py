"""What can be wrong with one annotation. `at`, `source`, `target` and `found` are spans of its document."""

from arcloop.problems.problem import Kind

_AT = "{at.start}-{at.end}"
_ARC = "the arc from {source.start}-{source.end} to {target.start}-{target.end}"
_EDITED = f"the region at {_AT} no longer covers the words it was drawn on. Was the text edited?"
_ITEMS = "{count} item(s) of {tag!r} ({type})"


class Fault(Kind):
    """The names of tags and labels come from the labelling config, and so are no part of the text."""

    NO_TEXT = "it has no text in data.{field}."
    ADDRESS = (
        'data.{field} holds a path or an address, as with cloud storage or valueType="url", and not the text. '
        "Arcloop never fetches one."
    )
    REJECTED = "a reviewer rejected its {count} annotation(s), so it is unlabelled."

    UNREADABLE_ITEMS = "{count} item(s) of the result have no type or no value; they are left out."
    NOT_SPANS = f"{_ITEMS} are not spans of a plain <Text>, and so cannot be read; they are left out."
    NOTHING_KEPT = "nothing of what was annotated could be kept."
    BAD_OFFSETS = "a region's offsets are not whole numbers from 0 up; it is left out."
    OUTSIDE_TEXT = "a region does not lie inside the text's {length} characters; it is left out."
    MOVED = f"{_EDITED} It is moved to them, at {{found.start}}-{{found.end}}."
    WORDS_GONE = f"{_EDITED} It is left out."
    BLANK = f"the region at {_AT} is blank; it is left out."

    NO_LABEL = f"the region at {_AT} has no label for a mention. Give it one, or delete it."
    LABEL_ASSUMED = f"the region at {_AT} has only {{values}}, and is read as {{label}}. Give it that, or delete it."
    SEVERAL_LABELS = f"the region at {_AT} has several labels ({{labels}}), and is read as a mention of each."
    SLIP_UNDONE = (
        f"the key for {{pressed}} was pressed while the mention at {_AT} was still selected. That one is read as "
        "{label} again, and the new one at {found.start}-{found.end} as {pressed} alone."
    )
    CONTRADICTION = f"the mention at {_AT} is both {{one}} and {{other}}; both are kept."
    TWINS_DIFFER = (
        f"the mention at {_AT} is marked twice, with different values for {{names}}; the later ones are kept."
    )

    SEVERAL_CODES = f"the mention at {_AT} has {{count}} codes; only one is kept."
    TYPED_AND_PICKED = f"the mention at {_AT} has one code typed and another picked; the one in its box is kept."
    BAD_CODE = f"the code of the mention at {_AT} {{cause}}."

    UNNAMED_ARC = f"{_ARC} has no label; it is left out."
    LOOSE_ARC = "an arc has lost one of its regions; it is left out."
    ARC_JOINS_NOTHING = f"{_ARC} does not join two mentions; it is left out."
    ORPHAN_FRAGMENT = f"the fragment at {_AT} is joined to no mention; it is left out."
    MIXED_FRAGMENTS = f"regions with different labels are joined at {_AT}; they are kept apart."

    OTHER_TEXT = f"{_ITEMS} belong to {{text!r}}, not to the text; they are left out."
    NO_REGION = f"{_ITEMS} belong to no labelled region; they are left out."
    WHOLE_DOCUMENT = f"{_ITEMS} are about the whole document; they are left out."
    OTHER_CONTROL = f"{_ITEMS} are neither a code nor a choice; they are left out."
    OTHER_BOX = f'{_ITEMS} are left out, as that is not taken for a code box. If it is one, give it codeNames="true".'
    NOTES = "{count} region(s) have a note (meta), which is left out."
    GROUPED = "{count} region(s) are grouped under another (parentID), which is left out."


class ConfigFault(Kind):
    """What a labelling config cannot show, although it can be served."""

    NO_CODE_BOX = (
        'no code is shown, as the box {box!r} is not taken for a code box. If it is one, give it codeNames="true", '
        'or a name that holds "code".'
    )
