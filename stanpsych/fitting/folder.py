"""A fit on disk."""

import json
from pathlib import Path

import pandas as pd
import xarray as xr
from pydantic import ValidationError

from stanpsych.atomic import check_writable, replacing_folder
from stanpsych.errors import InputError
from stanpsych.fitting.record import FORMAT_VERSION, Record
from stanpsych.fitting.saved_design import DESIGN
from stanpsych.tables.csv_text import read_csv_back, write_csv
from stanpsych.tables.decoding import decoded

RECORD, CHECKS, REPORT = "run.json", "checks.csv", "report.html"
_TEXT_FILES = ("source/*", DESIGN, "model.stan", "data.json", "inits_*.json", CHECKS, REPORT)


def check_destination(path: Path, *, overwrite: bool) -> None:
    """Called before sampling too, so that nobody waits for a fit that cannot be saved."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, and a fit needs a folder. Choose another name.")
    if path.is_dir() and any(path.iterdir()):
        if not _holds_a_fit(path):
            raise InputError(f"{path} holds files that are not a fit. Choose a new or empty folder.")
        if not overwrite:
            raise InputError(f"{path} already holds a fit. Choose another folder, or replace it with --overwrite.")
    check_writable(path)


def _holds_a_fit(path: Path) -> bool:
    return (path / RECORD).is_file() and (path / "posterior.nc").is_file()


def write(
    path: Path,
    record: Record,
    tree: xr.DataTree,
    tables: dict[str, pd.DataFrame],
    files: dict[str, str],
    *,
    overwrite: bool,
) -> Path:
    check_destination(path, overwrite=overwrite)
    text_columns = {
        name: [str(column) for column in table if not pd.api.types.is_numeric_dtype(table[column])]
        for name, table in tables.items()
    }
    with replacing_folder(path, ours=_written_by_us(path) if overwrite else None) as staging:
        for name, table in tables.items():
            write_csv(table, staging / f"{name}.csv")
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text, "utf-8")
        # HDF5 can crash on a full disk, where a plain write raises an error.
        (staging / "posterior.nc").write_bytes(tree.to_netcdf(engine="h5netcdf"))
        (staging / RECORD).write_text(
            record.model_copy(update={"text_columns": text_columns}).model_dump_json(indent=2), "utf-8"
        )
    return path


def _written_by_us(path: Path) -> set[str]:
    """What overwriting may remove. Anything else that the user keeps in the folder stays."""
    if not _holds_a_fit(path):
        return set()
    try:
        tables = {f"{name}.csv" for name in json.loads((path / RECORD).read_text("utf-8"))["text_columns"]}
    except (ValueError, KeyError):
        tables = set()
    texts = {found.relative_to(path).parts[0] for pattern in _TEXT_FILES for found in path.glob(pattern)}
    return {RECORD, "posterior.nc", *tables, *texts}


def read_record(path: Path) -> Record:
    if not _holds_a_fit(path):
        raise InputError(f"{path} is not a saved fit: it needs {RECORD} and posterior.nc.")
    try:
        saved = json.loads((path / RECORD).read_text("utf-8"))
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} was saved in format {saved['format_version']} by a newer stanpsych; this one reads up to "
                f"format {FORMAT_VERSION}. Upgrade stanpsych."
            )
        return Record.model_validate(saved)
    except (json.JSONDecodeError, KeyError, ValidationError) as error:
        raise InputError(f"{path / RECORD} is damaged: {error}") from None


def _text_of(file: Path) -> str:
    return decoded(file.read_bytes(), str(file))[0].replace("\r\n", "\n")


def read(path: Path) -> tuple[Record, xr.DataTree, dict[str, pd.DataFrame], dict[str, str]]:
    record = read_record(path)
    try:
        tables = {name: read_csv_back(path / f"{name}.csv", text) for name, text in record.text_columns.items()}
        tree = xr.load_datatree(path / "posterior.nc", engine="h5netcdf")
    except OSError as error:
        raise InputError(f"The fit in {path} is damaged: {error}") from None
    found = sorted(file for pattern in _TEXT_FILES for file in path.glob(pattern))
    return (
        record,
        tree,
        tables,
        # A spreadsheet may have saved checks.csv again in its own encoding.
        {file.relative_to(path).as_posix(): _text_of(file) for file in found},
    )
