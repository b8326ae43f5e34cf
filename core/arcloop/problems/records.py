"""What can be wrong with JSON, and with the records, spans and tasks that other tools write in it."""

from arcloop.problems.problem import Kind


class Json(Kind):
    """The parsers' own messages are cut, so that they quote nothing."""

    INVALID = "not valid JSON: {reason} at line {line}, column {column}."
    INVALID_IN_LINE = "not valid JSON: {reason} at line {line}."
    NOT_UTF8 = "not valid JSON: byte {start} is not UTF-8."
    LONG_NUMBER = "not valid JSON: a number is too long."
    TRAILING = "not valid JSON: something follows its end."
    TOO_DEEP = "the JSON is nested more than {limit} levels deep."


class Record(Kind):
    """A JSON object, or a row of Parquet, that holds one document."""

    NO_OBJECT = "expected a JSON object."
    MALFORMED = "it is not a record of Arcloop's: {fault}"
    NO_TEXT = "it has no text. Its keys are: {keys}."
    NO_TEXT_UNDER = "it has no text under the key {key}. Name its key with --text-column."
    NUMBERED_TAGS = "its tags are numbers, and the file does not say what they stand for. Bring tags such as B-LABEL."
    IS_TASK = "it is a task of Label Studio. Save the tasks as one list, in a .json file."
    MENTION_OUTSIDE = "mentions.{index} does not lie inside the text's {length} characters."
    MENTION_MOVED = "the offsets of mentions.{index} select other words than its `text`. Was the text changed?"
    NO_SUCH_MENTION = "a relation's source and target must be places among the {count} mentions."
    UNKNOWN_ANNOTATIONS = "the annotations under {keys} are of an unknown form, and travel as a column."
    NOT_ACCEPTED = "its annotator rejected or ignored it, so it is read as unlabelled."
    YES_OR_NO = "only single spans were judged in it, so it is read as unlabelled."
    PARTLY_TAGGED = "some of its words have no tag, so it is read as unlabelled."
    UNVALIDATED = "{count} of its concepts were never validated, and are left out."
    ODD_EXPORT = "it is like an export of spaCy or MedCATtrainer, but a part of it is not."
    NO_CHEMU = "it has sentences, but is not ChEMU-Ref; its keys are: {keys}."
    MALFORMED_CHEMU = "expected ChEMU-Ref's form: `sentences` of tokens, and per relation [anaphor, antecedent] ranges."
    EMPTY_ENDS = "{count} relation(s) with an empty end are left out."
    DAMAGED = "it is not {format}, or is cut short."


class Spans(Kind):
    """Each costs one span or arc."""

    INCOMPLETE = "span {number} lacks a start, an end or a label; it is left out."
    OUTSIDE = "span {number} is blank, or outside the text's {length} characters; it is left out."
    MOVED = "the offsets of span {number} select other words than it quotes; it is left out."
    SECOND_CODE = "span {number} gives its mention a second code, which is left out."
    LOOSE_ARC = "an arc lacks a label, or does not join two labelled spans; it is left out."
    UNKNOWN_KEYS = (
        "its spans have the key(s) {keys}, which are left out. "
        "A code goes under `code`, and the rest under `attributes`."
    )
    INCLUSIVE_ENDS = "each span stops one letter before its word does. An end must be the offset after the last letter."
    MAYBE_TAGS = "the label {label} may be a BIO tag. It is kept as it is."


class Tasks(Kind):
    """Label Studio's files."""

    JSON_MIN = "it is JSON-MIN, which lacks arcs and skips. Export from Label Studio as JSON."
    NO_TASK = "it holds no task."
    MALFORMED = "item {number}: {fault}"
    NO_TASK_DATA = "it is an annotation of Label Studio without its task, so its text is not known."
    UNSUBMITTED = "{count} task(s) hold only predictions or drafts, and are read as unlabelled."
