"""What can be wrong with BRAT's files and their lines."""

from arcloop.problems.problem import Kind


class Brat(Kind):
    """A faulty line is reported, and still comes back as it was."""

    BARE_CR = "lines end in a bare CR here, so they are read as one. Save the file with LF or CRLF line endings."
    STRAY_LINE = "this is not a BRAT line; it is kept as it is."
    UNDEFINED_ID = "it refers to {id}, which the file does not define."
    REPEATED_ID = "{id} is already defined on line {first}."
    PAST_THE_END = (
        "{id} ends at offset {end}, but the text has {length} characters. "
        "If the text was changed after annotation, restore the original file."
    )
    EMPTY_SPAN = "{id} has a span that does not end after it starts."
    OTHER_WORDS = "the offsets of {id} select other words than the line quotes."
    LEFT_EQUIVALENCE = "{id} was deleted, and is left out of this equivalence."
    LOST_REFERENT = "{id} is left out, because it refers to the deleted {deleted}."

    NO_TEXT = "there is no .txt file of this name beside it."
    SAME_NAME = "{other} has the same name. Rename one."
    OUTRANKED = "it is passed over, because an .ann of the same name is read instead."
    DAMAGED_METADATA = "it is damaged, so the documents lack their own columns."

    EVENTS_NOT_SCORED = "models suggest no events, so those of {count} document(s) are not scored."

    RENAMED = "the name is taken or unsafe, so it is written as {path}."
    UNWRITABLE = "a NUL byte, or half of a surrogate pair, is written as U+FFFD."
    TYPE_NAMES = (
        "brat itself takes only A-Z, a-z, 0-9, _ and - in a type's name, so it will not know {names}. "
        'The names are kept. To change them, give each label a brat="NAME" in the labelling config.'
    )
