"""Files as they are really saved."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from stanpsych.errors import InputError
from stanpsych.tables import limits

CLEAN = "participant,trial,rt|Zoë,1,0.5|Zoë,2,1.25|007,1,0.714|"
SAME = {
    "semicolons and decimal commas": "participant;trial;rt|Zoë;1;0,5|Zoë;2;1,250|007;1;0,714",
    "quoted decimal commas": 'participant,trial,rt|Zoë,1,"0,5"|Zoë,2,"1,250"|007,1,"0,714"',
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace("|", "\n").replace(",", "|").encode(),
    "aligned": "  participant trial    rt|  Zoë   1   0.5 |  Zoë   2   1.25|  007   1   0.714",
    "aligned with tabs": "participant\ttrial\trt|Zoë\t\t1\t0.5|Zoë\t\t2\t1.25|007\t\t1\t0.714",
    "windows lines": CLEAN.replace("|", "\r\n"),
    "old mac lines": CLEAN.replace("|", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace("|", "\n").encode("utf-16"),
    "windows-1252": CLEAN.replace("|", "\n").encode("cp1252"),
    "a padding NUL": CLEAN.replace("Zoë", "Zoë\0", 1),
    "separate accents": CLEAN.replace("ë", "e\u0308", 1),
    "title": "RT data, first study||" + CLEAN,
    "a title that names columns": "Subject trial RT session|" + CLEAN,
    "details above": "participant,12|date,today|" + CLEAN,
    "separator line": "sep=,|" + CLEAN,
    "empty rows": CLEAN.replace("|007", "||  |,,|007") + ",,||",
    "trailing separators": CLEAN.replace("|", ",|"),
    "trailing separators below the header": "participant,trial,rt|Zoë,1,0.5,|Zoë,2,1.25,|007,1,0.714,",
    "spaces": 'participant , trial, rt| "Zoë", 1, 0.5|Zoë , 2, 1.25 |007, 1, 0.714',
    "header in words": CLEAN.replace("participant,trial,rt", "Subject ID,Trial No.,Reaction Time (s)"),
    "joined files": CLEAN.replace("|007", "|participant,trial,rt|007"),
    "units": CLEAN.replace("rt|", "rt|-,-,s|"),
    "totals": CLEAN + "Total,,2.464",
    "milliseconds": "participant,trial,rt|Zoë,1,500|Zoë,2,1250|007,1,714",
    "thousands commas": 'participant,trial,rt|Zoë,1,500|Zoë,2,"1,250"|007,1,714',
    "thousands spaces": "participant;trial;rt|Zoë;1;500|Zoë;2;1\u00a0250|007;1;714",
    "thousands points": "participant;trial;rt|Zoë;1;500,0|Zoë;2;1.250|007;1;714,0",
    "exponents and lists": "participant,trial,rt|Zoë,1.0,5E-01|Zoë,2.0,[1.25]|007,1.0,.714",
}
EXPECTED = {"participant": ["007", "Zoë", "Zoë"], "trial": [1, 1, 2], "rt": [0.714, 0.5, 1.25]}


@pytest.mark.parametrize("form", SAME)
def test_a_saved_form_gives_the_clean_trials(read, form):
    assert read("times", SAME[form]).table.to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("participant,rt|", "no rows"),
        ("1,1,0.5|1,2,0.6", "no header"),
        ("participant,rt|1,0.5|1,0,6|1,0.7", "row 3: more values"),
        ("trial,rt|1,0,5|2,0,6|3,0,7", "row 2, 3, 4: more values"),
        ('participant,rt|1,0.5|"1,0.6|1,0.7', "row 3: a quotation mark"),
        ("participant block rt|1 1 0.5|1 0.6", "row 3: fewer values"),
        ("Title||participant,rt|1,0.5||1,fast|1,#DIV/0!", r"data.csv, column 'rt', rows 6, 7: 'fast' is not"),
        ("participant,rt|1,0.5|1,inf", "row 3: 'inf' is not a number"),
        ("participant;rt|1;500|1;1.250", "row 3: '1.250' could be 1.25 or 1250. Give --decimal"),
        (
            "participant,latncy,foo|1,0.5,2",
            "no column 'rt'. The closest is 'latncy'. Columns found: participant, latncy, foo",
        ),
        ("rt,latency|0.5,0.6", "'rt', 'latency' could each be 'rt'.\\s+--column rt=rt .*\\s+--column rt=latency"),
        ("id\tmean rt|1 a\t0.5", "no column 'rt'"),
        ("rt,rt|0.5,0.6", "could each be 'rt'"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not text"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (b"$FL2 cut short", "cannot be read as an SPSS file"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read("times", content)


def test_options_settle_what_a_file_leaves_open(read):
    assert list(read("times", "participant;rt|1;500|1;1.250", decimal="comma").table.rt) == [0.5, 1.25]
    assert list(read("times", "rt,latency|0.5,0.6", column="rt=LATENCY").table.rt) == [0.6]
    assert read("times", "id,rt\n{},0.5".format("Юля").encode("cp1251"), encoding="cp1251").participants == ["Юля"]
    with pytest.raises(InputError, match="--encoding"):
        read("times", CLEAN, encoding="klingon")
    with pytest.raises(InputError, match="Did you mean 'rt'"):
        read("times", CLEAN, column="rtt=rt")


def test_a_lone_column_is_one_person_named_after_the_file(read):
    assert read("times", "rt|0,5|0,6").table.to_dict("list") == {
        "participant": ["data"] * 2,
        "rt": [0.5, 0.6],
    }


@pytest.mark.parametrize("text", ['"id","rt"|"1",7,0.5|"2",7,0.6', "id rt|1 7 0.5|2 7 0.6"])
def test_row_names_from_r_do_not_shift_the_columns(read, text):
    assert read("times", text).table[["participant", "rt"]].to_numpy().tolist() == [["7", 0.5], ["7", 0.6]]


@pytest.mark.parametrize("loss", ["\u2212250", "(250)", "250-", "-$250", "-250.00", "-\uff12\uff15\uff10"])
def test_ways_to_write_a_negative_amount(read, loss):
    assert list(read("net_only", f"deck,net|A,{loss}").table.net) == [-250]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def test_the_table_is_found_in_a_workbook(read):
    rows = [
        [],
        [None, "A study"],
        [None, "ID", "trial", "RT"],
        [None, "Zoë", 1, 0.5],
        [None, "Zoë", "2", "1,25"],
    ]
    content = workbook(notes=[["Read me"]], data=[*rows, [None, "007", 1, 0.714]])
    assert read("times", content).table.to_dict("list") == EXPECTED
    with pytest.raises(InputError, match="column 'RT', row 6: 'x'"):
        read("times", workbook(data=[*rows, [None, 7, 1, "x"]]))


def test_two_sheets_of_data_need_a_choice(read):
    content = workbook(first=[["rt"], [0.5]], second=[["rt"], [0.6]])
    with pytest.raises(InputError, match=r"'first', 'second'.*--sheet"):
        read("times", content)
    assert list(read("times", content, sheet="second").table.rt) == [0.6]


def test_spss_labels_name_the_levels(read, tmp_path):
    frame = pd.DataFrame({"id": [1.0, 2.0, 2.0], "group": [1.0, 2.0, 2.0], "rt": [500.0, 600.0, -9.0]})
    labels = {"group": {1: "young", 2: "old"}}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels, missing_ranges={"rt": [-9]})
    table = read("times", tmp_path / "a.sav").table
    assert table.to_dict("list") == {"participant": ["1", "2"], "rt": [0.5, 0.6], "group": ["young", "old"]}


def test_a_dataframe_is_read_and_left_alone(read):
    frame = pd.DataFrame({"Subject": pd.Categorical(["b", "a", "a"]), "rt": pd.array([500, None, 600], "Int64")})
    frame = frame.assign(clicks=[[1], [2], [3]]).set_index("Subject")
    before = frame.copy()
    table = read("times", frame).table
    assert table[["participant", "rt"]].to_numpy().tolist() == [["a", 0.6], ["b", 0.5]]
    table.loc[0, "rt"] = 9
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("late", [{}, {"id": "a much longer id"}, {"note": "two\nlines\n" * 3000}, {"rt": "-"}])
@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}])
def test_a_long_file_loses_nothing(read, late, form):
    rt = 0.3 + np.random.default_rng(1).random(3000)
    frame = pd.DataFrame({"id": "007", "note": "plain text", "rt": rt}, dtype=object)
    for name, value in late.items():
        frame.loc[2999, name] = value
    table = read("times", frame.infer_objects().to_csv(index=False, **form).encode()).table
    frame = frame[frame.rt != "-"]
    assert table[["participant", "note", "rt"]].to_numpy().tolist() == [
        [name, note.strip(), time] for name, note, time in frame.to_numpy()
    ]


@pytest.mark.parametrize(
    ("limit", "what"), [("BYTES", "bytes"), ("ROWS", "rows"), ("COLUMNS", "columns"), ("CELLS", "cells")]
)
def test_limits(read, monkeypatch, limit, what):
    monkeypatch.setattr(limits, f"MAX_{limit}", 2)
    with pytest.raises(InputError, match=f"{what} are more than the limit of 2"):
        read("times", CLEAN)


def test_a_workbook_is_measured_before_it_is_unpacked(read, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ900000"] = "rt", 1
    book.save(stream := io.BytesIO())
    with pytest.raises(InputError, match="cells are more than"):
        read("times", stream.getvalue())
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 200_000)
    with pytest.raises(InputError, match="unpacked bytes"):
        read("times", stream.getvalue())
