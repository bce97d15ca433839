"""Stan accepts a few things that its C++ cannot express."""

from pathlib import Path

import pandas as pd
import pytest

import stanpsych

LEARNER = Path(__file__).parents[1] / "defaults" / "cases" / "cued_learner.stan"
MIXED = "    return cue == 1 ? chosen : value;"


def test_the_error_names_the_users_line(tmp_path):
    lines = [
        LEARNER.read_text().partition("functions {")[0] + "functions {",
        "  vector cued_learner_logits(vector value, real rate, real rho, real bias) {",
        "    return rate * rho * value + [0, bias]';",
        "  }",
        "  vector cued_learner_learn(vector value, vector chosen, int cue) {",
        MIXED,
        "  }",
        "}",
    ]
    (file := tmp_path / LEARNER.name).write_text("\n".join(lines))
    table = pd.DataFrame({"cue": [1, 2, 1, 2], "go": [1, 2, 2, 1], "outcome": [1, 0, 1, 0]})
    line = file.read_text().split("\n").index(MIXED) + 1
    with pytest.raises(stanpsych.InputError, match=rf"cued_learner.stan\W+line {line}\b"):
        stanpsych.fit(file, table, seed=1, quiet=True)
