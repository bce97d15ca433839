"""Invented files, laid out as experiment programs and other packages save them."""

import io
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from stanpsych.errors import InputError

FILES = Path(__file__).parent / "files"
GUIDE = Path(__file__).parents[2] / "docs" / "data-files.md"
MEASURES = {
    "trials": len,
    "people": lambda table: table["participant"].nunique(),
    "sessions": lambda table: len(table.groupby(["participant", "session"])),
    "runs": lambda table: len(table.groupby(["participant", "run"])),
    "seconds": lambda table: round(observed(table)["rt"].sum(), 3),
    "correct": lambda table: (observed(table)["response"] == observed(table)["stimulus"]).sum(),
    "censored": lambda table: table["censored"].sum(),
    "wins": lambda table: table["win"].sum(),
    "losses": lambda table: table["loss"].abs().sum(),
}


def observed(table):
    return table[~table["censored"].astype(bool)] if "censored" in table else table


@pytest.fixture
def run(command, monkeypatch):
    monkeypatch.chdir(FILES)
    return lambda line: command("read", *shlex.split(line))


@pytest.fixture
def expect(run):
    def expect(line, **right):
        status, out, err = run(line)
        assert status == 0, err
        table = pd.read_csv(io.StringIO(out))
        assert {name: MEASURES[name](table) for name in right} == right
        return table, err

    return expect


@pytest.fixture
def ways(run):
    """The options that a stop offers, in its order."""

    def ways(line):
        status, _, err = run(line)
        assert status == 2
        return re.findall(r"(?m)^  (--.*?)(?:   \(.*)?$", err)

    return ways


IN_THE_GUIDE = {
    "PsychoPy": ("psychopy.csv", {"trials": 5, "seconds": 2.5, "correct": 4}),
    "jsPsych": ("jspsych.json", {"trials": 12, "seconds": 6.84, "correct": 11}),
    "E-Prime": ("eprime_log.txt", {"trials": 10, "seconds": 6.122}),
    "Inquisit": ("inquisit_timeouts.iqdat", {"trials": 25, "seconds": 12.562, "correct": 22}),
    "OpenSesame": ("opensesame_timeouts.csv", {"trials": 25, "seconds": 12.562, "correct": 22}),
    "Gorilla": ("gorilla.csv", {"trials": 24, "people": 3, "seconds": 13.608}),
    "PEBL": ("pebl_igt_two_people.csv", {"trials": 24, "people": 2, "wins": 1800, "losses": 2175}),
    "lab.js": ("labjs.csv", {"trials": 8, "seconds": 4.232}),
    "BIDS": ("bids", {"trials": 32, "people": 2, "runs": 4, "seconds": 16.814}),
    "hBayesDM": ("hbayesdm_igt.txt", {"trials": 5, "people": 2, "wins": 350, "losses": 1450}),
    "HDDM": ("hddm_signed.csv", {"trials": 30, "correct": 26, "seconds": 16.314}),
    "HSSM": ("hssm_deadline_column.csv", {"trials": 30, "censored": 3, "seconds": 13.865}),
    "EMC2": ("trials.rds", {"trials": 36, "people": 3, "correct": 32, "seconds": 20.031}),
    "fast-dm": ("fastdm_headerless.dat", {"trials": 20, "correct": 18, "seconds": 10.396}),
}


@pytest.mark.parametrize(
    ("program", "model", "options"),
    re.findall(r"(?m)^\| (\S+) \| `stanpsych read (\S+) [^ `]+(.*?)`", GUIDE.read_text()),
)
def test_the_guides_command_reads_the_programs_file(expect, program, model, options):
    file, right = IN_THE_GUIDE[program]
    expect(f"{model} {file} {options}", **right)


def test_the_guide_has_every_program():
    assert all(f"| {program} | `stanpsych read" in GUIDE.read_text() for program in IN_THE_GUIDE)


@pytest.mark.parametrize(
    ("line", "trials", "correct"),
    [
        ("hddm_stim.csv", 40, 35),
        ("stim_column.csv", 300, 287),
        ("direction_hit.csv", 400, 298),
        ("emc2_subjects.csv --column response=R", 36, 32),
        ("error_column.csv --column response=Error", 40, 35),
        ("fastdm_comment_header.dat", 20, 18),
    ],
)
def test_what_was_correct(expect, line, trials, correct):
    expect(f"ddm {line}", trials=trials, correct=correct)


def test_counterbalanced_keys_stop_and_the_first_option_is_right(expect, ways):
    expect(f"ddm counterbalanced_keys.csv {ways('ddm counterbalanced_keys.csv')[0]}", trials=80, correct=72)


def renamed(tmp_path, file, old, new):
    (tmp_path / file).write_text((FILES / file).read_text().replace(old, new, 1))
    return shlex.quote(str(tmp_path / file))


@pytest.mark.parametrize("name", ["subjects", "subnum", "sbj", "sona_id", "Participant Private ID"])
def test_usual_ids(expect, tmp_path, name):
    expect(f"ex-gaussian {renamed(tmp_path, 'emc2_subjects.csv', 'subjects', name)}", people=3, seconds=20.031)


@pytest.mark.parametrize("name", ["kod", "Versuchsperson", "x", "who is it"])
def test_a_column_that_behaves_like_an_id_stops(expect, ways, tmp_path, name):
    line = f"ex-gaussian {renamed(tmp_path, 'emc2_subjects.csv', 'subjects', name)}"
    first, *_, last = ways(line)
    expect(f"{line} {first}", people=3, trials=36)
    expect(f"{line} {last}", people=1, trials=36)


@pytest.mark.parametrize("given", ["bids", shlex.join(map(str, FILES.glob("bids/sub-*/func/*.tsv")))], ids=len)
def test_bids_runs_are_not_people(expect, given):
    table, _ = expect(f"ex-gaussian {given}", people=2, runs=4, trials=32, seconds=16.814)
    people = table[["participant", "group", "age"]].drop_duplicates().to_numpy().tolist()
    assert people == [["sub-01", "patient", 41], ["sub-02", "control", 37]]


@pytest.mark.parametrize(
    "line",
    [
        "ex-gaussian pebl_timeouts.csv",
        "ex-gaussian opensesame_timeouts.csv",
        "ex-gaussian inquisit_timeouts.iqdat",
        "ex-gaussian timeout_blank_response.csv",
        "ddm hddm_999.csv",
    ],
)
def test_timeouts_that_were_logged_with_a_time(expect, run, line):
    assert "Left out 5: no response" in expect(line, people=2, trials=25, seconds=12.562)[1]
    expect(f"{line} --deadline 1.5", trials=30, censored=5, seconds=12.562)
    status, _, err = run(f"{line} --missing=-77")
    assert status == 2
    assert "matches no response" in err


@pytest.mark.parametrize(
    ("line", "right"),
    [
        *((file, (12, 1, 6.84)) for file in ("jspsych6.csv", "jspsych_pretty.json", "jspsych_jatos.txt")),
        ("edataaid_block_level.txt --column rt=Rating.RT", (4, 1, 5.582)),
        *((f"trials.{kind}", (36, 3, 20.031)) for kind in ("rds", "rda", "parquet", "dta", "csv.gz", "mat")),
    ],
)
def test_only_the_trials_are_read(expect, line, right):
    expect(f"ex-gaussian {line}", **dict(zip(("trials", "people", "seconds"), right, strict=True)))


def test_an_eprime_log_names_its_person(expect):
    assert set(expect("ex-gaussian eprime_log.txt")[0]["participant"]) == {17}


def test_the_pairs_of_a_learning_task_are_sessions(expect, ways, tmp_path):
    expect("rescorla-wagner hddm_rl_split_by.csv", people=2, sessions=6)
    line = f"rescorla-wagner {renamed(tmp_path, 'hddm_rl_split_by.csv', 'split_by', 'pair')}"
    expect(f"{line} {ways(line)[0]}", people=2, sessions=6)


def test_repeated_trials_are_explained_by_an_unknown_id(expect, ways, tmp_path):
    line = f"ev {renamed(tmp_path, 'pebl_igt_two_people.csv', 'subNum', 'kod')}"
    expect(f"{line} {ways(line)[0]}", people=2, trials=24, wins=1800, losses=2175)


def test_a_file_with_no_header_asks_for_names(run):
    assert "--names NAME,NAME,NAME, which must include 'rt', 'response'" in run("ddm fastdm_headerless.dat")[2]


def test_times_that_could_be_in_either_unit_stop(read):
    with pytest.raises(InputError, match="--time-unit"):
        read("times", "rt|148.2|151.9|163.0")
    assert read("times", "rt|148.2|151.9|163.0", time_unit="s").table["rt"][0] == 148.2


def test_a_learners_gaps_are_reported(read):
    trials = read("bandit", "trial,choice,reward|1,1,0|3,2,1|5,1,1|7,2,0")
    assert "3 are absent" in trials.reading.describe()
