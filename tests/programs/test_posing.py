"""What is settled before anything compiles."""

import json
from pathlib import Path

import numpy as np
import pytest

import stanpsych
from stanpsych import InputError
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions

EXAMPLE = Path(__file__).parents[2] / "examples" / "observed_plus.stan"
PLAIN = """data {
  int n;
  array[n] int k;
  matrix[n, 2] x;
}
parameters { real mu; }
model { mu ~ std_normal(); }
"""
DATA = {"n": 2, "k": [1, 0], "x": [[1, 2], [3, 4.5]]}
TEMPLATE = """// /// model
// kind = "program"
// [parameters]
// mu = { prior = "normal(0, 1)" }
// tau = { lower = 0, fixed = 1 }
// [settings]
// repeats = 2
// [presets.wide]
// parameters.mu = { prior = "cauchy(0, 5)" }
// settings = { repeats = 3 }
// ///
data {
  {{ prior_data }}
}
parameters {
  {{ free_parameters }}
}
transformed parameters {
  {{ parameter_values }}
}
model {
  {{ priors }}
  {% for number in range(settings.repeats) %}
  {{ number }} ~ normal(mu, tau);
  {% endfor %}
  // last
}
"""


@pytest.fixture
def write(tmp_path):
    def written(text, name="mine.stan"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n": 2.5}, "'n' holds 2.5, but the program declares it an int"),
        ({"k": [1, 2**31]}, "'k' holds 2147483648"),
        ({"k": [1, float("nan")]}, "'k' holds nan"),
        ({"n": [2]}, "'n' is a list of numbers, but the program declares a single number"),
        ({"x": [1, 2]}, "'x' is a list of numbers, but the program declares an array of 2"),
        ({"x": [[1, 2], [3]]}, "'x' has rows of different lengths"),
        ({"k": [1, None]}, "'k' holds a missing value"),
        ({"k": [1, "two"]}, "'k' holds 'two'"),
    ],
)
def test_bad_data_are_named(write, change, message):
    with pytest.raises(InputError, match=message):
        stanpsych.code(write(PLAIN), DATA | change)


def test_a_missing_variable_is_bad_input(command, write, tmp_path):
    status, _, error = command("fit", EXAMPLE, write('{"n": 10, "K": 9}', "d.json"), "--out", tmp_path / "fit")
    assert status == 2
    assert "needs 'k'" in error and "'K'" in error


@pytest.mark.parametrize(
    ("text", "message"), [("n,k\n10,9", "JSON"), ("[1]", "one JSON object"), ('{"n": 1, "n": 2}', "'n' is given twice")]
)
def test_bad_json(write, text, message):
    with pytest.raises(InputError, match=message):
        stanpsych.code(EXAMPLE, write(text, "d.json"))


def test_a_file_and_a_dict_of_arrays_are_read_alike(write, capsys):
    from_file = stanpsych.read(write(PLAIN), write(json.dumps(DATA | {"spare": 1}), "d.json"))
    assert "does not use 'spare'" in capsys.readouterr().err
    assert from_file.equals(stanpsych.read(write(PLAIN), {name: np.array(one, float) for name, one in DATA.items()}))
    assert from_file.iloc[-1].tolist() == ["x", "2, 2", 4.5]


@pytest.mark.parametrize(
    "options",
    [
        {"pooling": "none"},
        {"formula": "theta ~ x"},
        {"where": "k > 1"},
        {"deadline": 1},
        {"correlated": True},
        {"contaminants": False},
        {"numbers": "n.csv"},
        {"prior": "theta=beta(2, 2)"},
        {"fix": "theta=0.5"},
        {"bounds": "theta=0,0.5"},
        {"setting": "x=1"},
    ],
)
def test_options_that_cannot_apply_are_refused(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        stanpsych.code(EXAMPLE, {"n": 10, "k": 9}, **options)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ('parameters.mu = { prior = "normal(0, 9)" }', "takes effect only in a template"),
        ('parameters.mu = { sd_prior = "normal(0, 9)" }', "`sd_prior` is for distributions"),
        ('parameters.nu = { label = "mean" }', "'nu', which is no parameter"),
        ('parameters.mu = { dims = ["school"] }', "0 dimensions"),
        ('log_likelihood = ["terms"]', "'terms', which is no generated quantity"),
    ],
)
def test_the_header_must_match_the_program(write, header, message):
    with pytest.raises(InputError, match=message):
        stanpsych.code(write(f'// /// model\n// kind = "program"\n// {header}\n// ///\n{PLAIN}'), DATA)


def test_a_templates_numbers_are_data(write):
    path = write(TEMPLATE, "mine.stan.jinja")
    default = pose(path, {}, ProblemOptions())
    changed = pose(path, {}, ProblemOptions.of(prior="mu=normal(3, 2)", bounds="mu=1,", fix="tau=0.5"))
    assert changed.source.text == default.source.text
    assert [changed.data[name] for name in ("mu_prior", "mu_lower", "tau_fixed", "tau_is_free")] == [[3, 2], 1, 0.5, 0]
    wide = stanpsych.code(path, preset="wide")
    assert "cauchy(" in wide and wide.count("normal(mu, tau)") == 3
    assert stanpsych.code(path, setting="repeats=5").count("normal(mu, tau)") == 5
    with pytest.raises(InputError, match="'tau' has no prior"):
        stanpsych.code(path, free="tau")


@pytest.mark.parametrize("fault", ["target += missing;", "{{ missing }}", "{% nonsense %}", "{{ 1 / 0 }}"])
def test_faults_in_a_template_point_at_its_line(write, fault):
    with pytest.raises(InputError, match=r"mine\.stan\.jinja, line 26\b"):
        stanpsych.code(write(TEMPLATE.replace("// last", fault), "mine.stan.jinja"))


def test_included_files_are_not_templates_and_keep_their_lines(write):
    path = write(TEMPLATE.replace("data {", '#include "helper.stan"\ndata {', 1), "mine.stan.jinja")
    write("functions {\n  array[,] int table() {\n    return {{1, 2}, {3, 4}};\n  }\n}\n", "helper.stan")
    assert "1, 2}, {3, 4}}" in stanpsych.code(path)
    write("real broken() {\n\n  return nothing;\n}\n", "helper.stan")
    with pytest.raises(InputError, match=r"helper\.stan, line 3\b"):
        stanpsych.code(path)


@pytest.mark.parametrize("statement", ["k[1] ~ coin(n[1], p);", "k ~ coin(n, p);", "target += coin_lpmf(k | 5, p);"])
def test_a_batched_mass_gets_an_lpmf(write, statement):
    write(
        """vector coin_log_densities(data vector k, data vector n, vector p) {
          return k .* log(p) + (n - k) .* log1m(p);
        }
        int coin_rng(int n, real p) { return binomial_rng(n, p); }""",
        "coin.stan",
    )
    program = f"""functions {{
      #include coin.stan
    }}
    data {{ array[2] int k, n; }}
    parameters {{ real<lower=0, upper=1> p; }}
    model {{ {statement} }}"""
    assert "real coin_lpmf(" in stanpsych.code(write(program), {"k": [1, 2], "n": [5, 5]})
