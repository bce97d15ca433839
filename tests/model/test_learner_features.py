"""What the learners' files and data turn into, as far as can be seen without compiling."""

import numpy as np
import pandas as pd
import pytest

import stanpsych
from stanpsych.errors import InputError
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions
from stanpsych.paths import BUILT_IN_FUNCTIONS
from stanpsych.studies.verification.gradients import functions_in_slow_layout

STIMULI = pd.DataFrame(
    {
        "participant": [1, 1, 1, 1, 2, 2],
        "Dim 2": [5, 6, 5, 7, 9, 9],
        "Dim 1": [0, 1, 0, 1, 0.5, 0.5],
        "response": list("abbaab"),
        "category": list("ababaa"),
    }
)


def posed(model, data=None, **options):
    return pose(model, stanpsych.example("igt") if data is None else data, ProblemOptions.of(**options))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("pvl-delta", {}),
        ("pvl-decay", {"preset": "hbayesdm"}),
        ("vpp", {"preset": "hbayesdm", "pooling": "none"}),
        ("orl", {"formula": ["A_pun ~ trial", "K ~ trial"]}),
        ("vse", {"formula": "phi ~ trial"}),
        ("rescorla-wagner", {"formula": "a ~ trial"}),
        ("rescorla-wagner", {"free": ["a_neg", "Q0"]}),
        ("alcove", {"data": STIMULI}),
    ],
)
def test_stan_accepts_the_program_and_keeps_it_in_the_fast_layout(model, options):
    assert functions_in_slow_layout(posed(model, **options)) == []


def test_a_tied_parameter_is_estimated_only_when_freed():
    assert list(posed("rescorla-wagner").specification.free) == ["a", "beta"]
    assert "a_neg equal to a" in posed("rescorla-wagner").describe()
    assert list(posed("rescorla-wagner", free="a_neg").specification.free) == ["a", "a_neg", "beta"]
    assert posed("rescorla-wagner", fix="a_neg=0.25").data["a_neg_typical"] == 0.25


@pytest.mark.parametrize("other", ["beta", "a_neg", "rate"])
def test_a_parameter_can_be_tied_only_to_an_earlier_one(tmp_path, other):
    file = tmp_path / "rescorla_wagner.stan"
    file.write_text((BUILT_IN_FUNCTIONS / file.name).read_text().replace('fixed = "a"', f'fixed = "{other}"'))
    with pytest.raises(InputError, match=f"'a_neg' is fixed at '{other}'"):
        stanpsych.describe(file)


def test_each_session_has_its_own_exemplars():
    data = posed("alcove", STIMULI).data
    assert data["exemplars"].tolist() == [[0, 1, 1, 5, 6, 7], [0.5, 0, 0, 9, 0, 0]]
    assert data["has_exemplar"].tolist() == [[1, 1, 1], [1, 0, 0]]
    assert data["feature"][:, 0].tolist() == [[0, 5], [1, 6], [0, 5], [1, 7]]


@pytest.mark.parametrize(
    ("headers", "options"),
    [
        (["Dim 1", "Dim 2"], {}),
        (["feature_1", "feature_2"], {}),
        (["size", "shade"], {"column": {"feature": "size, shade"}}),
    ],
)
def test_features_are_found_and_can_be_read_again(headers, options):
    data = STIMULI.rename(columns=dict(zip(["Dim 1", "Dim 2"], headers, strict=True)))
    once = stanpsych.read("alcove", data, **options)
    for table in (once, stanpsych.read("alcove", once)):
        assert np.array_equal(table[["feature1", "feature2"]], STIMULI[["Dim 1", "Dim 2"]])
        assert "feature3" not in table


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (STIMULI.drop(columns=["Dim 1", "Dim 2"]), "needs a column for each feature"),
        (STIMULI.rename(columns={"Dim 2": "Dim 3"}), "do not count 1, 2, 3"),
        (STIMULI.assign(**{"Dim 1": [0, 1, None, 1, 0, 0]}), "'Dim 1', row .*missing"),
        (STIMULI.assign(**{"Dim 1": list("xyxyxx")}), "'x' is not a number"),
    ],
)
def test_unusable_features_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        stanpsych.read("alcove", data)
