"""Figures of the estimates."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanpsych.analysis.verdict import number
from stanpsych.errors import InputError
from stanpsych.fitting.diagnostics import flattened
from stanpsych.fitting.result import Fit
from stanpsych.report.style import BAND, DATA, MODEL, QUIET, SERIES, WIDTH, label_rows, panels, styled, wrapped

MOST_PANELS, MOST_PAIRED = 12, 6
_MOST_NAMED, _RANK_BINS = 60, 10
PAIRED_LEVELS, RANKED_LEVELS = ("group", "sd"), ("group", "sd", "effect")
_DASHES = ("-", "--", "-.", ":")


def axis_label(fit: Fit, name: str, *, unit: bool = True) -> str:
    parameter = fit.problem.specification.parameters.get(name)
    if not parameter:
        return "probability of guessing" if name == "guesser" else name
    label = parameter.label if parameter.label == name or parameter.is_rate else f"{parameter.label}, {name}"
    return label + (f" ({parameter.unit})" if parameter.unit and unit else "")


def least_mixed_person(fit: Fit) -> str | None:
    """Where several people were sampled apart, the one with the highest R-hat."""
    if fit.record.facts.get("pooling") != "none" or fit.posterior.sizes.get("participant", 1) == 1:
        return None
    people = fit.default_summary.query("level == 'participant'")
    return str(people.sort_values("r_hat", ascending=False)["label"].iloc[0])


def overall_draws(
    fit: Fit, levels: tuple[str, ...] = ("group",), person: str | None = None
) -> list[tuple[pd.Series, np.ndarray]]:
    """The summary's row and the draws (by chain) of what describes everybody, or the only person, or `person`."""
    posterior = fit.posterior if person is None else fit.posterior.sel(participant=[person])
    if posterior.sizes.get("participant") == 1:
        levels = (*levels, "participant")
    names = [name for name, one in posterior.items() if one.attrs["level"] in levels and one[0, 0].size <= MOST_PANELS]
    return [
        (row, own)
        for keys, draws in (flattened(posterior[names]) if names else ())
        for (_, row), own in zip(keys.merge(fit.default_summary).iterrows(), draws, strict=True)
        if np.isfinite(own).all() and np.ptp(own) > 0
    ][:MOST_PANELS]


def overall_count(fit: Fit, levels: tuple[str, ...] = ("group",), person: str | None = None) -> int:
    """How many `overall_draws` there would be if a figure had room for all."""
    summary = fit.default_summary[fit.default_summary["sd"] > 0]
    people = summary[summary["level"] == "participant"]
    if person is not None:
        whose = (summary["label"] + ",").str.startswith(f"{person},")
        return int((whose & summary["level"].isin([*levels, "participant"])).sum())
    return int(summary["level"].isin(levels).sum()) + len(people) * (people["label"].nunique() == 1)


def _label(fit: Fit, row: pd.Series, *, short: bool = False) -> str:
    name = row["parameter"] if short else axis_label(fit, row["parameter"], unit=row["level"] not in ("sd", "effect"))
    own = f" [{row['label']}]" if row["label"] and row["level"] != "participant" else ""
    return wrapped(f"{'sd of ' * (row['level'] == 'sd')}{name}{own}")


@styled
def posterior_figure(fit: Fit) -> Figure:
    from arviz_stats.base import array_stats

    shown = overall_draws(fit)
    figure, axes = panels(len(shown), height=2.3)
    for ax, (row, draws) in zip(axes, shown, strict=True):
        # A long tail would squeeze the bulk into a corner.
        reach = row["upper"] - row["lower"]
        bulk = draws[(draws > row["lower"] - reach) & (draws < row["upper"] + reach)]
        grid, density, _ = array_stats.kde(bulk, bw="silverman", bw_fct=1.1)
        inside = (grid >= row["lower"]) & (grid <= row["upper"])
        ax.fill_between(grid[inside], density[inside], color=BAND, linewidth=0)
        ax.plot(grid, density, color=MODEL)
        ax.vlines(row["mode"], 0, np.interp(row["mode"], grid, density), color=DATA, linewidth=1)
        ax.set_title(f"{number(row['mode'])}  [{number(row['lower'])}, {number(row['upper'])}]")
        ax.set(xlabel=_label(fit, row), yticks=[], ylim=(0, None))
        ax.spines["left"].set_visible(False)
        ax.locator_params(axis="x", nbins=4)
    return figure


def people_of(fit: Fit) -> dict[str, pd.DataFrame]:
    """For each parameter that people have a value of: their rows of the summary, indexed by their ids."""
    summary = fit.default_summary
    own = summary[summary["level"].isin(["participant", "probability"])]
    # The probability that someone guesses is the mean over draws.
    own = own.assign(median=own["median"].where(own["level"] == "participant", own["mean"]))
    tables = {str(name): rows.set_index("label") for name, rows in own.groupby("parameter", sort=False)}
    return {name: rows for name, rows in tables.items() if len(rows) > 1}


def _forest(ax: Axes, rows: pd.DataFrame) -> None:
    at = np.arange(len(rows))
    if len(rows) > _MOST_NAMED:
        ax.hlines(at, rows["lower"], rows["upper"], color=BAND, linewidth=min(1.5, 250 / len(rows)))
        ax.plot(rows["median"], at, color=MODEL)
    else:
        ax.hlines(at, rows["lower"], rows["upper"], color=MODEL, linewidth=1.2)
        ax.plot(rows["median"], at, "o", color=MODEL)
    ax.locator_params(axis="x", nbins=4)


def _typical_line(ax: Axes, fit: Fit, name: str, *, upright: bool = True) -> None:
    summary = fit.default_summary
    for value in summary.loc[(summary["parameter"] == name) & (summary["level"] == "group"), "median"].head(1):
        (ax.axvline if upright else ax.axhline)(value, color=DATA, linestyle="--", linewidth=0.8)


@styled
def participant_figure(fit: Fit) -> Figure:
    people = dict(list(people_of(fit).items())[:MOST_PANELS])
    count = max(map(len, people.values()))
    named = count <= _MOST_NAMED
    height = 0.5 + 0.135 * max(count, 8) if named else 3.2
    figure, axes = panels(len(people), columns=5 if len(people) == 5 else 4, height=height, sharey=named)
    for ax, (name, rows) in zip(axes, people.items(), strict=True):
        _forest(ax, rows if named else rows.sort_values("median"))
        _typical_line(ax, fit, name)
        ax.set_xlabel(wrapped(axis_label(fit, name), 28))
        if not named:
            ax.set_yticks([])
    if named:
        label_rows(axes[0], list(next(iter(people.values())).index))
        for ax in axes:
            ax.tick_params(axis="y", labelsize=8)
    axes[0].set_ylabel("participant" if named else f"{count:,} people, ranked in each panel")
    return figure


@styled
def effect_figure(fit: Fit, level: str) -> Figure:
    """`level` is effect, on the link scale, or cell, on the natural scale."""
    summary = fit.default_summary
    groups = list(summary[summary["level"] == level].groupby("parameter", sort=False))
    heights = [0.8 + 0.24 * min(len(rows), _MOST_NAMED) for _, rows in groups]
    figure = Figure(figsize=(WIDTH - 1, sum(heights)), layout="constrained")
    axes = figure.subplots(len(groups), squeeze=False, height_ratios=[height - 0.6 for height in heights]).flat
    for ax, (name, rows) in zip(axes, groups, strict=True):
        _forest(ax, rows)
        label_rows(ax, list(rows["label"]) if len(rows) <= _MOST_NAMED else [], len(rows))
        ax.locator_params(axis="x", nbins=7)
        if level == "cell":
            ax.set_xlabel(axis_label(fit, str(name)))
            continue
        parameter = fit.problem.specification.parameters.get(str(name))
        scale = f" ({parameter.link.kind} scale)" if parameter and parameter.link.kind != "identity" else ""
        ax.axvline(0, color=DATA, linestyle="--", linewidth=0.8)
        ax.set_xlabel(f"effect on {axis_label(fit, str(name), unit=not scale)}{scale}")
    return figure


@styled
def shrinkage_figure(fit: Fit, alone: Fit) -> Figure:
    together, apart = people_of(fit), people_of(alone)
    if fit.record.facts.get("pooling") != "partial" or alone.record.facts.get("pooling") != "none":
        raise InputError("Shrinkage needs a fit with partial pooling, and as `alone` a fit with --pooling none.")
    names = [name for name in together if name in apart and together[name].index.isin(apart[name].index).any()]
    if fit.record.model != alone.record.model or not names:
        raise InputError("Shrinkage needs two fits of one model to the same people.")
    figure, axes = panels(len(names), height=3)
    for ax, name in zip(axes, names, strict=True):
        medians = pd.concat([apart[name]["median"], together[name]["median"]], axis=1, join="inner").to_numpy()
        ax.plot([0, 1], medians.T, color=QUIET, linewidth=0.6, alpha=0.7)
        ax.plot(np.zeros(len(medians)), medians[:, 0], "o", color=DATA, markerfacecolor="white")
        ax.plot(np.ones(len(medians)), medians[:, 1], "o", color=MODEL)
        _typical_line(ax, fit, name, upright=False)
        ax.set_xticks([0, 1], ["alone", "hierarchical"])
        ax.set(xlim=(-0.3, 1.3), ylabel=axis_label(fit, name))
    return figure


@styled
def pair_figure(fit: Fit) -> Figure:
    shown = overall_draws(fit, PAIRED_LEVELS, least_mixed_person(fit))[:MOST_PAIRED]
    # The divergences of people who were sampled apart are saved together, so they are not this person's.
    diverged = fit.tree["sample_stats"]["diverging"].to_numpy().ravel() & (least_mixed_person(fit) is None)
    size, step = len(shown) - 1, max(1, diverged.size // 1000)
    figure = Figure(figsize=[min(WIDTH, 1.5 + 2 * size)] * 2, layout="constrained")  # type: ignore[arg-type]
    grid = figure.subplots(size, size, squeeze=False, sharex="col", sharey="row")
    for (row, column), ax in np.ndenumerate(grid):
        if column > row:
            ax.remove()
            continue
        (across, x), (up, y) = shown[column], shown[row + 1]
        ax.plot(x.ravel()[::step], y.ravel()[::step], ".", color=MODEL, alpha=0.25, markersize=3, rasterized=True)
        ax.plot(x.ravel()[diverged], y.ravel()[diverged], "x", color=SERIES[-1], rasterized=True)
        ax.set(xlabel=_label(fit, across, short=size > 2), ylabel=_label(fit, up, short=size > 2))
        ax.locator_params(nbins=3)
        ax.label_outer()
    return figure


@styled
def rank_figure(fit: Fit) -> Figure:
    shown = overall_draws(fit, RANKED_LEVELS, least_mixed_person(fit))
    figure, axes = panels(len(shown), height=1.9, sharex=True, sharey=True)
    for ax, (row, draws) in zip(axes, shown, strict=True):
        bins = (draws.ravel().argsort().argsort() * _RANK_BINS // draws.size).reshape(draws.shape)
        for chain, own in enumerate(bins):
            shares = np.bincount(own, minlength=_RANK_BINS) * _RANK_BINS / len(own)
            colour, dashes = SERIES[chain % len(SERIES)], _DASHES[chain % len(_DASHES)]
            ax.stairs(shares, np.linspace(0, 1, _RANK_BINS + 1), baseline=None, color=colour, linestyle=dashes)
        ax.axhline(1, color=DATA, linewidth=0.6)
        ax.set_title(_label(fit, row))
    axes[0].set_ylim(0, max(2, axes[0].get_ylim()[1]))
    figure.supxlabel("rank among all draws", fontsize="medium")
    figure.supylabel("a chain's draws, over those expected", fontsize="medium")
    return figure
