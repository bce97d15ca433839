"""How much data is too much. Each limit is far above real use, and is checked before the work it guards."""

from stanpsych.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_RECORD_CHARACTERS = 200_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_LOADED_CELLS = 20_000_000


def refuse_above(limit: int, count: int, what: str, where: str) -> None:
    if count > limit:
        raise InputError(
            f"{where}: {count:,} {what} are more than the limit of {limit:,}. "
            "Keep only the rows and columns that the model needs."
        )


def refuse_unpacked(count: int, where: str) -> None:
    """Unpacking stops just past the limit, so the whole size is not known."""
    if count > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{where}: its unpacked bytes are more than the limit of {MAX_UNPACKED_BYTES:,}. "
            "Keep only the rows and columns that the model needs."
        )


def check_shape(rows: int, columns: int, where: str) -> None:
    refuse_above(MAX_ROWS, rows, "rows", where)
    refuse_above(MAX_COLUMNS, columns, "columns", where)
    refuse_above(MAX_CELLS, rows * columns, "cells", where)
