"""Errors that reach users as a message, without a traceback."""


class ArcloopError(Exception):
    """Says where, what and what next. It never quotes a document, so it is safe to log."""


class FormatError(ArcloopError):
    """A file or a request does not have the expected form."""


class ModelError(ArcloopError):
    """A model or an encoder cannot be found, loaded or trained."""


class EncoderUnavailable(ModelError):
    """A pretrained encoder cannot be downloaded or opened."""


def describe(error: BaseException) -> str:
    """Word an error for a log. Other libraries' messages may quote data, so those give their type."""
    if isinstance(error, ArcloopError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" in {trace.tb_frame.f_code.co_qualname}, line {trace.tb_lineno}" if trace else ""
    return f"{type(error).__name__}{place}"
