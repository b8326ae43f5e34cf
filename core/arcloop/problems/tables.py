"""What can be wrong with a table, with the choice of its columns, and with CoNLL."""

from arcloop.problems.problem import Kind


class ColumnProblem(Kind):
    """A table's columns, or a record's keys. The user settles each of these with a flag."""

    NO_SUCH_COLUMN = "there is no column {name!r} for {flag}. The columns are: {columns}."
    NONE_TO_DROP = "There is no column {name!r} to leave out. The columns are: {columns}."
    ID_DROPPED = "{name!r} cannot both name the documents and be left out."
    UNCLEAR_TEXT = (
        "it is not clear which column holds the text. Name it with --text-column. The columns are: {columns}."
    )
    UNCLEAR_ID = "it is not clear which column names the documents. Give --id-column. The columns are: {columns}."
    SHEETS_DIFFER = "its sheets have different columns. Give --text-column. The columns are: {columns}."


class TableProblem(Kind):
    """CSV, TSV and the sheets of a workbook."""

    OPEN_QUOTE = "a quotation mark is not closed; it is kept as text."
    STRAY_QUOTE = "a quotation mark is not closed, or not doubled; it is kept as text."
    MANY_OPEN_QUOTES = "over {limit} quotation marks are not closed. Save it as CSV again."
    EXTRA_CELLS = "the row has more cells than the header. Does a text hold the separator, without quotes?"
    NO_TEXT = "the row has no text in the column {column}."
    SHEET_LEFT_OUT = "the sheet has no clear text column, and is left out. Its columns are: {columns}."
    HOLDS_ANNOTATIONS = "it holds annotations, which are not read from its cells. Bring BRAT, JSON Lines or CoNLL."
    TEXTS_ABSENT = (
        "it holds annotations of texts that are not here, such as {name}. "
        "Give the folder that holds both the table and its .txt files."
    )
    FIRST_ROWS_COLUMNS = "the column(s) {columns} differ between one text's rows, and only the first row's are kept."
    NO_OFFSETS = "it lists the texts beside it, but has no offsets, so it is left out."
    UNREAD_COLUMNS = "the column(s) {columns} are no part of a mention that Arcloop knows, and are left out."


class Conll(Kind):
    """A faulty line costs that line."""

    NO_TAGS = "expected a word and a tag such as O or B-LABEL on each line, parted by a space or a tab."
    NO_TAGS_IN_COLUMN = "column {column} holds no tags such as O or B-LABEL (--tag-column)."
    NO_COLUMN_OF_TAGS = "no column holds tags such as O or B-LABEL on most lines."
    SEVERAL_COLUMNS = "several columns hold tags (column {listed}). Choose one with --tag-column."
    DAMAGED_EXTRAS = "the document's own columns and attributes are damaged, and are left out."
    NO_TAG = "the line has no tag such as O or B-LABEL. Its word is kept, outside any mention."
    UNCLEAR_WORD = "the line has more than the usual {width} columns. They are taken for a word with spaces in it."
    WRONG_OFFSETS = "the offsets must follow those of the word before, and fit the word; the line is left out."
