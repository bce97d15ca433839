"""Fits the diffusion benchmark in HSSM, at its defaults. It runs in HSSM's own environment, on a folder's files."""

import json
import sys
from pathlib import Path

import hssm
import numpy as np
import pandas as pd

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    include = json.loads((folder / "parameters.json").read_text())
    table = pd.read_csv(folder / "trials.csv")
    model = hssm.HSSM(table, model="ddm", include=include, z=0.5, p_outlier=None, lapse=None, center_predictors=False)
    tree = model.sample(chains=2, cores=2, random_seed=1, progressbar=False, idata_kwargs={"log_likelihood": False})
    draws = {name: values.to_numpy() for name, values in tree["posterior"].items()}
    statistics = tree["sample_stats"]
    np.savez(
        folder / "draws.npz", seconds=statistics.attrs["sampling_time"], diverging=statistics["diverging"], **draws
    )
