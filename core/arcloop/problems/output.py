"""What can go wrong in writing documents to a file, or into a project."""

from arcloop.problems.problem import Kind


class Output(Kind):
    """Whatever a format cannot hold is counted here."""

    UNKNOWN_FORMAT = (
        "Arcloop does not write {suffix} files. It writes {suffixes}, and a BRAT folder under a name without such an "
        "ending. For a BRAT folder of this very name, make the empty folder first."
    )
    UNSHOWN_LINES = "{format} cannot hold {count} line(s) of events or notes."
    NO_ARCS = "{format} cannot hold its {count} arc(s)."
    INEXACT_MENTIONS = "{format} cannot hold {count} of its mention(s) exactly."
    GAPS_FILLED = "a span of spaCy has no gaps, so {count} mention(s) also cover the words between their parts."
    TOO_MANY_ROWS = "A sheet holds {limit:,} rows, and there are more {table}. Write .csv."
    CELL_CUT = "a cell is cut off at Excel's limit of {limit:,} characters."

    LABELS_NOT_IN_CONFIG = (
        "The labelling config lacks {labels}, which these annotations use. "
        "Add them (`arcloop config PATH` prints a config that fits), or import into a new project."
    )
    OTHER_ANNOTATIONS = "it is in the project already, with other annotations, which are left as they are."
    NAME_TAKEN = "another text has this name already; both are kept."
