"""Rows that are part of a sheet and not of its data."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.tables.cells import Cells, Origin
from stanpsych.tables.columns import Mask, matching
from stanpsych.tables.numerals import spell

_UNIT = re.compile(r"[(\[]?(|-|%|[$€£]|m?s|m?sec|seconds|points|deg|px)[)\]]?")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def without_furniture(cells: Cells) -> Cells:
    """Remove empty rows, copies of the header, and rows of units and totals."""
    source = cells.sources[0]
    if not len(cells) or len(cells.columns) == len(source.from_its_name):
        raise InputError(f"{source.name} has no rows under its header.")
    own = {name: column for name, column in cells.columns.items() if name not in source.from_its_name}
    empty, repeated = np.ones(len(cells), dtype=bool), np.ones(len(cells), dtype=bool)
    for name, column in own.items():
        if empty.any():
            empty &= cells.blank(name)
        if name in source.headers and repeated.any():
            spellings = {source.headers[name], "\ufeff" + source.headers[name]}
            repeated &= isinstance(column, pd.Categorical) and matching(column, spellings.__contains__)
    repeated &= bool(source.headers.keys() & own.keys())
    if (empty | repeated).all():
        raise InputError(f"{source.name} has no rows under its header.")
    last = len(cells) - 1 - int(empty[::-1].argmin())
    # In a file of nothing but responses, a timeout is an empty row. A blank line after every row is not.
    if (
        own.keys() <= source.headers.keys() - {"participant", "trial", "item", "option"}
        and empty[:last].sum() < 0.4 * last
    ):
        empty[int(empty.argmin()) : last] = False
    totals = np.zeros(len(cells), dtype=bool)
    for column in cells.columns.values():
        if isinstance(column, pd.Categorical) and _SUMMARY.fullmatch(str(column[last])) and last > 1:
            # The word must stand alone, among numbers or beside gaps, or it could be a condition's name.
            alone = np.count_nonzero(column.codes == column.codes[last]) == 1
            among_numbers = matching(column, str.isdigit).sum() > last / 2
            gaps = any(cells.blank(name)[last] and not cells.blank(name)[0] for name in cells.columns)
            totals[last] |= alone and (among_numbers or gaps or column is cells.columns.get("participant"))
    first = next(iter(own.values()))
    totals[last] |= isinstance(first, pd.Categorical) and first[last] == "END OF FILE"  # Gorilla's
    units = np.zeros(len(cells), dtype=bool)
    tops = [column[0] if isinstance(column, pd.Categorical) else spell(column[0]) for column in own.values()]
    units[0] = last > 0 and sum(map(bool, tops)) > 1 and all(_UNIT.fullmatch(str(top)) for top in tops)
    counts = {
        "empty rows": np.count_nonzero(empty[:last]),
        "copies of the header": np.count_nonzero(repeated),
        "a row of units": np.count_nonzero(units),
        "a row of totals": np.count_nonzero(totals),
    }
    left_out = {reason: int(count) for reason, count in counts.items() if count}
    return replace(_take(cells, ~(empty | repeated | units | totals)), left_out=left_out)


def _take(cells: Cells, rows: Mask) -> Cells:
    if rows.all():
        return cells
    origin = Origin(source=cells.origin.source[rows], row=cells.origin.row[rows])
    return replace(cells, columns={name: column[rows] for name, column in cells.columns.items()}, origin=origin)
