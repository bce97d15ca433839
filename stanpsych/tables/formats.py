"""Tell a file's format from its first bytes, and read its table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from stanpsych.errors import InputError
from stanpsych.options import ReadOptions
from stanpsych.tables.decoding import WINDOWS, decoded
from stanpsych.tables.delimited import read_delimited
from stanpsych.tables.eprime import is_eprime_log, read_eprime_log
from stanpsych.tables.json_files import is_json, read_json
from stanpsych.tables.layout import Grid
from stanpsych.tables.matlab import read_matlab
from stanpsych.tables.names import Wanted
from stanpsych.tables.typed_files import read_parquet, read_r, read_spss, read_stata, read_workbook
from stanpsych.tables.unpacking import unpacked

_READERS = (
    ((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), read_workbook),
    ((b"$FL2", b"$FL3"), read_spss),
    ((b"X\n\0\0\0", b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"A\n2\n", b"A\n3\n"), read_r),
    ((b"PAR1",), read_parquet),
    ((b"<stata_dta>", *(bytes([version, order, 1, 0]) for version in range(110, 116) for order in (1, 2))), read_stata),
    ((b"MATLAB ",), read_matlab),
)
_EXPORTS = {
    ".edat .edat2 .edat3 .emrg .emrg2 .emrg3": "an E-Prime data file. Give the .txt log beside it, or export it from "
    "E-DataAid as tab-separated text",
    ".psydat": "PsychoPy's own copy of the data. Give the .csv file beside it",
    ".pkl .pickle": "a Python pickle, which can run code when it is opened. Write it with pandas' to_csv()",
    ".npy .npz": "a NumPy array. Write it with pandas' to_csv(), with names for its columns",
    ".feather .arrow": "an Arrow file. Write it as Parquet or CSV",
    ".h5 .hdf5 .hdf .nc": "an HDF5 file. Write its table as CSV",
    ".sas7bdat .xpt": "a SAS file. Export it with PROC EXPORT, as CSV",
    ".jasp": "a JASP file. In JASP, export the data as CSV",
    ".omv": "a jamovi file. In jamovi, export the data as CSV",
    ".numbers": "a Numbers document. In Numbers, export it as CSV",
    ".db .sqlite .sqlite3": "a database. Export its table of trials as CSV",
    ".pdf .doc .docx .html .htm .xml": "a document. Copy its table into a spreadsheet, and save that",
    ".7z .rar .tar .tgz .zst": "an archive. Unpack it, and give the files or the folder",
}


def read_grid(content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    for suffixes, advice in _EXPORTS.items():
        if PurePath(name.lower().removesuffix(".gz")).suffix in suffixes.split():
            raise InputError(f"{name} is {advice}.")
    content = unpacked(content, name)
    for starts, reader in _READERS:
        if content.startswith(starts):
            return reader(content, name, wanted, options)
    text, encoding = decoded(content, name, options.encoding)
    if is_json(text):
        grid = read_json(text, name, wanted, options)
    else:
        grid = read_eprime_log(text, name) if is_eprime_log(text) else read_delimited(text, name, wanted, options)
    guessed = encoding == WINDOWS and not options.encoding
    return replace(grid, notes=["Text is read as Windows-1252 (see --encoding)."] * guessed + grid.notes)
