"""The draft distributions: each checks out, and fits published data on its defaults."""

import pytest

import stanpsych

pytestmark = pytest.mark.slow

ONE_CHOICE = ["ex-gaussian", "shifted-lognormal", "ex-wald"]
BOUNDARIES = {"ddm": "a", "lba": "B", "racing-diffusion": "a"}


@pytest.mark.parametrize("model", [*ONE_CHOICE, *BOUNDARIES, "simple"])
def test_verifies(model):
    verification = stanpsych.verify(model, quiet=True)
    assert verification.passed, str(verification)


@pytest.mark.parametrize("model", ONE_CHOICE)
def test_one_choice_models_converge(model, datasets):
    assert stanpsych.fit(model, datasets / "wagenmakers2008/tutorial_subset.csv", seed=1, quiet=True).converged


@pytest.mark.parametrize(("model", "boundary"), BOUNDARIES.items())
def test_the_boundary_is_lowest_under_speed(model, boundary, datasets):
    options = {"formula": f"{boundary} ~ condition", "where": "participant <= 6", "seed": 1, "quiet": True}
    fit = stanpsych.fit(model, datasets / "forstmann2008/forstmann.csv", **options)
    assert fit.converged
    rows = fit.summary().query("parameter == @boundary and level == 'cell'")
    assert "speed" in rows.loc[rows["mean"].idxmin(), "label"]
