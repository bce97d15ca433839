"""Which bins each item has, and which bin a number falls in."""

import numpy as np
import pandas as pd

from stanpsych.tables.columns import as_text
from stanpsych.tables.numerals import spell
from stanpsych.tables.words import listed
from stanpsych.tasks.beliefs.sheet import Sheet
from stanpsych.tasks.beliefs.study import in_natural_order

_KEY = ["item", "bin"]


def read_bins(sheet: Sheet) -> pd.DataFrame:
    """With `label`, the amount that stands for the bin as `value`, and edges, which are NaN if unknown."""
    cells = sheet.cells
    sheet.require("bin")
    table = sheet.table("bin")
    sheet.refuse("bin", table.duplicated(_KEY, keep=False), "an item has bin {} more than once.")
    for name in ("lower", "upper", "value"):
        table[name] = cells.numbers(name, allow_missing=True) if name in cells else np.nan
    table["label"] = as_text(cells.labels("label")) if "label" in cells else None
    table["named_amount"] = cells.parsed("label") if "label" in cells else np.nan
    items = [_completed(sheet, own.sort_values("bin")) for _, own in table.groupby("item")]
    return in_natural_order(pd.concat(items), _KEY)


def _completed(sheet: Sheet, bins: pd.DataFrame) -> pd.DataFrame:
    lower, upper = bins["lower"].fillna(bins["upper"].shift(1)), bins["upper"].fillna(bins["lower"].shift(-1))
    has_edges = lower.notna().any() or upper.notna().any()
    if has_edges:
        edge = "upper" if "upper" in sheet.cells else "lower"
        sheet.refuse(edge, upper.isna().iloc[:-1], "an edge is missing. Only an item's outer edges may be open.")
        disordered = (lower > upper) | (upper > lower.shift(-1)) | (upper == upper.shift(1))
        sheet.refuse(edge, disordered, "the edges of an item's bins must rise, without overlapping.")
    if bins["value"].notna().any():
        sheet.refuse("value", bins["value"].isna(), "a value is missing.")
        sheet.refuse("value", bins["value"].diff() <= 0, "the values of an item's bins must rise.")
    # An open bin counts as being as wide as its neighbour.
    width = (upper - lower).ffill().bfill().fillna(0)
    middle = (lower + width / 2).fillna(upper - width / 2)
    value = next(
        amounts
        for amounts in (bins["value"], middle, bins["named_amount"], bins["bin"])
        if amounts.notna().all() and amounts.is_monotonic_increasing
    )
    spans = ("up to " + upper.map(spell)).where(lower.isna(), lower.map(spell) + " to " + upper.map(spell))
    spans = spans.where(upper.notna(), "over " + lower.map(spell)) if has_edges else value.map(spell)
    label = bins["label"].fillna(spans).astype("str")
    return bins[_KEY].assign(label=label, value=value, lower=lower, upper=upper)


def bins_shown(sheet: Sheet, sliders: pd.DataFrame) -> pd.DataFrame:
    """Without a file of bins, an item has those of its sliders."""
    bins = in_natural_order(sliders[_KEY].drop_duplicates(), _KEY)
    lone = sliders.groupby("item")["bin"].transform("nunique") == 1
    sheet.refuse("item", lone, "{} has only one bin, and an item needs at least two.")
    # A slip in one row would otherwise give everybody a bin that does not exist.
    shown = sliders.groupby(_KEY)["bin"].transform("size")
    rare = 4 * shown.to_numpy() < shown.groupby(sliders["item"].to_numpy()).transform("median").to_numpy()
    if "bin" in sheet.cells:
        problem = "hardly anybody else has a bin {} for this item. If it exists, list the bins in a file for --bins."
        sheet.refuse("bin", pd.Series(rare, sliders.index), problem)
    return bins.assign(label=bins["bin"].map(spell).astype("str"), value=bins["bin"], lower=np.nan, upper=np.nan)


def check_known(sheet: Sheet, table: pd.DataFrame, bins: pd.DataFrame, *columns: str) -> None:
    problem = (
        f"the bins of {{}} are unknown; list them in a file for --bins. Known: {listed(bins['item'].unique(), 20)}."
    )
    sheet.refuse("item", ~table["item"].isin(bins["item"]), problem)
    for column in columns:
        known = pd.MultiIndex.from_frame(table[["item", column]]).isin(pd.MultiIndex.from_frame(bins[_KEY]))
        if not known.all():
            first = table[~known].iloc[0]
            own = bins["bin"][bins["item"] == first["item"]]
            problem = f"this item has no bin {first[column]:g}; its bins run from {own.min():g} to {own.max():g}."
            sheet.refuse(column if column in sheet.cells else first["header"], pd.Series(~known, table.index), problem)


def binned(sheet: Sheet, numbers: pd.DataFrame, bins: pd.DataFrame) -> "pd.Series[float]":
    """The bin of each raw number. One on an edge that two bins share belongs to the lower."""
    found = pd.Series(np.nan, numbers.index)
    for item, own in numbers.groupby("item")["number"]:
        edges = bins[bins["item"] == item]
        if edges["upper"].isna().all():
            raise sheet.fail(
                f"raw numbers need the edges of the bins of '{item}': give --bins with the columns item, bin, lower "
                "and upper. Or add a column 'bin' here."
            )
        at = np.searchsorted(edges["upper"].to_numpy()[:-1], own)
        outside = (own < edges["lower"].to_numpy()[at]) | (own > edges["upper"].to_numpy()[at])
        sheet.refuse("number", outside, "{} lies in none of this item's bins. Leave an outer edge blank to open it.")
        found[own.index] = edges["bin"].to_numpy()[at]
    return found
