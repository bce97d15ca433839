"""The draws that a fit keeps, as an ArviZ DataTree."""

import numpy as np
import xarray as xr

from stanpsych.stan.generate import Values

MOST_THINNED_DRAWS = 1000
_MOST_ELEMENTS_UNTHINNED = 2000
_SAMPLER_NAMES = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


def make_tree(estimates: xr.Dataset, coefficients: Values, draws: Values) -> xr.DataTree:
    """`posterior` and `sample_stats` have every draw. `latents` (large variables) and `coefficients` are thinned."""
    chains, length = draws["lp__"].shape
    axes = {"chain": np.arange(chains), "draw": np.arange(length)}
    kept = axes["draw"][:: -(-chains * length // MOST_THINNED_DRAWS)]
    estimates = estimates.assign_coords(axes)
    large = [name for name, variable in estimates.items() if variable[0, 0].size > _MOST_ELEMENTS_UNTHINNED]
    statistics = {new: (list(axes), draws[old]) for old, new in _SAMPLER_NAMES.items() if old in draws}
    statistics["diverging"] = (list(axes), draws["divergent__"] > 0)
    # The coefficients may have been thinned while sampling.
    held = next((values.shape[1] for values in coefficients.values()), length)
    own = np.arange(held)[:: -(-chains * held // MOST_THINNED_DRAWS)]
    thinned = {
        name: ([*axes, *(f"{name}_dim_{at}" for at in range(values.ndim - 2))], values[:, own])
        for name, values in coefficients.items()
    }
    groups = {
        "posterior": estimates.drop_vars(large),
        "sample_stats": xr.Dataset(statistics, axes),
        "coefficients": xr.Dataset(thinned, axes | {"draw": own * length // held}),
    }
    if large:
        groups["latents"] = estimates[large].isel(draw=kept).astype("float32")
    return xr.DataTree.from_dict(groups)
