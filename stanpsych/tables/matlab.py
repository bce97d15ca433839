"""MATLAB files that hold plain tables: vectors of one length, a struct of them, or an array of structs."""

import io
import math
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.options import ReadOptions
from stanpsych.tables import limits
from stanpsych.tables.layout import Grid, given_names
from stanpsych.tables.names import Wanted
from stanpsych.tables.typed_files import read_one_of, reading_as

_EXPORT = "In MATLAB, make a table with a row for each trial, and save it with writetable(trials, 'trials.csv')."
_HEADER_BYTES, _COMPRESSED = 128, 15


def read_matlab(content: bytes, name: str, wanted: Sequence[Wanted], options: ReadOptions) -> Grid:
    from scipy.io import loadmat, whosmat

    if content.startswith(b"MATLAB 7.3"):
        raise InputError(f"{name} is a MATLAB file of version 7.3, which cannot be read. {_EXPORT}")
    with reading_as("a MATLAB file", name):
        _check_unpacked_size(content, name)
        for _, shape, _ in whosmat(io.BytesIO(content)):
            limits.refuse_above(limits.MAX_LOADED_CELLS, math.prod(shape), "cells", name)
        loaded = loadmat(io.BytesIO(content), simplify_cells=True)
    variables = {key: value for key, value in loaded.items() if not key.startswith("__")}
    found = {"variables": _table(variables, options)} | {key: _table(one, options) for key, one in variables.items()}
    tables = {title: table for title, table in found.items() if table is not None}
    if not tables:
        matrices = " For a matrix, give --names, with as many names as it has columns." * any(
            np.ndim(one) == 2 for one in variables.values() if isinstance(one, np.ndarray)
        )
        raise InputError(f"{name} is a MATLAB file that holds no plain table.{matrices} {_EXPORT}")
    return read_one_of(tables, name, wanted, options)


def _table(value: Any, options: ReadOptions) -> pd.DataFrame | None:
    if isinstance(value, list) and value and all(isinstance(one, dict) for one in value):
        # An empty matrix is a missing value.
        rows = [{key: cell for key, cell in one.items() if not _is_array(cell) or len(cell)} for one in value]
        return None if any(map(_is_array, (cell for row in rows for cell in row.values()))) else pd.DataFrame(rows)
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.shape[1] == len(names := given_names(options)):
        return pd.DataFrame(value, columns=names)
    if not isinstance(value, dict):
        return None
    vectors = {
        key: one for key, one in value.items() if isinstance(one, np.ndarray) and one.ndim == 1 and _is_flat(one)
    }
    longest = max(map(len, vectors.values()), default=0)
    columns = {key: one for key, one in vectors.items() if len(one) == longest}
    constants = {key: one for key, one in value.items() if not _is_array(one)}
    return pd.DataFrame(columns | constants) if longest > 1 else None


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray | list | dict)


def _is_flat(vector: np.ndarray) -> bool:
    return not vector.dtype.names and (vector.dtype != object or not any(_is_array(one) and len(one) for one in vector))


def _check_unpacked_size(content: bytes, name: str) -> None:
    tag = struct.Struct("<II" if content[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">II")
    position, total = _HEADER_BYTES, 0
    while position + tag.size <= len(content):
        kind, length = tag.unpack_from(content, position)
        element = content[position + tag.size : (position := position + tag.size + length)]
        room = limits.MAX_UNPACKED_BYTES + 1 - total
        total += len(zlib.decompressobj().decompress(element, room)) if kind == _COMPRESSED else length
        limits.refuse_unpacked(total, name)
