"""A patent as documents: one for each procedure, or one for the whole."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from arcloop.document import Document
from arcloop.formats.documents.blocks import Block, BlockKind, text_of
from arcloop.formats.patents.procedures import Procedure, procedures_in
from arcloop.formats.sources.source import Source
from arcloop.problems.documents import Markup

_N_LISTED = 20  # patents without a procedure, of a bulk file


@dataclass(frozen=True)
class Patent:
    """`number` is like US8927118B2, or empty if the file does not give it."""

    number: str
    blocks: list[Block]
    language: str = ""  # as the file declares it


@dataclass
class _Tally:
    """What has become of one file's patents."""

    n_procedures: int = 0
    n_with_procedures: int = 0
    n_foreign: int = 0
    without_procedures: list[str] = field(default_factory=list)  # their numbers
    left_out: Counter[BlockKind] = field(default_factory=Counter)

    def add(self, number: str, blocks: list[Block], procedures: list[Procedure]) -> None:
        self.n_procedures += len(procedures)
        if procedures:
            self.n_with_procedures += 1
        else:
            self.without_procedures.append(number)
        headings = {line for procedure in procedures for line in procedure.heading}
        self.left_out.update(block.kind for block in blocks if block.text not in headings)
        self.left_out[BlockKind.PARAGRAPH] -= sum(len(procedure.paragraphs) for procedure in procedures)

    def notes(self) -> Iterator[str]:
        if self.n_procedures:
            yield f"{self.n_procedures} procedure(s) in {self.n_with_procedures} patent(s)."
        if self.n_foreign:
            yield f"{self.n_foreign} patent(s) are not in English, and are kept whole."
        if numbers := self.without_procedures:
            more = f" and {len(numbers) - _N_LISTED} more" if len(numbers) > _N_LISTED else ""
            yield f"no procedure was found in {len(numbers)} patent(s): {', '.join(numbers[:_N_LISTED])}{more}."
        if counts := self.left_out:
            yield (
                f"left out are {counts[BlockKind.PARAGRAPH]} other paragraph(s), {counts[BlockKind.CLAIM]} claim(s) "
                f"and {counts[BlockKind.TABLE]} table(s). --whole keeps everything."
            )


def patent_documents(patents: Iterable[Patent], source: Source) -> Iterator[Document]:
    """The documents of one file's patents. A note counts what is left out, and names the patents that gave none."""
    folder, _, file_name = source.file.stem.rpartition("/")
    tally = _Tally()
    for patent in patents:
        number = patent.number or file_name
        name = f"{folder}/{number}" if folder else number
        is_foreign = patent.language[:2].lower() not in ("", "en")  # procedures are known by their English wording
        tally.n_foreign += is_foreign and not source.options.whole
        if not source.options.whole and not is_foreign:
            procedures = procedures_in(patent.blocks)
            tally.add(number, patent.blocks, procedures)
            for ordinal, procedure in enumerate(procedures, 1):
                yield _document(f"{name}-{ordinal:03}", number, procedure, source)
        elif patent.blocks:
            yield source.document(text_of(patent.blocks), name, {"patent": number})
        else:
            source.warn(Markup.EMPTY_PATENT.at(number=number).skipping())
    for note in tally.notes():
        source.note(note)


def _document(name: str, number: str, procedure: Procedure, source: Source) -> Document:
    metadata = {
        "patent": number,
        "example": procedure.example,
        "heading": " ".join(procedure.heading),
        "paragraphs": ", ".join(dict.fromkeys(block.number for block in procedure.paragraphs if block.number)),
    }
    text = "\n".join([*procedure.heading, text_of(procedure.paragraphs)])
    return source.document(text, name, metadata)
