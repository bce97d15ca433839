"""Designs, as far as they go without compiling."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulators import ev_session, wald_people

import stanpsych
from stanpsych.design.coding import design_matrix, named_effects
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions
from stanpsych.stan.build import stanc


@pytest.fixture(scope="module")
def times():
    rng = np.random.default_rng(1)
    table = wald_people(rng, 6, 48)[["participant", "rt"]]
    return table.assign(
        frequency=np.tile(["high", "low", "rare"], 96),
        condition=np.tile(np.repeat(["speed", "accuracy"], 3), 48),
        stimulus=np.tile(np.arange(24), 12),
        group=np.where(table["participant"] > 3, "patient", "control"),
        site=np.where(table["participant"] > 3, "north", "south"),
        school=table["participant"] % 3,
        age=20 + table["participant"] ** 2,
        length=rng.integers(3, 9, len(table)),
        same="x",
    )


@pytest.fixture(scope="module")
def choices():
    rng = np.random.default_rng(1)
    runs = [
        ev_session(rng, 12, 0.4, 0.2, 0).assign(participant=who, session=when) for who in range(4) for when in (1, 2)
    ]
    return pd.concat(runs).assign(group=lambda table: np.where(table["participant"] > 1, "b", "a"))


def design_of(data, formula, model="shifted-wald", **options):
    return pose(model, data, ProblemOptions.of(formula=formula, **options)).design


@pytest.mark.parametrize(
    ("given", "expanded"),
    [
        ("v ~ condition", "v ~ 1 + condition + (1 + condition | participant)"),
        ("v ~ condition + (1 | participant)", "v ~ 1 + condition + (1 | participant)"),
        ("v ~ condition + (0 | participant)", "v ~ 1 + condition + (0 | participant)"),
        ("v ~ group * length", "v ~ 1 + group + length + group:length + (1 + length | participant)"),
        ("v ~ frequency + (1 | stimulus)", "v ~ 1 + frequency + (1 + frequency | participant) + (1 | stimulus)"),
        (
            "v ~ condition + (1 | participant:condition)",
            "v ~ 1 + condition + (1 | participant) + (1 | participant:condition)",
        ),
        (
            "v ~ 0 + frequency:condition",
            "v ~ 1 + frequency + condition + frequency:condition"
            " + (1 + frequency + condition + frequency:condition || participant)",
        ),
        ("v ~ C(stimulus)", "v ~ 1 + C(stimulus) + (1 | participant) + (1 | participant:stimulus)"),
        ("v ~ group * condition - condition:group", "v ~ 1 + group + condition + (1 + condition | participant)"),
        (
            "v ~ (group + age + school)^2 - age:school",
            "v ~ 1 + group + age + school + group:age + group:school + (1 | participant)",
        ),
        ("v ~ group / age", "v ~ 1 + group + age + group:age + (1 | participant)"),
        (
            "v ~ (1 | participant) + (0 + length | participant)",
            "v ~ 1 + (1 | participant) + (0 + length | participant)",
        ),
        ("v ~ (condition | participant) + (1 | stimulus)", "v ~ 1 + (1 + condition | participant) + (1 | stimulus)"),
        ("v ~ (1 | school / participant)", "v ~ 1 + (1 | participant) + (1 | school)"),
        ("v ~ log(age)", "v ~ 1 + log(age) + (1 | participant)"),
    ],
)
def test_the_expanded_formula_is_printed(times, given, expanded):
    design = design_of(times, given)
    assert expanded in design.describe()
    assert design_of(times, expanded).groups == design.groups


def test_added_slopes_are_announced(times):
    assert any("slopes by person were added to v" in line for line in design_of(times, "v ~ condition").describe())
    assert not any("slopes" in line for line in design_of(times, "v ~ group").describe())


@pytest.mark.parametrize(
    ("varying", "correlated"),
    [
        ("(length + condition | participant)", [range(3)]),
        ("(length + condition || participant)", []),
        ("(1 | participant) + (0 + length | participant)", []),
        ("(condition | participant) + (0 + length + square(length) | participant)", [range(2), range(2, 4)]),
    ],
)
def test_only_the_terms_in_one_bracket_are_correlated(times, varying, correlated):
    assert list(design_of(times, f"v ~ {varying}").groups[0].correlations.values()) == correlated


@pytest.mark.parametrize("levels", [(2, 2, 2, 2), (3, 4, 5), (2, 12), (3, 3, 3, 2)])
def test_slopes_of_large_designs_stay_affordable_and_let_every_cell_vary(levels):
    names = [f"f{at}" for at in range(len(levels))]
    cells = pd.DataFrame(itertools.product(range(3), *map(range, levels)), columns=["participant", *names])
    table = cells.astype(str).map("x{}".format).assign(rt=0.5)
    design = design_of(table, [f"{name} ~ {' * '.join(names)}" for name in ("v", "a")])
    assert max(group.width for group in design.groups) <= 20
    own, columns = table[table["participant"] == "x0"], []
    for group, terms in design.formulas["v"].varying.items():
        members = pd.get_dummies(own.groupby(list(group)).ngroup()).to_numpy(float)
        columns += [members * column[:, None] for column in design_matrix(terms, design.codings, own).T]
    assert np.linalg.matrix_rank(np.hstack(columns)) == np.prod(levels)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("v ~ group + site", "site cannot be estimated: it is aliased with group"),
        ("v ~ frequency * C(stimulus)", "cannot be estimated"),
        ("v ~ (1 + group | participant)", "group never changes within a participant"),
        ("v ~ frequncy", "frequency"),
        ("vv ~ frequency", "Did you mean 'v'"),
        ("v ~ same", "always x"),
        ("v ~ (1 | same)", "one level"),
        ("v ~ (1 | age)", "divide the trials in the same way"),
        ("v ~ rt", "not known before the response"),
        ("v ~ log(group)", "needs numbers"),
        ("v ~ log(school)", "not finite"),
        ("v ~ eval(same)", "A function takes one column"),
        ("v ~ (0 + condition | participant)", "Write (1 + condition | participant)"),
        ("v ~ (condition - 1 | participant)", "Write (1 + condition | participant)"),
        ("v ~ (0 + length | participant)", "has length without 1"),
        ("v ~ (1 | participant) + (length | participant)", "share a term"),
        ("v ~ length + length**2", "length + square(length)"),
        ("v ~ length^2", "length + square(length)"),
        ("v ~ length:length", "length + square(length)"),
        ("v ~ I(length^2)", "square(x)"),
        ("v ~ 0 + length", "no intercept"),
        ("v ~ length:age", "depends on where length is zero"),
        ("v ~ length + length:group", "depends on where length is zero"),
        ("v ~ condition frequency", "from 'frequency' on"),
        ("v ~ condition + 1 | participant", "put brackets around"),
        ("v ~ (1 | school + stimulus)", "one group after each"),
        ("v ~ condition - (1 | participant)", "can only add"),
        ("v ~ frequency[low]", "not a column"),
        ("v ~ frequency %in% group", "a / b"),
        ("v + a ~ condition", "one parameter"),
        ("frequency", "no '~'"),
        (["v ~ group", "v ~ age"], "two formulas"),
    ],
)
def test_designs_that_cannot_be_estimated_are_refused_with_the_cause(times, formula, message):
    with pytest.raises(stanpsych.InputError, match=re.escape(message)):
        design_of(times, formula)


def test_a_between_person_effect_needs_pooling(times):
    with pytest.raises(stanpsych.InputError, match="for participant 1 alone"):
        design_of(times, "v ~ group", pooling="none")


def test_a_missing_predictor_names_its_rows(times):
    with pytest.raises(stanpsych.InputError, match=r"column 'condition', rows? .*missing"):
        design_of(times.assign(condition=times["condition"].mask(times.index == 4)), "v ~ condition")


def test_too_many_columns_are_refused_at_once():
    table = pd.DataFrame({"participant": np.arange(2000) % 2, "word": [f"w{at // 2}" for at in range(2000)], "rt": 0.5})
    with pytest.raises(stanpsych.InputError, match="999 columns; the limit is 500"):
        design_of(table, "v ~ word")


def prior_covariance(table, formula):
    design = design_of(table, formula)
    matrix = design_matrix(design.formulas["v"].fixed, design.codings, table)
    return matrix @ matrix.T


@pytest.mark.parametrize("names", list(itertools.permutations("abc")))
def test_priors_depend_on_neither_level_order_nor_units(times, names):
    renamed = times.assign(frequency=times["frequency"].map(dict(zip(["high", "low", "rare"], names, strict=True))))
    formula = "v ~ frequency * condition * length"
    changed = prior_covariance(renamed.assign(length=5 - 1000 * times["length"]), formula)
    np.testing.assert_allclose(changed, prior_covariance(times, formula), atol=1e-10)


def test_named_effects_are_differences_between_the_users_levels(times):
    design = design_of(times, "v ~ frequency * condition + length")
    terms = design.formulas["v"].fixed
    low, speed = times["frequency"] == "low", times["condition"] == "speed"
    truth = 0.3 * low + 0.5 * speed + 0.2 * (low & speed) + 0.07 * times["length"]
    matrix = design_matrix(((), *terms), design.codings, times)
    coefficients = np.linalg.lstsq(matrix, truth)[0][1:]
    found = {label: weights @ coefficients for label, weights in named_effects(terms, design.codings).items()}
    assert found["frequency: low - high"] == pytest.approx(0.4)
    assert found["frequency: rare - low"] == pytest.approx(-0.4)
    assert found["condition: speed - accuracy"] == pytest.approx(0.5 + 0.2 / 3)
    assert found["(frequency: low - high) x (condition: speed - accuracy)"] == pytest.approx(0.2)
    assert found["length"] == pytest.approx(0.07)


def test_trials_are_grouped_by_cell(times):
    data = pose("shifted-wald", times.assign(rt=times["rt"].round(1)), ProblemOptions.of(formula="v ~ frequency")).data
    assert (data["v_n_cells"], data["a_n_cells"], data["n_situations"]) == (18, 6, 18)
    assert data["n_cases"] == len(
        times.assign(rt=times["rt"].round(1)).drop_duplicates(["participant", "frequency", "rt"])
    )


MIXTURES = [{}, {"guessers": True}, {"contaminants": False}, {"fix": "contaminant_rate=0.02"}]
LIMITS = [{}, {"deadline": 1.0, "window": "0.1,"}]
PARAMETERS = [{}, {"preset": "wetzels2010"}, {"fix": "a=1"}, {"formula": "v ~ frequency", "bounds": "ter=,1"}]


def combinations(*choices):
    for pooling, *parts in itertools.product(("none", "partial", "complete"), *choices):
        options = {"pooling": pooling}
        for part in parts:
            options |= part
        if not (pooling == "none" and options.get("guessers")):
            yield options


def test_every_combination_of_options_gives_valid_stan(times, choices):
    rich = {"formula": ["v ~ length + (1 + frequency | participant) + (1 | stimulus)"], "correlated": True}
    blocks = {"formula": "v ~ (condition | participant) + (0 + length + square(length) | participant)"}
    cases = [
        ("shifted-wald", times, options) for options in [*combinations(MIXTURES, LIMITS, PARAMETERS), rich, blocks]
    ]
    learning = [{}, {"fix": "c=0"}, {"formula": ["w ~ session", "a ~ trial"]}]
    mixtures = [{}, {"lapse": True}, {"lapse": True, "guessers": True}, {"lapse": True, "fix": "lapse_rate=0.1"}]
    cases += [("ev", choices, options) for options in combinations(mixtures, learning)]
    plain = Path(__file__).parents[2] / "benchmarks" / "baselines" / "plain_wald.stan"
    cases += [(plain, times, options) for options in [*combinations([{}, {"guessers": True}, {"fix": "a=1"}]), rich]]
    for model, data, options in cases:
        if options.get("preset") and options.get("fix") == "contaminant_rate=0.02":
            continue
        problem = pose(model, data, ProblemOptions.of(**options))
        assert set(json.loads(stanc(problem.source, "--info"))["inputs"]) <= set(problem.data), options


@pytest.mark.parametrize("formula", [(), ("v ~ length + (1 + condition | participant) + (1 | stimulus)",)])
def test_the_likelihood_stays_in_stans_fast_memory_layout(times, formula):
    source = pose("shifted-wald", times, ProblemOptions.of(formula=formula)).source
    slow = re.findall(r"(\w+): AoS", stanc(source, "--O1", "--debug-mem-patterns"))
    assert slow and all(name.endswith("_root") for name in slow)


def test_users_text_never_reaches_stan(times):
    odd = times.rename(columns={"stimulus": "word */ list"}).assign(condition=times["condition"] + '"; } //')
    source = stanpsych.code("shifted-wald", odd, formula="v ~ condition + (1 | `word */ list`)")
    assert "word" not in source and "speed" not in source
