"""Where the table is in a file: the header is the row under which the wanted columns appear."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stanpsych.options import ReadOptions
from stanpsych.tables.columns import Integers, TextOrNumbers
from stanpsych.tables.names import Wanted, candidates
from stanpsych.tables.numerals import readings
from stanpsych.tables.programs import usual_columns

HEADER_ROWS = 60
ROW_NAMES = "row_name"


@dataclass(frozen=True, kw_only=True)
class Grid:
    """A file's table, before its columns are recognised."""

    headers: list[str]
    columns: list[TextOrNumbers]
    rows: Integers
    """The number that a spreadsheet shows beside each row."""
    separator: str = ""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True, order=True)
class HeaderRow:
    """Better ones sort higher."""

    required: int
    regular: bool
    """Whether it is about as wide as the rows below it."""
    optional: int
    complete: bool
    """Whether it has a name for every field below it."""
    width: int
    """Counted only if no name is known: a wider split is then the better sign of the separator."""
    earliness: int

    @property
    def position(self) -> int:
        return -self.earliness


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[Wanted], chosen: Mapping[str, str]) -> HeaderRow | None:
    widths = [max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0) for row in rows]
    best = None
    for position, row in enumerate(rows[:HEADER_ROWS]):
        if not widths[position]:
            continue
        below = sorted(width for width in widths[position + 1 : position + 12] if width)
        names = [cell.strip() for cell in row if cell.strip()]
        found = candidates(wanted, names, {**usual_columns(names, wanted), **chosen})
        hits = [column.required for column in wanted if found[column.name]]
        regular = bool(below) and widths[position] + 1 >= below[len(below) // 2] > widths[position] // 2
        if best and not hits and (best.required or best.optional or best.regular):
            continue
        header = HeaderRow(
            required=sum(hits),
            optional=len(hits) - sum(hits),
            complete=bool(hits and below) and widths[position] >= below[len(below) // 2],
            regular=regular and (bool(hits) or widths[position] > 1),
            width=0 if hits or not regular else widths[position],
            earliness=-position,
        )
        best = header if best is None else max(best, header)
        if header.required >= sum(column.required for column in wanted) > 0 and regular and len(hits) > 1:
            break
    return best


def given_names(options: ReadOptions) -> list[str]:
    return [name.strip() for names in options.names for name in names.split(",")]


def mostly_numbers(headers: Sequence[str]) -> bool:
    return sum(any(value == value for value in readings(header)) for header in headers) > len(headers) / 2
