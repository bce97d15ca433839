"""Whatever is written in a supported form reads back the same."""

import csv
import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stanpsych.tables.csv_text import read_csv_back, write_csv
from stanpsych.tables.files import read_cells
from stanpsych.tables.names import Wanted

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)
IDS = ["007", "Zoë", "NA", "=1+1", "-x", "a, b", "c;d", 'say "hi"', "12", "O'Neil", "Müller €", "null"]


@st.composite
def tables(draw):
    ids = draw(st.lists(st.sampled_from(IDS), min_size=1, max_size=4, unique=True))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    people = np.repeat(ids, rng.integers(2, 7, len(ids)))
    size = len(people)
    return pd.DataFrame(
        {
            "participant": people,
            "trial": np.arange(size) + 1,
            "rt": np.round(
                rng.uniform(0.2, 0.9, size) + (np.arange(size) > 0) * rng.random(size),
                draw(st.integers(2, 12)),
            ),
            "deck": rng.choice(list("ABCD"), size),
            "win": rng.choice([0, 50, 100], size),
            "loss": rng.choice([0, -12.5, -1250], size),
        }
    )


def as_text(separator, encoding, decimal=".", **more):
    return lambda frame, _: frame.to_csv(index=False, sep=separator, decimal=decimal, **more).encode(encoding)


def as_workbook(frame, folder):
    with pd.ExcelWriter(folder / "a.xlsx") as writer:
        frame.to_excel(writer, index=False, startrow=2, startcol=1)
        for row in writer.sheets["Sheet1"]:
            for cell in row:
                cell.data_type = cell.data_type.replace("f", "s")  # An id of =1+1 is text.
    return folder / "a.xlsx"


def as_spss(frame, folder):
    pyreadstat.write_sav(frame, folder / "a.sav")
    return folder / "a.sav"


FORMS = {
    "csv": as_text(",", "utf-8"),
    "german csv": as_text(";", "cp1252", ",", lineterminator="\r\n"),
    "unicode text": as_text("\t", "utf-16"),
    "all quoted": as_text(",", "utf-8-sig", ",", quoting=csv.QUOTE_ALL),
    "spaces": as_text(" ", "utf-8"),
    "workbook": as_workbook,
    "spss": as_spss,
    "dataframe": lambda frame, _: frame,
}


@pytest.mark.parametrize("form", FORMS)
@quick
@given(frame=tables(), seed=st.integers(0, 99))
def test_any_form_and_order_reads_back(read, tmp_path_factory, form, frame, seed):
    shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    data = FORMS[form](shuffled, tmp_path_factory.getbasetemp())
    table = read("gambling", data).table
    assert table.participant.equals(read("gambling", frame).table.participant)
    expected = frame.assign(deck=frame.deck.map("ABCD".index) + 1)
    assert table.sort_values("trial")[list(frame)].to_dict("list") == expected.to_dict("list")


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("gambling", {"where": "trial > 1"}),
        ("net_only", {"column": "trial="}),
        ("times", {"deadline": 1.0}),
        ("times", {"column": "rt=rt", "where": "trial > 1"}),
    ],
)
@quick
@given(frame=tables())
def test_the_print_out_reads_back_without_options(read, model, options, frame):
    if model != "times" or "column" in options:
        frame = frame.assign(latency=1, trial_index=1)
    trials = read(model, frame, **options)
    write_csv(trials.table, printed := io.StringIO())
    again = read(model, printed.getvalue().encode())
    pd.testing.assert_frame_equal(again.table, trials.table, check_exact=True)


@quick
@given(seed=st.integers(0, 2**32))
def test_order_changes_nothing_when_trial_numbers_restart(read, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": np.repeat(["b", "a"], 30), "trial": np.arange(60) % 10, "rt": rng.random(60) + 0.2})
    frame["cue"] = rng.choice(["x", "y", "3"], 60)
    shuffled = frame.sample(frac=1, random_state=rng)
    pd.testing.assert_frame_equal(read("times", shuffled).table, read("times", frame).table)


@settings(quick, max_examples=150)
@given(
    texts=st.lists(st.sampled_from(IDS) | st.text("=+-@'\t\r\n ,\"a1ë", min_size=1, max_size=5), min_size=1),
    number=st.floats(allow_nan=False),
)
def test_our_csv_holds_no_formula_and_reads_back_exactly(tmp_path_factory, texts, number):
    path = tmp_path_factory.getbasetemp() / "ours.csv"
    frame = pd.DataFrame({"label": texts, "=mean": number})
    write_csv(frame, path)
    with path.open(newline="", encoding="utf-8") as stream:
        header, *rows = csv.reader(stream)
    for cell in header + [row[0] for row in rows]:
        assert not cell.lstrip().startswith(tuple("=+-@")) or cell[1:].isdigit()
    pd.testing.assert_frame_equal(read_csv_back(path, ["label"]), frame, check_exact=True)


def test_another_tasks_table_is_read_as_cells(write):
    path = write("sliders.csv", "Ratings||Worker;Item;bin 1;bin 2|007;coffee;0,25;1|NA;tea;0;oops")
    cells = read_cells(path, [Wanted(name="participant", aliases=("worker",)), Wanted(name="item")])
    assert list(cells.text("participant")) == ["007", "NA"]
    assert list(cells.numbers("bin 1")) == [0.25, 0]
    with pytest.raises(ValueError, match=r"sliders.csv, column 'bin 2', row 5: 'oops' is not a number"):
        cells.numbers("bin 2")


def test_our_csv_is_utf8_whatever_the_locale():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    write_csv(pd.DataFrame({"id": ["Zoë"]}), stream)
    assert stream.buffer.getvalue() == "id\nZoë\n".encode()
