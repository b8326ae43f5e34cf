"""What can be wrong with a file of any format: its place, its bytes and its size."""

from collections.abc import Iterator
from contextlib import contextmanager

from arcloop.errors import FormatError
from arcloop.problems.problem import Kind, Problem, Refusal


class Files(Kind):
    """Most of these cost the whole file, and never another."""

    ABSENT = "it does not exist."
    NOT_PLAIN = "it is not a plain file, and a link to a folder is not followed."
    UNREADABLE = "it cannot be read to its end ({reason})."
    EMPTY = "it is empty."
    UNKNOWN_FORMAT = "it is of no known format. {advice}"
    ANNOTATIONS_NOT_READ = "it is {format}, whose annotations are not read. {advice}"
    NEEDS_EXTRA = "{format} needs the package {package}. Install it with: {command}"
    NO_ZIP = "it is not a zip file, or is cut short."
    ZIP_PASSWORD = "it has a password. Unpack the zip first."
    REFUSED = "{reason}"  # by code that words its own errors, such as the reader of labelling configs
    MORE_PROBLEMS = "it has more problems, which are not listed."

    NOT_UTF8 = (
        "this line is not UTF-8. Save the file as UTF-8, or add --encoding cp1252 if it comes from Excel or Windows "
        "(mac_roman from an older Mac, cp850 from DOS). The setting `encoding` does the same."
    )
    NOT_IN_ENCODING = "this line is not {encoding}. Save the file as UTF-8."
    NO_SUCH_ENCODING = "{encoding!r} is no encoding. Give one of Python's names, such as cp1252, mac_roman or cp850."
    BINARY = "a NUL byte: this is binary, or UTF-16 without a byte-order mark. Save it as UTF-8."
    NUL_IN_LINE = "the line holds a NUL byte, and is left out."
    HALF_A_PAIR = "its name or text holds half of a surrogate pair, which UTF-8 cannot store."

    VERSIONS_DIFFER = (
        "{annotators} hold the same text with different annotations, so they look like annotators' versions. "
        "That of {kept} is read. `arcloop agreement` compares them; to read another, give its file alone."
    )
    GOLD_TWICE = (
        "{other} has the same text with other annotations, so they look like two annotators' versions. Both are read. "
        "`arcloop agreement` compares them."
    )
    MORE_VERSIONS = "{count} more text(s) have versions that differ."
    TAGS_AS_LABELS = "the labels {labels} look like BIO tags, one for each word. They are kept as they are."


class Limits(Kind):
    """docs/formats.md lists the limits."""

    SIZE = "it holds more than {limit:,} MB, which is the limit. Split it."
    RATIO = "it unpacks to more than {limit} times its size, which is the limit."
    DENSITY = "it unpacks to more than {limit} tags, cells or lines for each of its bytes, which is the limit."
    COUNT = "it has more than {limit:,} {things}, which is the limit."
    DEPTH = "its {things} are nested more than {limit} deep, which is the limit."
    LONG_PART = "one {part} in it has more than {limit} MB, which is the limit."


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Whatever is refused in this block, or cannot be read, is a problem of the file with that name."""
    try:
        yield
    except OSError as error:
        raise Files.UNREADABLE.error(name, reason=error.strerror) from error
    except Refusal as refusal:
        raise Refusal(refusal.problem.within(name)) from None


def problem_in(error: FormatError) -> Problem:
    """The problem that an error stands for."""
    return error.problem if isinstance(error, Refusal) else Files.REFUSED.at(reason=str(error))
