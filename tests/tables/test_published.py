"""Real files, against tidy copies or a plain reading by pandas."""

import pandas as pd
import pytest

from stanpsych.errors import InputError

PAYOFFS = ["trial", "deck", "win", "loss"]


def test_ahn_originals(read, datasets):
    table = read("gambling", datasets / "originals/ahn2014").table
    tidy = pd.read_csv(datasets / "ahn2014/igt.csv").sort_values(["participant", "trial"])
    assert list(table.participant) == list(tidy.participant.astype(str))
    assert (table[PAYOFFS].to_numpy() == tidy[PAYOFFS].to_numpy()).all()


def test_steingroever_originals(read, datasets):
    folder = datasets / "originals/steingroever2015"
    choices, wins, losses = (
        [str(folder / f"{kind}_{n}.csv") for n in (95, 100, 150)] for kind in ("choice", "wi", "lo")
    )
    with pytest.raises(InputError, match=r"Subj_1.*--same-id"):
        read("gambling", choices, wins=wins, losses=losses)
    trials = read("gambling", choices, wins=wins, losses=losses, same_id="separate")
    tidy = pd.read_csv(datasets / "steingroever2015/igt.csv")
    assert trials.reading.participants == 617
    assert (trials.table[PAYOFFS].to_numpy() == tidy[PAYOFFS].to_numpy()).all()


def test_psychopy_gambling(read, datasets):
    path = datasets / "exports/psychopy_igt.csv"
    trials = read("gambling", path, column="deck=mouse.clicked_name")
    plain = pd.read_csv(path).dropna(subset="reward")
    assert list(trials.table.deck) == ["ABCD".index(name[-3]) + 1 for name in plain["mouse.clicked_name"]]
    assert list((trials.table.win + trials.table.loss).cumsum() + 2000) == list(plain.total)
    assert list(trials.reading.left_out.values()) == [12]


def test_psytoolkit_gambling(read, datasets):
    table = read("gambling", datasets / "exports/psytoolkit_igt.xlsx").table
    assert len(table) == 100
    assert list(table.win + table.loss) == list(table.AmntAfter - table.AmntBefore)


@pytest.mark.parametrize(
    ("file", "header", "divisor", "options"),
    [
        ("semicolon_stroop.csv", "RT", 1000, {}),
        ("jspsych_v8_keyboard.csv", "rt", 1000, {}),
        ("psychopy_rdk.csv", "dots_keyboard_response.rt", 1, {"column": "rt=dots_keyboard_response.rt"}),
    ],
)
def test_response_time_exports(read, datasets, file, header, divisor, options):
    path = datasets / "exports" / file
    plain = pd.read_csv(path, sep=";" if "semicolon" in file else ",")[header].dropna()
    assert list(read("times", path, **options).table.rt) == list(plain / divisor)


def test_lexical_decisions(read, datasets):
    path, where = datasets / "wagenmakers2008/exp2.csv", "correct == 1 and stimulus_type == 'word'"
    plain = pd.read_csv(path).query(where).sort_values(["participant", "block", "trial"])
    assert list(read("times", path, where=where).table.rt) == list(plain.rt)
