import pytest

import stanpsych
from stanpsych.model.source import Source
from stanpsych.stan.build import stanc

DATA = {"distribution": "response-times", "learner": "igt", "program": None}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def data_for(kind):
    return stanpsych.example(DATA[kind]) if DATA[kind] else {"n": 10, "k": 9}


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("name", ["my-idea", "gamma"])
def test_a_new_file_is_valid_stan_even_under_one_of_stans_names(name, kind):
    stanpsych.new(name, kind=kind)
    assert "parameters" in stanc(Source.of(stanpsych.code(name, data_for(kind))), "--info")


def test_a_file_outside_the_checkout_is_listed_and_has_its_own_help(command):
    assert command("new", "my-idea", "--kind", "learner")[0] == 0
    assert "my-idea" in command("models")[1]
    status, out, _ = command("fit", "my-idea", "--help")
    assert (status, "choice sensitivity" in out) == (0, True)


def test_a_file_is_never_replaced_unasked(command):
    path = stanpsych.new("mine")
    path.write_text("my work")
    assert command("new", "mine")[0] == 2
    assert path.read_text() == "my work"


@pytest.mark.parametrize(("name", "cause"), [("ev", "built in"), ("2afc", "start with a letter"), ("a b", "letters")])
def test_bad_names_are_refused(name, cause):
    with pytest.raises(stanpsych.InputError, match=cause):
        stanpsych.new(name)


@pytest.mark.slow
@pytest.mark.parametrize("kind", DATA)
def test_a_new_file_verifies_and_fits(kind):
    path = stanpsych.new("my-idea", kind=kind)
    assert stanpsych.verify(path).passed
    assert stanpsych.fit(path, data_for(kind), seed=1).converged
