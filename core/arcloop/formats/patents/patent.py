"""A patent as documents: one for each procedure, or one for the whole."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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


def patent_documents(patents: Iterable[Patent], source: Source) -> Iterator[Document]:
    """The documents of one file's patents. A note counts what is left out, and names the patents that gave none."""
    folder, _, file_name = source.file.stem.rpartition("/")
    left_out: Counter[BlockKind] = Counter()
    barren: list[str] = []
    n_patents = n_procedures = n_barren = n_foreign = 0
    for patent in patents:
        number = patent.number or file_name
        name = f"{folder}/{number}" if folder else number
        n_patents += 1
        is_foreign = patent.language[:2].lower() not in ("", "en")  # procedures are known by their English wording
        n_foreign += is_foreign and not source.options.whole
        if source.options.whole or is_foreign:
            if patent.blocks:
                yield source.document(text_of(patent.blocks), name, {"patent": number})
            else:
                source.warn(Markup.EMPTY_PATENT.at(number=number).skipping())
            continue
        procedures = procedures_in(patent.blocks)
        for ordinal, procedure in enumerate(procedures, 1):
            yield _document(f"{name}-{ordinal:03}", number, procedure, source)
        n_procedures += len(procedures)
        headings = {line for procedure in procedures for line in procedure.heading}
        left_out.update(block.kind for block in patent.blocks if block.text not in headings)
        left_out[BlockKind.PARAGRAPH] -= sum(len(procedure.paragraphs) for procedure in procedures)
        if not procedures:
            n_barren += 1
            barren += [number][: _N_LISTED - len(barren)]
    if n_procedures:
        source.note(f"{n_procedures} procedure(s) in {n_patents - n_barren - n_foreign} patent(s).")
    if n_foreign:
        source.note(f"{n_foreign} patent(s) are not in English, and are kept whole.")
    if n_barren:
        more = f" and {n_barren - len(barren)} more" if n_barren > len(barren) else ""
        source.note(f"no procedure was found in {n_barren} patent(s): {', '.join(barren)}{more}.")
    if left_out:
        source.note(
            f"left out are {left_out[BlockKind.PARAGRAPH]} other paragraph(s), {left_out[BlockKind.CLAIM]} claim(s) "
            f"and {left_out[BlockKind.TABLE]} table(s). --whole keeps everything."
        )


def _document(name: str, number: str, procedure: Procedure, source: Source) -> Document:
    metadata = {
        "patent": number,
        "example": procedure.example,
        "heading": " ".join(procedure.heading),
        "paragraphs": ", ".join(dict.fromkeys(block.number for block in procedure.paragraphs if block.number)),
    }
    text = "\n".join([*procedure.heading, text_of(procedure.paragraphs)])
    return source.document(text, name, metadata)
