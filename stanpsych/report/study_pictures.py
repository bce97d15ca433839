"""Figures of recovery and calibration."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from stanpsych.display import quantity_name
from stanpsych.report.style import BAND, FLAG, MODEL, QUIET, Picture, panels, styled, wrapped

type Quantity = tuple[tuple[str, ...], pd.DataFrame]
"""A model, parameter, level and label, with its estimates."""

_MOST_PANELS, _MOST_INTERVALS = 32, 200


def recovery_pictures(quantities: Sequence[Quantity], confusion: pd.DataFrame | None) -> list[Picture]:
    models = list(dict.fromkeys(keys[0] for keys, _ in quantities))
    pictures = [
        Picture(
            name="recovery" if len(models) == 1 else f"recovery-{number}",
            title=f"Estimates against true values: {model}",
            caption="Posterior means, with 95% intervals where they are few. Diamonds are fits that did not converge.",
            draw=partial(_recovery, [one for one in quantities if one[0][0] == model][:_MOST_PANELS]),
        ).of_some(_MOST_PANELS, sum(keys[0] == model for keys, _ in quantities), "quantities", "recovery.csv has all")
        for number, model in enumerate(models, start=1)
    ]
    if confusion is not None:
        caption = "The number of each model's data sets that each model predicts best."
        pictures.append(
            Picture(name="confusion", title="Confusion", caption=caption, draw=partial(_confusion, confusion))
        )
    return pictures


@styled
def _recovery(quantities: Sequence[Quantity]) -> Figure:
    figure, axes = panels(len(quantities))
    for ax, ((_, parameter, level, label), own) in zip(axes, quantities, strict=True):
        if len(own) <= _MOST_INTERVALS:
            ax.vlines(own["true"], own["lower"], own["upper"], color=BAND, linewidth=0.8)
        sound = own["state"] == "converged"
        for rows, colour, marker in ((own[sound], MODEL, "."), (own[~sound], FLAG, "d")):
            ax.plot(rows["true"], rows["mean"], marker, color=colour, alpha=0.7, rasterized=len(own) > 1000)
        ax.axline((own["true"].iloc[0],) * 2, slope=1, color=QUIET, linewidth=0.8)
        ax.set_title(wrapped(quantity_name(parameter, level, label)))
    figure.supxlabel("True value")
    figure.supylabel("Estimate")
    return figure


@styled
def _confusion(table: pd.DataFrame) -> Figure:
    counts, names = table.filter(like="best: ").to_numpy(), [wrapped(name, 16) for name in table["simulated"]]
    figure, (ax,) = panels(1, height=2 + 0.4 * len(names))
    ax.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts):
        ax.text(column, row, str(count), ha="center", va="center", color="w" if count > counts.max() / 2 else "k")
    ax.set_xticks(range(len(names)), names, rotation=30, ha="right")
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Predicts best", ylabel="Made the data")
    return figure


def calibration_picture(levels: pd.DataFrame, band: Sequence[np.ndarray]) -> Picture:
    return Picture(
        name="calibration",
        title="Ranks of the true values",
        caption="Each ECDF less the uniform one. A calibrated model stays in the band. A hump means that estimates are "
        "too high, a dip too low, and a wave that intervals are too narrow or too wide.",
        draw=partial(_calibration, levels.iloc[:, :_MOST_PANELS], band),
    ).of_some(_MOST_PANELS, levels.shape[1], "quantities", "calibration.csv has all")


@styled
def _calibration(levels: pd.DataFrame, band: Sequence[np.ndarray]) -> Figure:
    from arviz_plots import PlotCollection, plot_ecdf_pit

    figure, axes = panels(levels.shape[1], sharex=True, sharey=True)
    places, lower, upper = band
    # Labels may hold slashes, which a DataTree's names cannot.
    ranks = xr.Dataset({f"q{at}": ("set", levels.iloc[:, at].to_numpy()) for at in range(len(axes))})
    canvas = {
        "/": xr.Dataset({"figure": np.array(figure, dtype=object)}),
        "plot": xr.Dataset({name: np.array(ax, dtype=object) for name, ax in zip(ranks, axes, strict=True)}),
    }
    # ArviZ's own band and test are not corrected for the number of quantities.
    left_out = dict.fromkeys(("suspicious_points", "p_value_text", "title", "xlabel", "ylabel"), False)
    plot_ecdf_pit(
        xr.DataTree.from_dict({"prior_sbc": ranks}),
        sample_dims="set",
        plot_collection=PlotCollection(ranks, xr.DataTree.from_dict(canvas), backend="matplotlib"),
        visuals=left_out | {"ecdf_lines": {"color": MODEL}},
    )
    for ax, name in zip(axes, levels, strict=True):
        ax.fill_between(places, lower - places, upper - places, color=BAND, step="post", linewidth=0, zorder=0)
        ax.set_title(wrapped(str(name)))
        ax.autoscale()
    figure.supxlabel("Quantile of the true value in its posterior")
    figure.supylabel("ECDF less uniform")
    return figure
