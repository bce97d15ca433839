"""Files that a name alone would misread: each is read rightly, or stops with an option that is."""

import io
import re
import shlex

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def truth():
    rng = np.random.default_rng(0)
    rt = (0.3 + rng.wald(0.25, 2, 120)).round(4)
    right, side = (rng.random(120) < 0.9).astype(int), rng.integers(2, size=120)
    columns = {"subject": np.repeat([1, 2, 3], 40), "trial": np.tile(range(1, 41), 3), "rt": rt, "correct": right}
    return pd.DataFrame(columns | {"side": side, "pressed": np.where(right, side, 1 - side)})


@pytest.fixture
def trials(command, tmp_path):
    """What `read` gives, after taking the first option that it offers if it must stop."""

    def trials(model, table, *options, stops=False):
        files = table if isinstance(table, list) else [tmp_path / "data.csv"]
        if not isinstance(table, list):
            table.to_csv(files[0], index=False)
        if stops:
            status, _, err = command("read", model, *files, *options)
            assert status == 2
            options = (*options, *shlex.split(re.search(r"(?m)^  (--.*?)   \(", err)[1]))
        status, out, err = command("read", model, *files, *options)
        assert status == 0, err
        return pd.read_csv(io.StringIO(out))

    return trials


@pytest.mark.parametrize(
    "ids",
    [
        lambda truth: {"id": range(120), "user": truth["subject"]},
        lambda truth: {"id": truth["trial"], "code": truth["subject"]},
        lambda truth: {"session_id": truth["subject"].map("f{}c".format)},
        lambda truth: {"name": truth["subject"], "group": truth["subject"]},
        lambda truth: {"subject": truth["subject"] % 2, "group": truth["subject"] > 2},
    ],
)
def test_who_is_who(trials, truth, ids):
    table = trials("ddm", truth[["rt", "correct"]].assign(**ids(truth)), stops=True)
    assert table["participant"].value_counts().tolist() == [40] * 3


@pytest.mark.parametrize("pattern", ["subj{}sess{}", "s{}{}", "p{}/run{}"])
def test_one_persons_files(trials, truth, tmp_path, pattern):
    files = []
    for (person, late), own in truth.groupby(["subject", truth["trial"] > 20]):
        files.append(tmp_path / f"{pattern.format(person + 8, '12'[late] if 'sess' in pattern else 'ab'[late])}.csv")
        files[-1].parent.mkdir(exist_ok=True)
        own[["rt", "correct"]].to_csv(files[-1], index=False)
    assert trials("ddm", files, stops=True)["participant"].value_counts().tolist() == [40] * 3


def test_a_remark_in_one_id_is_no_person(command, truth, tmp_path):
    truth.assign(subject=["1 (late)", *truth["subject"][1:]]).to_csv(tmp_path / "data.csv", index=False)
    assert "looks like a slip for '1'" in command("read", "ex-gaussian", tmp_path / "data.csv")[2]


def scored(table):
    return (table["response"] == table["stimulus"]).astype(int).tolist()


def test_what_was_correct(trials, truth, tmp_path):
    times, right = truth[["subject", "rt"]], truth["correct"].tolist()
    assert scored(trials("ddm", times.assign(accuracy=2 - truth["correct"]), stops=True)) == right
    assert scored(trials("ddm", times.assign(response=1 - truth["correct"]), stops=True)) == right
    assert scored(trials("ddm", times.assign(response=truth["pressed"], correct=truth["side"]), stops=True)) == right
    wrong = times.assign(is_incorrect=1 - truth["correct"])
    assert scored(trials("ddm", wrong, "--column", "response=is_incorrect")) == right
    labelled = times.assign(accuracy=pd.Categorical.from_codes(1 - truth["correct"], ["correct", "error"]))
    labelled.to_stata(tmp_path / "data.dta", write_index=False)
    assert scored(trials("ddm", [tmp_path / "data.dta"])) == right


LATE = np.arange(120) % 20 == 7


@pytest.mark.parametrize(
    "logged",
    [
        lambda rt: {"latency": rt.mask(LATE, 1.5 + np.arange(120) / 50), "blockcode": "a", "response": 23 * ~LATE},
        lambda rt: {"rt": rt.mask(LATE, 1.5).mask(rt.index == 0, 2.4)},
        lambda rt: {"rt": rt.mask(LATE, 2 + np.resize([0, 0.015, 0.017], 120))},
        lambda rt: {"rt": rt, "responded": 1 * ~LATE},
    ],
)
def test_timeouts(trials, truth, logged):
    table = trials("ex-gaussian", truth[["subject", "trial"]].assign(**logged(truth["rt"])))
    assert table["trial"].tolist() == truth["trial"][~LATE].tolist()


GORILLA = {"Event Index": 1, "Zone Type": "timelimit_screen"}


@pytest.mark.parametrize(
    ("screen", "trial"),
    [
        ({"trial_type": "cue"}, {"trial_type": "target"}),
        ({"trial_type": "html", "time_elapsed": 1, "stimulus": "+"}, {"stimulus": "<<<"}),
        (GORILLA, {"Zone Type": np.where(LATE, "timelimit_screen", "response_keyboard")}),
    ],
)
def test_screens_that_nobody_answers_are_no_timeouts(trials, truth, screen, trial):
    screens = truth[["subject", "trial"]].assign(**screen)
    both = pd.concat([screens, screens.assign(rt=truth["rt"].mask(LATE), **trial)]).sort_index(kind="stable")
    table = trials("ex-gaussian", both, "--deadline", 3)
    assert table["censored"].tolist() == LATE.tolist()


def test_a_bids_run_in_two_folders_is_not_doubled(command, truth, tmp_path):
    for folder, ending in (("func", "events"), ("beh", "beh")):
        (tmp_path / "sub-1" / folder).mkdir(parents=True)
        truth[["rt"]].to_csv(tmp_path / "sub-1" / folder / f"sub-1_task-a_run-1_{ending}.tsv", index=False)
    assert "are of the same run" in command("read", "ex-gaussian", tmp_path)[2]


def test_jspsych_records_under_a_key_for_each_person(trials, truth, tmp_path):
    people = truth.assign(trial_type="html", time_elapsed=1).groupby("subject")
    lists = (f'"key{who}": {own.to_json(orient="records")}' for who, own in people)
    (tmp_path / "data.json").write_text("{" + ",".join(lists) + "}")
    assert trials("ex-gaussian", [tmp_path / "data.json"])["rt"].tolist() == truth["rt"].tolist()
