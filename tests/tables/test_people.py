"""Ids, order, and data in many files."""

import hashlib

import pytest

from stanpsych.errors import InputError


def test_ids_come_back_as_typed_in_natural_order(read):
    ids = ["007", "7", "NA", "None", "p2", "p10", "Zoë"]
    assert read("times", "id,rt|" + "|".join(f"{name},0.5" for name in ids[::-1])).participants == ids


@pytest.mark.parametrize(
    ("name", "message"), [("", "missing"), ("#REF!", "spreadsheet"), ("NaN", "gap"), ("P1", "slip for 'p1'")]
)
def test_a_damaged_id_is_not_a_new_person(read, name, message):
    with pytest.raises(InputError, match=f"column 'id', row 2: .*{message}"):
        read("times", f"id,rt|{name},0.5" + "|p1,0.5" * 9)


def test_trials_are_sorted_and_their_counts_may_differ(read):
    table = read("net_only", "id,trial,deck,net|2,1,D,0|1,10,C,0|1,2,B,0|1,1,A,0").table
    assert table[["participant", "deck"]].to_numpy().tolist() == [["1", 1], ["1", 2], ["1", 3], ["2", 4]]


def test_a_repeated_trial_names_the_rows(read):
    with pytest.raises(InputError, match="rows 2, 4: participant '1' has trial 1 more than once"):
        read("net_only", "id,trial,deck,net|1,1,A,0|1,2,B,0|1,1,C,0")
    with pytest.raises(InputError, match="rows 3, 5"):
        read("times", "trial,rt|1,0.5|2,0.6|3,0.7|2,0.8")
    with pytest.raises(InputError, match="rows 2, 5"):
        read("times", "trial,rt" + "|1,0.5|2,0.6|3,0.7" * 2)


def test_trial_numbers_may_restart(read):
    text = "block,trial,rt,deck,net|2,1,0.7,C,0|2,2,0.8,D,0|1,1,0.5,A,0|1,2,0.6,B,0"
    assert list(read("times", text).table.rt) == [0.5, 0.6, 0.7, 0.8]
    assert list(read("times", "trial,rt|1,0.7|2,0.8|1,0.5|2,0.6").table.rt) == [0.5, 0.7, 0.6, 0.8]
    with pytest.raises(InputError, match="--column session=block"):
        read("net_only", text)
    assert list(read("net_only", text, column="session=block").table.deck) == [1, 2, 3, 4]
    assert list(read("net_only", text, column="trial=").table.deck) == [3, 4, 1, 2]


def test_a_folder_has_a_file_for_each_person(read, write):
    first = write("study/p10.csv", "RT,Cue|500,a|600,b")
    write("study/p2.TXT", "rt;cue|0,7;a")
    write("study/p2.log", "not data")
    write("study/.hidden.csv", "not data")
    trials = read("times", first.parent)
    rows = trials.table[["participant", "rt", "cue"]].to_numpy().tolist()
    assert rows == [["p2", 0.7, "a"], ["p10", 0.5, "a"], ["p10", 0.6, "b"]]
    assert trials.reading.files[str(first)] == hashlib.sha256(first.read_bytes()).hexdigest()
    assert "p2.log" in trials.reading.describe()


def test_files_of_one_name_are_told_apart_by_folder(read, write):
    paths = [write(f"{name}/data.csv", "rt|0.5") for name in "ba"]
    assert read("times", paths).participants == ["a/data", "b/data"]
    with pytest.raises(InputError, match="given twice"):
        read("times", [paths[0], paths[0].parent])


def test_an_error_names_the_file_that_has_it(read, write):
    with pytest.raises(InputError, match=r"b.csv, column 'Latency', row 3"):
        read("times", [write("a.csv", "rt|0.5"), write("b.csv", "Latency|0.5|x")])


def test_an_id_in_two_files_is_never_merged_silently(read, write):
    paths = [write(f"{name}.csv", "id,trial,rt|s1,1,0.5") for name in "ab"]
    with pytest.raises(InputError, match=r"'s1' is in the files 'a', 'b'.*--same-id"):
        read("times", paths)
    assert read("times", paths, same_id="separate").participants == ["a/s1", "b/s1"]
    assert list(read("times", paths, same_id="sessions").table.session) == ["a", "b"]
    paths = [write(f"{day}.csv", f"id,session,rt|s1,{day},0.5") for day in "12"]
    assert "one person in several sessions" in read("times", paths).reading.describe()


def test_wide_files_are_matched_by_id_and_trial(read, write):
    choices = write("choice.csv", '"C_1","C_2"|"s1",1,4|"s2",2,')
    wins = str(write("wins.csv", "id,W_2,W_1|s2,,110|s1,50,100"))
    losses = str(write("losses.csv", ",L_1,L_2|s1,0,-25|s2,-1250,"))
    table = read("gambling", choices, wins=wins, losses=losses).table
    assert table.iloc[:, :5].to_numpy().tolist() == [
        ["s1", 1, 1, 100, 0],
        ["s1", 2, 4, 50, -25],
        ["s2", 1, 2, 110, -1250],
    ]
    assert list(read("net_only", choices, wins=wins, losses=losses).table.net) == [100, 25, -1140]
    write("losses.csv", ",L_1,L_2|s1,0,oops|s2,-1250,")
    with pytest.raises(InputError, match=r"losses.csv, column 'L_2', row 2: 'oops'"):
        read("gambling", choices, wins=wins, losses=losses)
    write("losses.csv", ",L_1,L_2|s1,0,0|s3,0,0")
    with pytest.raises(InputError, match="same people"):
        read("gambling", choices, wins=wins, losses=losses)
