"""The saved form of a result: a CSV file for each table, and `result.json`."""

import hashlib
import io
import json
import os
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from bedside.errors import InputError
from bedside.result.tables import COLUMNS, TEXT, Columns, Tables
from bedside.study import Keys, Study
from bedside.text import arrow_file

FORMAT_VERSION = 1
T = TypeVar("T", bound=Tables)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8, with numbers at full precision and labels exactly as they are."""
    file = io.BytesIO()
    file.write(",".join(table.columns).encode() + b"\n")
    csv.write_csv(
        pa.Table.from_pandas(table, preserve_index=False), file, csv.WriteOptions(include_header=False)
    )
    return file.getvalue()


def description(study: Keys, version: str, data_sha256: str) -> bytes:
    """`result.json`. Files are named without their folders, which can tell of a person or a place."""
    keys = study.model_dump(mode="json")
    for key in study.PATHS:
        paths = getattr(study, key)
        keys[key] = [path.name for path in paths] if isinstance(paths, tuple) else paths and paths.name
    about = {"format_version": FORMAT_VERSION, "version": version, "data_sha256": data_sha256, "study": keys}
    return json.dumps(about, indent=2, ensure_ascii=False).encode() + b"\n"


def files_of(result: Tables) -> dict[str, bytes]:
    files = {f"{name}.csv": csv_bytes(getattr(result, name)) for name in COLUMNS}
    return files | {"result.json": description(result.study, result.version, result.data_sha256)}


def fingerprint(files: dict[str, bytes]) -> str:
    """The same for two results only if their saved files are."""
    return hashlib.sha256(b"".join(files.values())).hexdigest()


def holds_another(folder: Path, result: Tables) -> bool:
    """Is a result with other estimates saved there?"""
    if not os.path.exists(folder / "result.json"):  # noqa: PTH110 (pathlib raises at a locked folder)
        return False
    return not read(folder, Tables).estimates.equals(result.estimates)


def read_csv(path: Path, layout: Columns) -> pd.DataFrame:
    """A table that `csv_bytes` wrote. Only an empty cell is missing: `None` and `NA` are labels."""
    types = {"text": pa.string(), "number": pa.float64(), "flag": pa.bool_()}
    options = csv.ConvertOptions(
        column_types={name: types[kind] for name, kind in layout.items()},
        include_columns=list(layout),
        null_values=[""],
        strings_can_be_null=True,
    )
    lines = csv.ParseOptions(newlines_in_values=True)
    table = csv.read_csv(arrow_file(path.read_bytes()), parse_options=lines, convert_options=options)
    return pd.DataFrame(table.to_pandas(types_mapper={pa.string(): TEXT}.get))


def read(folder: Path, kind: type[T]) -> T:
    path = folder / "result.json"
    try:
        about = json.loads(path.read_bytes())
        if about["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} was saved by bedside {about['version']}, in a newer format. Upgrade bedside."
            )
        fields: dict[str, Any] = {"study": Study.of(about["study"])} | {
            key: about[key] for key in ("version", "data_sha256")
        }
        for name, layout in COLUMNS.items():
            path = folder / f"{name}.csv"
            fields[name] = read_csv(path, layout)
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Name the whole folder that `bedside validate` wrote."
        ) from None
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is not as bedside saved it ({error}). Restore it, or run the study again."
        ) from None
    return kind(**fields)
