from pathlib import Path

import pytest

from stanpsych.model.file import read_model
from stanpsych.options import ReadOptions
from stanpsych.tables.read import read_trials

CHOICE_AND_TIME = 'rt = { type = "response_time" }\nresponse = { type = "choice", options = 2 }'
DECKS = 'deck = { type = "choice", options = ["A", "B", "C", "D"] }'
MODELS = {
    "times": ("distribution", 'rt = { type = "response_time" }'),
    "two_choices": ("distribution", CHOICE_AND_TIME),
    "race": ("distribution", CHOICE_AND_TIME + '\nstimulus = { type = "choice", role = "given" }'),
    "accuracy": ("distribution", 'response = { type = "choice", options = ["correct", "error"] }'),
    "counts": ("distribution", 'k = { type = "count", upper = "n" }\nn = { type = "count", lower = 1 }'),
    "gambling": ("learner", DECKS + '\nwin = { type = "win" }\nloss = { type = "loss" }'),
    "net_only": ("learner", DECKS + '\nnet = { type = "net" }'),
    "bandit": ("learner", 'choice = { type = "choice" }\nreward = { type = "net" }'),
}


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, (kind, columns) in MODELS.items():
        lines = ["/// model", f'kind = "{kind}"', "[columns]", *columns.split("\n"), "[parameters]"]
        lines += ['p = { lower = 0, upper = 1, prior = "uniform" }', "///"]
        (folder / f"{name}.stan").write_text("".join(f"// {line}\n" for line in lines) + "functions {\n}\n")
    return {name: read_model(folder / f"{name}.stan") for name in MODELS}


@pytest.fixture(scope="session")
def read(models, tmp_path_factory):
    """Read trials from a path, a DataFrame, or a file's content, where '|' is short for a new line."""
    path = tmp_path_factory.mktemp("tables") / "data.csv"

    def read(model, data, *, predictors=(), responses=True, **options):
        if isinstance(data, str | bytes):
            path.write_bytes(data.replace("|", "\n").encode() if isinstance(data, str) else data)
            data = path
        return read_trials(models[model], data, ReadOptions.of(**options), predictors=predictors, responses=responses)

    return read


@pytest.fixture
def write(tmp_path):
    def write(name, text) -> Path:
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text.replace("|", "\n"), encoding="utf-8")
        return path

    return write
