"""What can be wrong with a terminology's file."""

from arcloop.problems.problem import Kind

_LEFT_OUT = "so the row is left out."


class TerminologyProblem(Kind):
    """The place is the file, or one of its rows."""

    NO_FILE = "the terminology is not a file. Give a CSV, TSV or XLSX file, or Prodigy's patterns."
    NO_TERMINOLOGY = (
        "it is not a terminology: each row needs a code, then its name and any synonyms. Or head its columns phrase "
        "and label. {first}"
    )
    NO_LABEL = f"a phrase without a code needs a label, {_LEFT_OUT}"
    NO_PHRASE = f"the phrase is missing, {_LEFT_OUT}"
    NO_PATTERN = f"expected a JSON object with a label and a pattern, {_LEFT_OUT}"
    NO_PLAIN_PATTERN = f"the pattern is more than a plain phrase, {_LEFT_OUT}"
    TWO_LABELS = "the phrase has another label in row {row}, which is the one that is suggested."
    UNKNOWN_LABELS = "the labelling config has no label {labels}, so those phrases are not suggested."
    NO_CODE_BOX = (
        "the labelling config has no box for a code, so none is suggested. "
        'Add <TextArea name="code" toName="text" perRegion="true" editable="true" maxSubmissions="1"/> to it.'
    )
    NO_CODE = f"the code is missing, {_LEFT_OUT}"
    LONG_CODE = f"the code has a line break or more than {{limit}} characters, {_LEFT_OUT}"
    ONLY_WORDS = f"the only cell is not a code, {_LEFT_OUT}"
    LONG_TERM = f"a term has more than {{limit}} characters, {_LEFT_OUT}"
    CONVERTED_CODE = (
        f"a spreadsheet has turned the code into a date or a rounded number, {_LEFT_OUT} "
        "Format the column as Text, and enter or import the codes again."
    )
    NOTES = "column {column} holds notes or categories and not synonyms, so it is left out."
