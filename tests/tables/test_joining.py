"""What is known of people from outside their trials: a table of them, and the names of their files."""

import pandas as pd
import pytest

from stanpsych.errors import InputError

TRIALS = "subject,session,rt|007,1,0.5|007,2,0.6|12,1,0.7|13,1,0.8"


def test_unmatched_ids_are_listed_on_both_sides_and_their_trials_stay(read, write):
    trials = read("times", TRIALS, people=write("people.csv", "subject;score|12;2,5|7;1,5|99;3,5"))
    assert trials.table["score"].fillna(0).tolist() == [1.5, 1.5, 2.5, 0]
    said = trials.reading.describe()
    assert "whose trials are kept: '13'" in said
    assert "but no trials: '99'" in said


def test_a_formula_stops_at_someone_who_has_no_row(read, write):
    with pytest.raises(InputError, match="score"):
        read("times", TRIALS, predictors=["score"], people=write("people.csv", "id,score|12,2|007,1"))


def test_a_row_for_each_session(read):
    people = pd.DataFrame({"subject": ["13", "12", "007", "007"], "session": [1, 1, 2, 1], "dose": [4, 3, 2, 1]})
    assert read("times", TRIALS, people=people).table["dose"].tolist() == [1, 2, 3, 4]


def test_a_filter_sees_the_joined_columns(read, write):
    people = write("people.csv", "id,group|007,a|12,b|13,a")
    assert read("times", TRIALS, people=people, where="group == 'b'").table["rt"].tolist() == [0.7]


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ("id,score|12,1|12,2", "more than one row"),
        ("id,score|a,1|b,2", "No id matches"),
        ("name,score|12,1|13,2", "needs a column of ids"),
        ("id,rt|12,1|13,2", "both have 'rt'"),
    ],
)
def test_a_table_that_cannot_be_joined(read, write, people, message):
    with pytest.raises(InputError, match=message):
        read("times", TRIALS, people=write("people.csv", people))


def test_names_of_files_that_could_mean_sessions_stop(read, write):
    names = ["p1_pre", "p1_post", "p2_pre", "p2_post", "p3_pre", "p3_post"]
    files = [write(f"{name}.csv", f"rt|0.{at + 3}") for at, name in enumerate(names)]
    with pytest.raises(InputError, match=r'--file-names "\{participant\}_\{session\}"   \(3 people'):
        read("times", files)
    table = read("times", files, file_names="{participant}_{session}").table
    assert table.set_index(["participant", "session"])["rt"]["p2", "post"] == 0.6
    assert table["participant"].nunique() == 3


def test_bids_tasks_sessions_and_the_order_of_runs(read, tmp_path):
    for task, session, run in [("go", 1, 10), ("go", 1, 2), ("go", 2, 1), ("stop", 1, 1)]:
        folder = tmp_path / "sub-a" / f"ses-{session}" / "beh"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"sub-a_ses-{session}_task-{task}_run-{run}_beh.tsv").write_text(f"choice\treward\n1\t{run}\n2\t0\n")
    with pytest.raises(InputError, match=r"--task go\n  --task stop"):
        read("bandit", tmp_path)
    with pytest.raises(InputError, match="start afresh in each run"):
        read("bandit", tmp_path, task="go")
    table = read("bandit", tmp_path, task="go", column={"session": "session"}).table
    assert table["reward"].tolist() == [2, 0, 10, 0, 1, 0]
    assert table["session"].tolist() == list("111122")
    assert read("bandit", tmp_path, task="go", column={"session": "run"}).table["session"].nunique() == 3
