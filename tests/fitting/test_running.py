"""The fit command from start to end: its folder, its exit status, and what happens when things go wrong."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest
import xarray as xr
from simulators import ev_session, row, sds_off, wald_people, wald_times

import stanpsych
from stanpsych import console
from stanpsych.fitting.posing import pose
from stanpsych.fitting.predictions import log_likelihoods
from stanpsych.options import ProblemOptions
from stanpsych.stan.build import build
from stanpsych.stan.output import read_output
from stanpsych.stan.runner import Runner

IDS = ["007", "Zoë", "NA", "=1+1", "7", "a b"]


@pytest.fixture(scope="module")
def times():
    table = wald_people(np.random.default_rng(1), len(IDS), 80)
    return table.assign(participant=np.repeat(IDS, 80), rt=table["rt"].round(3))[["participant", "rt"]]


@pytest.fixture(scope="module")
def file(times, tmp_path_factory):
    path = tmp_path_factory.mktemp("données brutes") / "my times.csv"
    times.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def fitted(times):
    return stanpsych.fit("shifted-wald", times, seed=1, quiet=True)


def test_the_command_writes_a_folder_that_opens_whole(command, file, fitted, tmp_path):
    out = tmp_path / "résultats finaux"
    status, printed, notes = command("fit", "shifted-wald", file, "--out", out, "--seed", 1, "--no-report")
    assert status == 0
    assert "contaminant_rate" in printed and "Converged" not in printed
    assert "draws divergent" in notes and "480 trials from 6 people" in notes
    assert list(pd.read_csv(out / "summary.csv")) == (
        "parameter level label mean sd median mode lower upper r_hat ess_bulk ess_tail".split()  # noqa: SIM905
    )
    assert "'=1+1" in (out / "participants.csv").read_text("utf-8")
    loaded = stanpsych.load(out)
    assert sorted(loaded.participants()["participant"]) == sorted(IDS)
    pd.testing.assert_frame_equal(loaded.summary(), fitted.summary())
    pd.testing.assert_frame_equal(loaded.tables["trials"], fitted.tables["trials"])
    xr.testing.assert_identical(loaded.tree, fitted.tree)
    assert loaded.problem.source.text == fitted.problem.source.text == (out / "model.stan").read_text("utf-8")
    assert loaded.record.options.seed == 1 and loaded.record.format_version == 2


def test_arviz_and_cmdstan_can_use_the_folder_without_us(fitted, tmp_path):
    import arviz

    folder = fitted.save(tmp_path / "fit")
    means = arviz.summary(arviz.from_netcdf(folder / "posterior.nc"), var_names="v_group", round_to="none")["mean"]
    assert means.item() == pytest.approx(row(fitted, "v")["mean"])
    words = "sample num_warmup=300 num_samples=500 random seed=1 data file=data.json init=inits_1.json"
    subprocess.run([fitted.problem.program.executable, *words.split()], cwd=folder, check=True, capture_output=True)
    assert abs(sds_off(row(fitted, "v"), read_output(folder / "output.csv", 500)["v_typical"].mean())) < 0.5


def test_draws_depend_on_the_seed_and_not_on_cores_units_or_order(times, fitted):
    shuffled = times.sample(frac=1, random_state=1)
    again = stanpsych.fit(
        "shifted-wald", shuffled.assign(rt=(shuffled["rt"] * 1000).round()), seed=1, cores=1, quiet=True
    )
    xr.testing.assert_identical(again.posterior, fitted.posterior)
    other = stanpsych.fit("shifted-wald", times, quiet=True)
    assert not np.array_equal(other.posterior["v_group"], fitted.posterior["v_group"])
    repeated = stanpsych.fit("shifted-wald", times, seed=other.record.options.seed, quiet=True)
    xr.testing.assert_identical(repeated.posterior, other.posterior)


def test_fits_at_the_same_time_do_not_disturb_each_other(times, fitted):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda seed: stanpsych.fit("shifted-wald", times, seed=seed, quiet=True), (1, 2)))
    xr.testing.assert_identical(results[0].posterior, fitted.posterior)


def test_new_data_and_new_numbers_need_no_new_program(times, fitted):
    options = ProblemOptions.of(prior=["v=lognormal(0, 0.01)", "a_sd=normal(0, 3)"], bounds="ter=0.1,")
    assert build(pose("shifted-wald", times.iloc[:200], options).source).executable == fitted.problem.program.executable


def test_priors_and_bounds_reach_the_posterior(times):
    result = stanpsych.fit(
        "shifted-wald", times, prior={"v": "lognormal(1, 0.001)"}, bounds={"a": (1.5, None)}, seed=1, quiet=True
    )
    assert row(result, "v")["mean"] == pytest.approx(np.e, abs=0.01)
    assert result.posterior["a"].min() > 1.5


def test_without_pooling_people_get_what_they_would_alone(times):
    options = {"seed": 1, "quiet": True, "contaminant_scale": 0.6}
    together = stanpsych.fit("shifted-wald", times[times["participant"].isin(IDS[:3])], pooling="none", **options)
    alone = stanpsych.fit("shifted-wald", times[times["participant"] == "Zoë"], **options)
    assert together.converged and set(together.summary()["level"]) == {"participant"}
    for name in ("v", "a", "ter"):
        one, other = row(together, name, "participant", "Zoë"), row(alone, name, "participant", "Zoë")
        assert abs(one["mean"] - other["mean"]) < 4 * one["sd"] * np.sqrt(1 / one["ess_bulk"] + 1 / other["ess_bulk"])
        assert one["mean"] == pytest.approx(together.posterior[name].sel(participant="Zoë").mean())


def test_short_sessions_and_a_person_with_one_response_fit():
    rng = np.random.default_rng(2)
    people = [
        ev_session(rng, length, 0.4, 0.2, 0.5).assign(participant=at) for at, length in enumerate([40, 25, 3, 40, 40])
    ]
    people[0] = people[0].assign(deck=3, win=50, loss=0)
    result = stanpsych.fit("ev", pd.concat(people), seed=1, quiet=True)
    assert result.converged
    assert list(result.participants()["trials"]) == [40, 25, 3, 40, 40]


def test_a_fit_that_does_not_converge_is_saved_and_explained(command, file, tmp_path):
    words = ("--draws", 20, "--max-draws", 40, "--no-report", "--seed", 1)
    status, _, notes = command("fit", "shifted-wald", file, "--out", tmp_path / "fit", *words)
    assert status == 3
    assert "NOT CONVERGED" in notes and "ESS is below 400" in notes
    assert not stanpsych.load(tmp_path / "fit").converged


def test_too_few_draws_are_extended(times):
    result = stanpsych.fit("shifted-wald", times, draws=100, max_draws=5000, seed=1, quiet=True)
    assert result.converged and result.posterior.sizes["draw"] > 100


def test_other_intervals(fitted):
    draws = fitted.posterior["v_sd"].to_numpy()
    central, dense = (
        fitted.summary(width=0.5, interval=kind).query("parameter == 'v' and level == 'sd'").iloc[0]
        for kind in ("central", "hdi")
    )
    assert [central["lower"], central["upper"]] == pytest.approx(np.quantile(draws, [0.25, 0.75]))
    assert ((draws >= dense["lower"]) & (draws <= dense["upper"])).mean() == pytest.approx(0.5, abs=0.002)
    assert dense["upper"] - dense["lower"] < central["upper"] - central["lower"]


def test_nothing_is_destroyed_unless_asked_and_then_only_the_fit(command, file, fitted, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    for target in (tmp_path, tmp_path / "thesis.tex"):
        assert command("fit", "shifted-wald", file, "--out", target, "--overwrite")[0] == 2
    folder = fitted.save(tmp_path / "fit")
    (folder / "notes.txt").write_text("mine too")
    status, _, notes = command("fit", "shifted-wald", file, "--out", folder)
    assert status == 2 and "--overwrite" in notes and "Read" not in notes
    fitted.save(folder, overwrite=True)
    assert (folder / "notes.txt").read_text() == "mine too" and (tmp_path / "thesis.tex").read_text() == "mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fit", "thesis.tex"]


def test_a_failed_save_leaves_the_earlier_fit(fitted, tmp_path, monkeypatch):
    folder = fitted.save(tmp_path / "fit")

    def full(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", full)
    with pytest.raises(OSError, match="No space"):
        fitted.save(folder, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["fit"]
    pd.testing.assert_frame_equal(stanpsych.load(folder).summary(), fitted.summary())


def test_draws_do_not_depend_on_where_stan_writes(times, tmp_path, monkeypatch):
    def draws(folder):
        (tmp_path / folder).mkdir()
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path / folder))
        return stanpsych.fit("shifted-wald", times, seed=1, chains=2, warmup=100, draws=20, max_draws=20).posterior

    first = draws("t")
    assert all(draws("t" * length).equals(first) for length in (9, 17, 30))


def test_a_newer_format_is_refused(fitted, tmp_path):
    record = fitted.save(tmp_path / "fit") / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text("utf-8")) | {"format_version": 99}))
    with pytest.raises(stanpsych.InputError, match="newer stanpsych"):
        stanpsych.load(tmp_path / "fit")


def test_bad_data_is_refused_before_any_toolchain_is_needed(command, tmp_path, monkeypatch):
    monkeypatch.setenv("STANPSYCH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "bad.csv").write_text("participant,rt\n1,0.5\n1,fast\n2,0.6\n")
    status, _, notes = command("fit", "shifted-wald", tmp_path / "bad.csv", "--out", tmp_path / "fit")
    assert status == 2 and "bad.csv, column 'rt', row 3" in notes
    assert [path.name for path in tmp_path.iterdir()] == ["bad.csv"]


@pytest.mark.parametrize(("victim", "expected"), [("command", 130), ("chain", 1)])
def test_ctrl_c_or_a_dying_chain_stops_everything_and_writes_nothing(file, fitted, tmp_path, request, victim, expected):
    words = [
        sys.executable,
        "-m",
        "stanpsych",
        "fit",
        "shifted-wald",
        file,
        "--out",
        tmp_path / "fit",
        "--draws",
        "400000",
    ]
    (tmp_path / "scratch").mkdir()
    process = subprocess.Popen(
        words,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch")},
        # Under a shell's background job, the command would inherit an order to ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    request.addfinalizer(process.terminate)
    chains = []
    while not chains and process.poll() is None:
        time.sleep(0.1)
        with contextlib.suppress(psutil.Error):
            chains = [child for child in psutil.Process(process.pid).children() if "num_warmup=0" in child.cmdline()]
    (process if victim == "command" else chains[0]).send_signal(
        signal.SIGINT if victim == "command" else signal.SIGKILL
    )
    notes = process.communicate(timeout=120)[1]
    assert process.returncode == expected
    assert ("Stopped" if victim == "command" else "failed: it was killed") in notes and "Traceback" not in notes
    assert not any(chain.is_running() for chain in chains)
    assert [path.name for path in tmp_path.rglob("*")] == ["scratch"]


def test_a_terminal_gets_one_bar_with_the_time_left(times, fitted, monkeypatch, capsys):
    from rich.console import Console

    monkeypatch.setattr(console, "_console", Console(stderr=True, force_terminal=True, width=100))
    stanpsych.fit("shifted-wald", times, seed=1, draws=3000)
    shown = capsys.readouterr().err
    assert "Sampling (" in shown and "left" in shown


def test_initial_values_come_from_the_data():
    """Without contaminants, nearly every draw from the prior puts the shift after the fastest of these times."""
    times = wald_times(np.random.default_rng(3), np.full(200, 6.0), 0.4, 0.004)
    result = stanpsych.fit("shifted-wald", pd.DataFrame({"rt": times}), preset="wetzels2010", time_unit="s", seed=1)
    assert result.converged and abs(sds_off(row(result, "v", "participant"), 6)) < 3.5


def test_conventions_are_printed_and_saved(command, file, tmp_path):
    words = ("--contaminant-scale", 0.5, "--bounds", "a=0.2,", "--no-report", "--seed", 1)
    notes = command("fit", "shifted-wald", file, "--out", tmp_path / "fit", *words)[2]
    saved = stanpsych.load(tmp_path / "fit").record.description
    assert "contaminants are half-Cauchy with scale 0.5 s" in saved and any("between 0.2" in line for line in saved)
    assert all(line in notes for line in saved)


def test_the_group_is_the_median_person(fitted):
    strangers = stanpsych.predict(fitted, pd.DataFrame({"participant": [f"new {at}" for at in range(50)]}))
    assert strangers["v_median"].mean() == pytest.approx(row(fitted, "v")["median"], rel=0.01)


def test_generated_quantities_come_in_bounded_pieces_from_a_capped_number_of_draws(fitted):
    many = fitted.problem.on(fitted.tables["trials"].loc[lambda rows: rows.index.repeat(10)].reset_index(drop=True))
    with Runner() as runner:
        shapes = [piece.shape for piece in log_likelihoods(many, runner, fitted.coefficients())]
    assert sum(draws for draws, _ in shapes) == 1000 and max(draws * trials for draws, trials in shapes) <= 1_000_000
