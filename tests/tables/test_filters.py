import pytest

from stanpsych.errors import InputError

DATA = (
    "Subject,trial,RT,correct,kind,loop.thisN,odd name,practice|"
    "200,1,0.5,1,word,,1,TRUE|200,2,0.6,0,word,0,2,FALSE|"
    "007,3,0.7,1,a & b,1,3,FALSE|pilot,4,0.8,1,word,2,4,FALSE"
)
SESSIONS = "id,trial,deck,net|1,1,A,5|1,2,B,5|1,3,C,5|2,1,D,5|2,2,A,5"


@pytest.mark.parametrize(
    ("where", "trials"),
    [
        ("correct == 1 and kind == 'word'", [1, 4]),
        ("correct == 1 & kind == 'a & b'", [3]),
        ("correct == 0 | ~(trial < 4)", [2, 4]),
        ("participant == 200", [1, 2]),
        ("Subject in [7, 'pilot']", [3, 4]),
        ("participant == '007'", [3]),
        ("participant != 'pilot' and participant <= 7", [3]),
        ("kind not in ['word']", [3]),
        ("kind.isin(['a & b'])", [3]),
        ("1 < `odd name` <= 3", [2, 3]),
        ("loop.thisN >= 0", [2, 3, 4]),
        ("loop.thisN.isna()", [1]),
        ("trial % 2 == 0", [2, 4]),
        ("trial == correct", [1]),
        ("not practice", [2, 3, 4]),
        ("practice == True", [1]),
        ("rt.notna()", [1, 2, 3, 4]),
    ],
)
def test_expressions(read, where, trials):
    assert sorted(read("times", DATA, where=where).table.trial) == trials


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("corect == 1", "The closest is 'correct'"),
        ("kind == 'wrod'", "never 'wrod'.*'a & b', 'word'"),
        ("kind == word", "'word', which is no column"),
        ("participant == 201", "never '201'"),
        ("kind > 1", "'word' is not a number"),
        ("correct = 1", "Compare with =="),
        ("correct == 2", "no trials are left"),
        ("rt > 0.55", "--window"),
        ("correct == 1 and 1000 * RT < 700", "--window"),
        ("__import__('os').getcwd() == 'x'", "not allowed"),
        ("kind.__class__ == 1", "no column"),
        ("[x for x in kind]", "not a test"),
        ("9 ** 9 ** 9 > trial", "not allowed"),
        ("not " * 5000 + "practice", "no expression|too long"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_expressions(read, where, message):
    with pytest.raises(InputError, match=message):
        read("times", DATA, where=where)


def test_another_spelling_is_not_quietly_filtered_out(read):
    with pytest.raises(InputError, match="row 3: 'Word' is nearly 'word'"):
        read("times", "rt,kind|0.5,word|0.6,Word", where="kind == 'word'")


def test_bad_values_in_removed_rows_do_not_matter(read):
    assert list(read("times", "id,rt,ok|1,0.5,1|,oops,0|1,-3,0", where="ok == 1").table.rt) == [0.5]


def test_a_window_cuts_in_seconds(read):
    trials = read("times", "rt|100|500|3500", window="0.2,3")
    assert (list(trials.table.rt), trials.reading.left_out) == ([0.5], {"outside --window": 2})


def test_a_learner_still_learns_from_what_where_removes(read):
    assert list(read("net_only", SESSIONS, where="trial > 1").table.scored) == [
        False,
        True,
        True,
        False,
        True,
    ]
    table = read("net_only", SESSIONS, where="trial > 2").table
    assert (list(table.participant), list(table.scored)) == (["1"] * 3, [False, False, True])


def test_drop_removes_a_learners_trials(read):
    table = read("net_only", SESSIONS, drop="trial == 1").table
    assert (list(table.trial), table.scored.all()) == ([2, 3, 2], True)
