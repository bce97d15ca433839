"""Each published data set as one tidy table."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from stanpsych.tables.published import check_published, fetch

type Files = Mapping[str, Path]


def published_table(name: str) -> pd.DataFrame:
    check_published(name)
    return _TIDIERS[name](fetch(name)).reset_index(drop=True)


def _steingroever(files: Files) -> pd.DataFrame:
    """The three files of each kind count their people from 1, so people are numbered through."""
    parts, before = [], 0
    for length in (95, 100, 150):
        studies = pd.read_csv(files[f"index_{length}.csv"])["Study"]
        wide = {"deck": "choice", "win": "wi", "loss": "lo"}
        columns = {name: pd.read_csv(files[f"{kind}_{length}.csv"]).to_numpy().ravel() for name, kind in wide.items()}
        person, trial = np.indices((len(studies), length)).reshape(2, -1)
        keys = {"participant": before + person + 1, "study": studies.to_numpy()[person], "trial": trial + 1}
        parts.append(pd.DataFrame(keys | columns))
        before += len(studies)
    return pd.concat(parts)


def _ahn(files: Files) -> pd.DataFrame:
    groups = [pd.read_csv(path, sep="\t").assign(group=path.stem.removeprefix("IGTdata_")) for path in files.values()]
    table = pd.concat(groups).rename(columns={"subjID": "participant", "gain": "win"})
    return table[["participant", "group", "trial", "deck", "win", "loss"]].sort_values(["participant", "trial"])


def _wagenmakers(files: Files) -> pd.DataFrame:
    """Practice is left out. `censor` marks the authors' exclusions, which stay in."""
    names = ["participant", "block", "practice", "condition", "stimulus", "kind", "response", "rt", "censor"]
    raw = pd.read_csv(files["PropData.txt"], sep="\t", names=names).query("practice == 0")
    table = raw.assign(
        trial=raw.groupby("participant").cumcount() + 1,
        condition=raw["condition"].map({1: "75pct_nonwords", 2: "75pct_words"}),
        stimulus_type=np.where(raw["kind"] <= 3, "word", "nonword"),
        frequency=(raw["kind"] % 3).map({1: "high", 2: "low", 0: "very_low"}),
        response=raw["response"].map({0: "nonword", 1: "word", -1: "invalid"}),
    )
    table["correct"] = (table["response"] == table["stimulus_type"]).astype(int)
    design = ["participant", "block", "trial", "condition", "stimulus", "stimulus_type", "frequency"]
    return table[[*design, "response", "correct", "rt", "censor"]]


def _franke(files: Files) -> pd.DataFrame:
    """A column `task` tells the three kinds of answer apart."""
    sliders, numbers, choices = (pd.read_csv(files[f"{kind}_dat.csv"]) for kind in ("bin", "number", "choice"))
    pair = choices[["chosen_bin", "unchosen_bin"]]
    answers = [
        (sliders, {"task": "sliders", "bin": sliders["bin_num"], "rating": sliders["response"]}),
        (numbers, {"task": "numbers", "bin": numbers["chosen_bin"]}),
        (
            choices,
            {"task": "comparisons", "low_bin": pair.min(axis=1), "high_bin": pair.max(axis=1)}
            | {"chose_high": choices["chosen_higher"]},
        ),
    ]
    parts = [pd.DataFrame({"participant": raw["workerid"] + 1, "item": raw["tag"], **own}) for raw, own in answers]
    return pd.concat([part.convert_dtypes() for part in parts])


_TIDIERS: dict[str, Callable[[Files], pd.DataFrame]] = {
    "ahn2014": _ahn,
    "franke2016": _franke,
    "steingroever2015": _steingroever,
    "wagenmakers2008": _wagenmakers,
}
