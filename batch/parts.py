"""The Parquet files of a stored sweep.

Each part lists its runs in its own footer, so that one rename stores both the rows and the fact that they
are done. No crash can leave the two in disagreement.
"""

import base64
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .labels import text

LEDGER = b"operantlab.runs"


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all."""
    draft = path.with_name(f".{path.name}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_part(path: Path, table: pa.Table, ledger: np.ndarray | None = None) -> None:
    """Store a table. The ledger has a row for each run: condition key, repetition and count of rows."""
    with replacing(path) as file, pq.ParquetWriter(file, table.schema, compression="zstd") as writer:
        writer.write_table(table)
        if ledger is not None:
            packed = zlib.compress(ledger.astype("<i8").T.tobytes(), 1)
            writer.add_key_value_metadata({LEDGER: base64.b64encode(packed)})


def read_ledger(path: Path) -> np.ndarray:
    """The condition keys, repetitions and counts of rows of a part's runs, as three rows."""
    try:
        packed = base64.b64decode(pq.read_metadata(path).metadata[LEDGER])
        return np.frombuffer(zlib.decompress(packed), "<i8").reshape(3, -1)
    except (ValueError, TypeError, KeyError, zlib.error) as error:
        raise ValueError(f"{path} is damaged. Delete it, and the sweep will repeat its runs.") from error


def to_arrow(table: pd.DataFrame) -> pa.Table:
    """The table in Parquet's types. What Parquet has no type for is stored as text."""
    return pa.table({str(name): _column(values) for name, values in table.items()})


def widen(known: pa.Schema, new: pa.Schema) -> pa.Schema:
    """A schema that holds the values of both: all columns, each in the wider type or else as text."""
    fields = {field.name: field for field in known}
    for field in new:
        old = fields.get(field.name, field)
        try:
            both = [pa.schema([old]), pa.schema([field])]
            fields[field.name] = pa.unify_schemas(both, promote_options="permissive").field(0)
        except pa.ArrowException as error:
            if pa.types.is_nested(old.type) or pa.types.is_nested(field.type):
                raise TypeError(
                    f"{field.name} is {old.type} in some runs and {field.type} in others. Report one kind."
                ) from error
            fields[field.name] = field.with_type(pa.large_string())
    return pa.schema(fields.values())


def _column(values: pd.Series) -> pa.Array:
    if values.isna().all() and values.dtype == object:
        return pa.nulls(len(values))
    try:
        column = pa.array(values, from_pandas=True)
        if pa.types.is_dictionary(column.type):
            return column.cast(column.type.value_type)
        if not pa.types.is_struct(column.type):
            return column
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    return pa.array(values.map(text, na_action="ignore"), pa.large_string(), from_pandas=True)
