import numpy as np
import pandas as pd
import pytest
from scipy import special

ANALYSIS = """
title = "Rates <b>& more</b>"

[data.rates]
files = "rates.csv"

[defaults]
model = "binomial"
check = false

[fits.flat]

[fits.firm]
prior = { theta = "beta(20, 20)" }

[fits.mine]
model = "my-rate"
check = { replicates = 100 }

[comparisons.priors]
fits = ["flat", "firm"]
"""


@pytest.fixture(scope="session")
def rates():
    """Eight people, whose many attempts pin each one down far more tightly than the group does."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"participant": np.repeat(range(1, 9), 5), "n": 400})
    return table.assign(k=rng.binomial(400, np.repeat(special.expit(rng.normal(0.5, 0.7, 8)), 5)))


@pytest.fixture
def project(tmp_path, rates):
    """An analysis file, in a folder that is not the working one, with its data and a model of its own."""
    folder = tmp_path / "Zoë's project"
    (folder / "user_functions").mkdir(parents=True)
    rates.to_csv(folder / "rates.csv", index=False)
    (folder / "user_functions/my_rate.stan").write_text(
        '// /// model\n// kind = "distribution"\n// prefix = "successes"\n// [columns]\n'
        '// k = { type = "count", upper = "n" }\n// n = { type = "count" }\n// [parameters]\n'
        '// theta = { lower = 0, upper = 1, prior = "beta(2, 2)" }\n// ///\n#include "binomial.stan"\n'
    )
    (folder / "analysis.toml").write_text(ANALYSIS)
    return folder / "analysis.toml"
