"""What can go wrong in masking identifiers."""

from arcloop.problems.problem import Kind


class Masking(Kind):
    """Nothing is written after any but the first."""

    OTHER_LANGUAGE = (
        "it seems to be in a language that {starter} has not learnt, so more identifiers may be left in it."
    )
    MOSTLY_OTHER_LANGUAGE = (
        "Most of these texts are in a language that {starter} has not learnt, so it cannot mask them. Mark their "
        "identifiers in a project, and give that as --deidentify-from."
    )
    NOT_CHECKED = (
        "project {project} has no settled annotation of this text, so nothing was written. Import and correct it "
        "there, or add --deidentify, and the model masks the texts that people have not checked."
    )
    NO_IDENTIFIER_LABELS = (
        "Project {project} has no label for people's names, so it cannot say what to mask. "
        "Import the texts into a project with --config {starter}, and correct them there."
    )
    NO_COLUMN_TO_KEEP = "There is no column {name!r} to keep. The columns are: {columns}."
