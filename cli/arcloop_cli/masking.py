"""--deidentify and --deidentify-from, as the commands share them."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from arcloop.document import Document
from arcloop.formats.options import Report
from arcloop.masking.checked import Checked
from arcloop.masking.deidentifier import Deidentifier
from arcloop.masking.options import MaskOptions, Tally
from arcloop_cli.corpora import note_columns
from arcloop_cli.terminal import note
from arcloop_labelstudio.submission import Unsettled

if TYPE_CHECKING:
    from arcloop_projects.store.records import Project


def read_checked(options: MaskOptions | None, home: Path | None, exported: "Project | None" = None) -> Checked | None:
    """The identifiers of the project that --deidentify-from names, read again from Label Studio if that can be done."""
    if not options or options.project is None:
        return None
    from arcloop_cli.home import current_project  # the store is slow to import
    from arcloop_projects.corpora.masking import checked_in

    _, database, project = current_project(home, options.project)
    with closing(database), database.read() as db:
        return checked_in(db, project, is_exported=bool(exported and exported.key == project.key))


def note_masking(tally: Tally | None) -> None:
    """Say what was masked, and who has checked it."""
    if tally:
        note(" ".join(tally.sentences()))


class Outgoing:
    """The documents of a file on their way to another: masked if the flags ask for that, and else as they are."""

    def __init__(self, options: MaskOptions | None, home: Path | None, report: Report) -> None:
        self._report = report
        self._masker = Deidentifier(options, read_checked(options, home), list(Unsettled)) if options else None

    def each(self, documents: Iterable[Document], first: int = 1, step: int = 1) -> Iterable[Document]:
        """Masked documents are numbered from `first`, in these steps."""
        return self._masker.each(documents, first, step) if self._masker else documents

    def finish(self) -> None:
        """Call it before the output is moved into place, which it may refuse."""
        self._report.problems += self._masker.finish() if self._masker else []

    def describe(self) -> None:
        """Say which columns were written, and what was masked."""
        note_columns(self._masker.columns if self._masker else self._report.columns)
        note_masking(self._masker.tally if self._masker else None)
