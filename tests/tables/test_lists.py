import pandas as pd
import pytest

from stanpsych.errors import InputError
from stanpsych.model.catalogue import find_model
from stanpsych.options import ReadOptions
from stanpsych.tables.lists import list_matrix
from stanpsych.tables.read import read_trials

RECALL = pd.DataFrame({"list": list("ababa"), "retention": [9, 4, 6, 2, 3], "recalled": 3, "presented": 5})
LONG, SHORT = [9, 6, 3], [4, 2, 0]


def read(table=RECALL, **options):
    return read_trials(find_model("simple"), table, ReadOptions(**options)).table


def lists(table):
    return list_matrix(table["list_retention"]).tolist()


def test_each_row_carries_its_list():
    assert lists(read()) == [LONG, SHORT, LONG, SHORT, LONG]


def test_unscored_items_stay_in_their_list_and_dropped_ones_do_not():
    selected = read(where="retention > 3")
    assert lists(selected) == lists(read(selected)) == [LONG, SHORT, LONG]
    assert lists(read(drop="retention <= 3")) == [[9, 6], [4, 0], [9, 6]]


def test_people_have_their_own_lists():
    assert lists(read(RECALL.assign(list="a", participant=[1, 2, 1, 2, 1]))) == [LONG] * 3 + [SHORT] * 2


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (RECALL.drop(columns="list"), "no column 'list'"),
        (RECALL.assign(retention=[9, 4, 9, 2, 3]), "twice in one list"),
        (RECALL.assign(list_retention="9 6 3"), "this row's own"),
    ],
)
def test_doubtful_lists_are_refused(table, cause):
    with pytest.raises(InputError, match=cause):
        read(table)
