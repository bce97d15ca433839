"""The EV and shifted Wald models beside per-trial loops, on stock CmdStan and in JAGS."""

import numpy as np
import pandas as pd
from harness import BASELINES, SEEDS, Draws, dataset, ours, side_by_side, stan_peer
from jags import CHAINS, in_jags

import stanpsych

UNEXCLUDED_WORDS = "correct == 1 and stimulus_type == 'word' and censor == 0"
LOOP_PRIORS = {"a_sd": "normal(0, 1)", "c_sd": "normal(0, 1)"}


def _group_level(variables: Draws) -> Draws:
    return {name: values for name, values in variables.items() if name.endswith(("_group", "_sd"))}


def ev() -> None:
    file = dataset("steingroever2015/maia.csv")
    table = pd.read_csv(file)
    wide = {
        name: table.pivot(index="participant", columns="trial", values=name).to_numpy() for name in table.columns[2:]
    }
    people, trials = wide["deck"].shape
    data = {"N": people, "T": trials, "trials": [trials] * people, "deck": wide["deck"]}
    data |= {"win": wide["win"] / 100, "loss": -wide["loss"] / 100}
    source = (BASELINES / "ev_loop.stan").read_text()
    own = [ours("ev", file, seed=seed, prior=LOOP_PRIORS) for seed in SEEDS]
    theirs = [stan_peer(source, data, _group_level, seed=seed) for seed in SEEDS[:1]]
    side_by_side("ev, maia.csv", own, "per-trial loop", theirs, goal=10)


def one_player() -> None:
    """The tutorial's case: 250 trials, simulated at its published modes."""
    truth = {"w": 0.43, "a": 0.25, "c": 0.58}
    table = stanpsych.simulate("ev", set=truth, trials=250, seed=1, quiet=True)
    deck = table["deck"].map("ABCD".index).to_numpy()
    data = {"T": 250, "deck": deck + 1, "chosen": np.eye(4)[deck], "win": table["win"] / 100}
    theirs = in_jags("ev.bug", data | {"loss": -table["loss"] / 100}, truth, list(truth), 10_000)

    def compared(fit: stanpsych.Fit) -> Draws:
        return {name: fit.posterior[name].to_numpy()[..., 0] for name in truth}

    own = [ours("ev", table, seed=seed, compared=compared, preset="wetzels2010", cores=CHAINS) for seed in SEEDS]
    side_by_side("ev --preset wetzels2010, one player, 250 trials", own, "JAGS", [theirs], goal=10)


def shifted_wald() -> None:
    file = dataset("wagenmakers2008/exp2.csv")
    table = pd.read_csv(file).query(UNEXCLUDED_WORDS)
    person = np.unique(table["participant"], return_inverse=True)[1] + 1
    fastest = table.groupby("participant")["rt"].min().to_numpy()
    data = {"N": len(fastest), "T": len(table), "person": person, "rt": table["rt"], "fastest": fastest}
    source = (BASELINES / "shifted_wald_loop.stan").read_text()
    own = [ours("shifted-wald", file, seed=seed, where=UNEXCLUDED_WORDS, preset="wetzels2010") for seed in SEEDS]
    theirs = [stan_peer(source, data, _group_level, seed=seed) for seed in SEEDS[:1]]
    side_by_side(f"shifted-wald --preset wetzels2010, {len(table):,} trials", own, "per-trial loop", theirs, goal=100)


BENCHMARKS = {"ev": ev, "one-player": one_player, "shifted-wald": shifted_wald}
