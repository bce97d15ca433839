"""Results, on standard output."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def print_table(table: "pd.DataFrame") -> None:
    """Aligned, with every row and column, to three significant digits."""

    def number(value: float) -> str:
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:#.3g}"

    formats = {"r_hat": "{:.3f}".format, "ess_bulk": "{:.0f}".format, "ess_tail": "{:.0f}".format}
    print(table.to_string(index=False, float_format=number, formatters=formats, na_rep=""))
