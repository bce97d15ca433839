"""Names and files as other packages have them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stanpsych
from stanpsych import InputError
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions

FILE = Path(__file__).parents[1] / "tables" / "files" / "hddm_stim.csv"


def test_the_files_own_name_for_the_participant_works_in_a_formula():
    own, usual = (
        pose("ddm", FILE, ProblemOptions.of(formula=f"v ~ 1 + (1 | {name})")) for name in ("subj_idx", "participant")
    )
    assert own.source.text == usual.source.text and own.design.groups == usual.design.groups


@pytest.mark.parametrize(("theirs", "ours"), [("t0", "ter"), ("t", "ter"), ("z", "w")])
def test_another_packages_parameter_points_to_ours(theirs, ours):
    with pytest.raises(InputError, match=f"Did you mean '{ours}'"):
        pose("ddm", FILE, ProblemOptions.of(fix=f"{theirs}=0.3"))


def test_a_prediction_needs_no_coding_of_choices_that_it_does_not_have(tmp_path):
    rows = pd.read_csv(FILE.with_name("stim_column.csv"))[:120]
    table = rows.assign(response=1 * (rows["response"] == rows["stim"]), stim=np.resize(["LL", "WL", "WW"], 120))
    table["subj_idx"] = np.repeat(range(4), 30)
    fit = stanpsych.fit("ddm", table, formula="v ~ stim + (1 | participant)", seed=1, quiet=True)
    new = FILE.with_name("new_rows.csv")
    assert set(stanpsych.predict(fit, new)["stim"]) == set(pd.read_csv(new)["stim"])
