import io

import numpy as np
import pandas as pd
import pytest

import stanpsych
from stanpsych import InputError
from stanpsych.options import ReadOptions
from stanpsych.tasks.beliefs.reading import read_study

EXAMPLE = stanpsych.example("beliefs")
TABLES = {name: pd.read_csv(EXAMPLE / f"{name}.csv") for name in ("sliders", "numbers", "comparisons", "bins")}
SLIDERS, NUMBERS, COMPARISONS, BINS = TABLES.values()


def study(data, **options):
    return read_study(data, ReadOptions.of(**options))


def same(one, other):
    ours, theirs = one.inputs().variables, other.inputs().variables
    return all(np.array_equal(ours[name], theirs[name]) for name in ours)


def changed(table, row, **cells):
    table = table.astype(dict.fromkeys(cells, object))
    table.loc[row, list(cells)] = list(cells.values())
    return table


def test_every_way_of_giving_the_tables_is_the_same(command):
    whole = study(EXAMPLE)
    assert whole.inputs().variables["n_bins"].tolist() == [8, 10, 9, 9]
    assert same(whole, study(TABLES))
    assert same(whole, study(SLIDERS, numbers=NUMBERS, comparisons=EXAMPLE / "comparisons.csv"))
    assert same(whole, study({name: table.sample(frac=1, random_state=1) for name, table in TABLES.items()}))
    assert same(whole, study(pd.read_csv(io.StringIO(command("read", "beliefs", EXAMPLE)[1]))))


def test_a_slider_that_starts_above_zero_is_not_read_as_if_from_zero():
    from_one = SLIDERS.assign(rating=(100 * SLIDERS["rating"]).round() + 1)
    with pytest.raises(InputError, match="--slider-range"):
        study(from_one)
    assert same(study(SLIDERS), study(from_one, slider_range="1,101"))


def test_scale_shape_and_numbering_of_sliders_change_nothing():
    long = study(SLIDERS)
    assert same(long, study(SLIDERS.assign(rating=(100 * SLIDERS["rating"]).round())))
    assert same(long, study(SLIDERS.assign(rating=(100 * SLIDERS["rating"]).round() - 50), slider_range="-50,50"))
    assert same(long, study(SLIDERS.assign(bin=SLIDERS["bin"] - 1)))
    wide = SLIDERS.pivot(index=["participant", "item"], columns="bin", values="rating")
    assert same(long, study(wide.add_prefix("slider_").reset_index()))


@pytest.mark.parametrize(
    ("ratings", "step"),
    [([0, 4, 10, 100], 2), ([0.35, 0.5, 1], 0.05), ([0.1357913, 0.5772157, 0.7182818, 1], 0.1357913)],
)
def test_the_step_reaches_every_rating(ratings, step):
    table = pd.DataFrame({"item": "x", "bin": range(len(ratings)), "rating": ratings})
    assert study(table).slider_step == pytest.approx(step)


def test_empty_histograms_and_missing_answers_are_left_out_and_counted():
    sliders = changed(changed(SLIDERS, slice(0, 7), rating=0), 9, rating="skip")
    found = study(sliders, numbers=changed(NUMBERS, 3, bin=None), missing="skip")
    assert sorted(found.reading.left_out.values()) == [1, 1, 8]
    assert "all zero and so carry no information (1 of them)" in found.reading.describe()
    assert len(found.tables["sliders"]) == len(SLIDERS) - 9
    assert len(found.beliefs) == 80  # the first belief still has a number


def test_raw_numbers_on_a_shared_edge_belong_to_the_lower_bin():
    numbers = pd.DataFrame({"participant": range(5), "item": "commute", "number": [0, 10, 10.5, 90, 5000]})
    found = study({"numbers": numbers, "bins": BINS})
    assert found.tables["numbers"]["bin"].tolist() == [1, 1, 2, 9, 10]
    assert found.tables["bins"]["value"].tolist() == list(range(5, 100, 10))


def test_comparisons_may_name_the_chosen_bin():
    high, low = COMPARISONS["high_bin"], COMPARISONS["low_bin"]
    chose = COMPARISONS["chose_high"] == 1
    named = COMPARISONS[["participant", "item"]].assign(
        chosen_bin=high.where(chose, low), other_bin=low.where(chose, high)
    )
    assert same(study(TABLES), study(TABLES | {"comparisons": named}))
    assert same(study(TABLES), study(TABLES | {"comparisons": COMPARISONS.assign(chose_high=chose)}))


def test_filters_apply_to_every_task():
    found = study(TABLES, where="item != 'sleep'", drop="participant == 3")
    assert len(found.beliefs) == 19 * 3
    assert "sleep" not in set(found.cells["item"])


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"sliders": changed(SLIDERS, 4, rating=-1)}, "'-1' is off the slider"),
        ({"sliders": changed(SLIDERS, 4, rating=999)}, "'999' is far above"),
        ({"sliders": changed(SLIDERS, 4, rating="high")}, "'high' is not a number"),
        ({"sliders": changed(SLIDERS, 4, bin=4)}, "rates bin '4' more than once"),
        ({"sliders": changed(SLIDERS, 4, bin=55)}, "hardly anybody else has a bin '55'"),
        (TABLES | {"sliders": changed(SLIDERS, 4, bin=55)}, "no bin 55"),
        ({"sliders": SLIDERS.drop(columns="rating")}, "no column 'rating'"),
        ({"sliders": SLIDERS.assign(rating=0)}, "no rating is above 0"),
        ({"numbers": NUMBERS}, "--bins"),
        ({"sliders": SLIDERS, "numbers": changed(NUMBERS, 0, item="tea")}, "bins of 'tea' are unknown"),
        ({"sliders": SLIDERS, "numbers": NUMBERS.rename(columns={"bin": "number"})}, "need the edges"),
        (TABLES | {"numbers": NUMBERS.drop(columns="bin").assign(number=0.5)}, "none of this item's bins"),
        (TABLES | {"numbers": NUMBERS.drop(columns="participant")}, "match people"),
        (TABLES | {"comparisons": changed(COMPARISONS, 0, chose_high=2)}, "neither 1"),
        (TABLES | {"comparisons": changed(COMPARISONS, 0, low_bin=7)}, "above the high one"),
        (TABLES | {"bins": changed(BINS, 1, upper=35)}, "without overlapping"),
        ({"sliders": changed(SLIDERS, 4, item="<b>coffee</b>")}, "has only one bin"),
        (TABLES | {"numbers": NUMBERS.assign(participant=NUMBERS["participant"].map("{:03}".format))}, "'1'.*'001'"),
        ({"slider": SLIDERS}, "Did you mean 'sliders'"),
    ],
)
def test_bad_tables_are_explained(tables, message):
    with pytest.raises(InputError, match=message):
        study(tables)


def test_options_of_other_tasks_are_refused():
    with pytest.raises(InputError, match="--numbers is for models of beliefs"):
        stanpsych.read("ev", stanpsych.example("igt"), numbers=NUMBERS)
    with pytest.raises(InputError, match="--deadline does not apply"):
        stanpsych.read("beliefs", SLIDERS, deadline=2)
    with pytest.raises(InputError, match="nothing that depends on 'a'"):
        stanpsych.code("beliefs", SLIDERS, fix="a=2")


def test_the_published_files_match_the_tidy_ones(datasets):
    def read(folder, sliders, numbers, comparisons):
        return study(folder / sliders, numbers=folder / numbers, comparisons=folder / comparisons)

    tidy = read(datasets / "franke2016", "slider.csv", "number.csv", "lightning.csv")
    assert same(tidy, read(datasets / "originals/franke2016", "bin_dat.csv", "number_dat.csv", "choice_dat.csv"))
    assert len(study(datasets / "marbles/slider.csv").beliefs) == 1800 - 14
