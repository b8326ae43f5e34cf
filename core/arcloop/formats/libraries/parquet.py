"""Parquet with a row for each document, as Hugging Face's `datasets` loads and saves it."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from arcloop.document import Document
from arcloop.formats.jsonl import whole_record
from arcloop.formats.libraries.extras import library
from arcloop.formats.options import WriteOptions
from arcloop.formats.records.reader import read_records
from arcloop.formats.sources import limits
from arcloop.formats.sources.source import Source
from arcloop.problems.records import Record

_N_WRITTEN, _N_READ = 500, 16  # rows at a time


def _schema(arrow: Any) -> Any:
    """The same for every file, so that `datasets` takes several as splits. It has no type for a mapping."""
    text, number, score = arrow.string(), arrow.int64(), arrow.float64()

    def listed(**fields: Any) -> Any:
        return arrow.list_(arrow.struct(fields))

    mentions = listed(
        start=number,
        end=number,
        label=text,
        text=text,
        fragments=listed(start=number, end=number),
        code=text,
        score=score,
        attributes=listed(name=text, value=text, score=score),
    )
    relations = listed(label=text, source=number, target=number, score=score)
    columns = {"name": text, "text": text, "mentions": mentions, "relations": relations, "metadata": text, "brat": text}
    return arrow.schema(columns)


def _row(document: Document) -> dict[str, Any]:
    """`mentions` is null if the document is unlabelled, and `metadata` is JSON."""
    record = whole_record(document)
    for mention, item in zip(document.mentions, record.get("mentions", ()), strict=False):
        item |= {"start": mention.start, "end": mention.end, "fragments": [f._asdict() for f in mention.fragments]}
        values, scores = mention.attributes, mention.attribute_scores
        item["attributes"] = [{"name": n, "value": values.get(n), "score": scores.get(n)} for n in {**values, **scores}]
    return record | {"metadata": json.dumps(record.get("metadata", {}))}


def _record(row: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `_row`."""
    for item in row["mentions"] or ():
        attributes = item["attributes"]
        item["fragments"] = [[fragment["start"], fragment["end"]] for fragment in item["fragments"]]
        item["attributes"] = {own["name"]: own["value"] for own in attributes if own["value"] is not None}
        item["attribute_scores"] = {own["name"]: own["score"] for own in attributes if own["score"] is not None}
    return row | {"metadata": json.loads(row["metadata"])}


def write_parquet(documents: Iterable[Document], path: Path, options: WriteOptions) -> None:
    """It holds all that JSON Lines does."""
    arrow, parquet = library("pyarrow"), library("pyarrow.parquet")
    rows, schema = map(_row, documents), _schema(arrow)
    with parquet.ParquetWriter(path, schema) as writer:
        while batch := list(islice(rows, _N_WRITTEN)):
            writer.write_table(arrow.Table.from_pylist(batch, schema))


def read_parquet(source: Source) -> Iterator[Document]:
    """Another file's rows are read like JSON records, with `datasets`' names for its numbered labels."""
    with _opened(source) as file:
        yield from read_records(lambda own: enumerate(_rows(file, own), 1), source)


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    """Parquet is read from its end, so the file is copied out of any archive."""
    arrow, parquet = library("pyarrow"), library("pyarrow.parquet")
    with tempfile.TemporaryFile() as copy:
        copy.writelines(source.quiet().chunks())
        try:
            yield parquet.ParquetFile(copy)
        except (arrow.ArrowException, ValueError) as error:
            raise Record.DAMAGED.error(format="Parquet") from error


def _rows(file: Any, source: Source) -> Iterator[dict[str, Any]]:
    about = file.schema_arrow.metadata or {}
    features: Any = {}
    with suppress(KeyError, ValueError, TypeError):
        features = json.loads(about[b"huggingface"])["info"]["features"]
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        limits.require_size(group.total_byte_size, limits.MAX_ARCHIVE, source.file.packed_size)
        limits.require_sparse(
            max(group.column(n).num_values for n in range(group.num_columns)), source.file.packed_size
        )
    n_bytes = n_rows = 0
    for batch in file.iter_batches(_N_READ, use_threads=False):
        n_bytes, n_rows = n_bytes + batch.nbytes, n_rows + len(batch)  # a text that is stored once may fill every row
        limits.require_size(n_bytes, limits.MAX_ARCHIVE, source.file.packed_size)
        source.progress(n_rows / file.metadata.num_rows)
        for row in batch.to_pylist():
            plain = _as_json(row, features)
            with suppress(KeyError, TypeError, ValueError):  # the columns are called like ours, but are not
                plain = _record(plain) if {"mentions", "brat", "metadata"} <= set(plain) else plain
            yield plain


def _as_json(value: Any, feature: Any) -> Any:
    feature = feature[0] if isinstance(feature, list) and feature else feature if isinstance(feature, dict) else {}
    if isinstance(value, list | tuple):
        return [_as_json(item, feature.get("feature", feature)) for item in value]
    if isinstance(value, dict):
        inner = feature.get("feature", feature) if "_type" in feature else feature
        return {key: _as_json(item, inner.get(key)) for key, item in value.items()}
    if type(value) is int and feature.get("_type") == "ClassLabel" and 0 <= value < len(feature.get("names", ())):
        return feature["names"][value]
    if isinstance(value, float):
        return value if abs(value) < float("inf") else None
    return value if isinstance(value, str | int | None) else None if isinstance(value, bytes) else str(value)
