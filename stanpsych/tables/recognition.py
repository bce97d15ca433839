"""Which of a file's columns are the wanted ones."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stanpsych.errors import InputError
from stanpsych.options import ReadOptions
from stanpsych.tables.cells import Cells, Origin, Source
from stanpsych.tables.labels import Floats, Labels, as_labels, listed
from stanpsych.tables.layout import Grid, mostly_numbers
from stanpsych.tables.names import Wanted, candidates, nearest


def recognise(grid: Grid, source: Source, wanted: Sequence[Wanted], options: ReadOptions) -> Cells:
    columns: dict[str, Labels | Floats] = {}
    for position, (header, column) in enumerate(zip(grid.headers, grid.columns, strict=True), start=1):
        if header or as_labels(column).where(bool).any():
            # The brackets keep a repeated header as plausible as its twin.
            columns[f"{header} ({position})" if header in columns else header or f"column_{position}"] = column
    found = candidates(wanted, list(columns), options.column)
    headers = {}
    for sought in wanted:
        if match := _choose(sought, found[sought.name], columns, source, options):
            headers[sought.name] = match
    named = {name: columns[header] for name, header in headers.items()}
    names = {column.name for column in wanted}
    for header, values in columns.items():
        if header not in headers.values():
            named[unused_name(header, [*columns, *named]) if header in names else header] = values
    return Cells(
        columns=named,
        sources=[replace(source, headers=headers)],
        origin=Origin(source=np.zeros(len(grid.rows), dtype=np.int32), row=grid.rows),
        decimal=options.decimal,
        notes=grid.notes,
    )


def unused_name(header: str, taken: Sequence[str]) -> str:
    """A name for a column that would otherwise pass for a wanted one."""
    name = f"{header}_unused"
    return unused_name(name, taken) if name in taken else name


def _choose(
    column: Wanted,
    found: list[str],
    columns: dict[str, Labels | Floats],
    source: Source,
    options: ReadOptions,
) -> str | None:
    name = column.name
    if len(found) > 1:
        first, *others = (as_labels(columns[header]).to_array() for header in found)
        if not all(first.equals(other) for other in others):
            raise InputError(
                f"{source.name}: the columns {listed(found)} could each be '{name}'. "
                f"Say which with --column {name}=NAME."
            )
    if found:
        return found[0]
    if chosen := options.column.get(name):
        raise InputError(
            f"{source.name} has no column '{chosen}' to use as '{name}'. {nearest([chosen], list(columns))}"
        )
    if column.required:
        raise missing_column(column, source.name, list(columns))
    return None


def missing_column(column: Wanted, file: str, headers: list[str]) -> InputError:
    advice = f"Name it with --column {column.name}=NAME."
    if mostly_numbers(headers):
        advice = "The file seems to have no header: add a first row of column names."
    elif sum(bool(re.search(r"[0-9]$", header)) for header in headers) > max(9, len(headers) / 2):
        advice += " If a column is a trial of a gambling task, give the files of --wins and --losses."
    return InputError(
        f"{file} has no column '{column.name}'. {nearest([column.name, *column.aliases], headers)} {advice}"
    )
