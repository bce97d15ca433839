"""However a file says which response was correct, a model of two choices gets the same trials."""

import numpy as np
import pandas as pd
import pytest

from stanpsych.errors import InputError
from stanpsych.model.catalogue import find_model
from stanpsych.options import ReadOptions
from stanpsych.tables.read import read_trials

SHOWN = np.array(["left", "right", "right", "left", "left", "right"])
PRESSED = np.array(["left", "right", "left", "right", "left", "right"])
CORRECT = (SHOWN == PRESSED).astype(int)
ITEMS = np.arange(101, 107)


def read(columns, predictors=(), **options):
    table = pd.DataFrame({"rt": np.linspace(0.4, 0.9, 6), **columns})
    return read_trials(find_model("ddm"), table, ReadOptions(**options), predictors=predictors)


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"stimulus": SHOWN, "response": PRESSED, "correct": CORRECT}, "correct if it matches"),
        ({"corrAns": SHOWN, "response": PRESSED}, "correct if it matches"),
        ({"response": PRESSED, "correct": CORRECT}, "comes from 'correct'"),
        ({"stimulus": ITEMS, "response": PRESSED, "accuracy": CORRECT == 1}, "stimulus_unused"),
        ({"correct": CORRECT}, "'1' is taken as the correct response"),
        ({"response": CORRECT}, "'1' is taken as the correct response"),
        ({"stimulus": (SHOWN == "right").astype(int), "correct": CORRECT}, "stimulus_unused"),
        ({"stimulus": SHOWN, "response": np.where(CORRECT, "correct", "error")}, "'correct' is taken as"),
    ],
)
def test_every_coding_gives_the_same_accuracy_and_says_how(columns, said):
    trials = read(columns)
    assert list(trials.table["response"] == trials.table["stimulus"]) == list(CORRECT == 1)
    assert said in trials.reading.describe()


def test_an_accuracy_that_contradicts_the_stimulus_stops():
    with pytest.raises(InputError, match="disagree on 6 trials"):
        read({"stimulus": SHOWN, "response": PRESSED, "correct": 1 - CORRECT})


def test_a_stimulus_that_names_no_response_is_refused_unless_waived():
    with pytest.raises(InputError, match="--column stimulus="):
        read({"stimulus": ITEMS, "response": PRESSED})
    assert set(read({"stimulus": ITEMS, "response": PRESSED}, column={"stimulus": ""}).table["stimulus"]) == {2}


def test_a_formula_cannot_mistake_the_correct_response_for_the_files_items():
    columns = {"stimulus": ITEMS, "response": PRESSED, "correct": CORRECT}
    with pytest.raises(InputError, match="stimulus_unused"):
        read(columns, ["stimulus"])
    assert list(read(columns, ["stimulus_unused"]).table["stimulus_unused"]) == list(ITEMS)


def test_a_censored_trial_needs_a_real_stimulus():
    with pytest.raises(InputError, match="the correct one is unknown"):
        read({"response": ["", *PRESSED[1:]], "correct": CORRECT}, deadline=2)
