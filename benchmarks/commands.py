"""What a user waits for: whole commands with a warm cache, and where their time goes."""

import json
import tempfile
from pathlib import Path

from harness import dataset, whole_command

from stanpsych.paths import available_cores

WORDS = "correct == 1 and stimulus_type == 'word'"


def _fit(title: str, model: str, data: Path, *options: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        seconds = whole_command("fit", model, data, *options, "--seed", 1, "--out", Path(folder, "fit"))
        record = json.loads(Path(folder, "fit", "run.json").read_text())
    timings = record["timings"]
    stages = ", ".join(f"{stage} {spent:.1f}" for stage, spent in timings.items())
    cost = 1e6 * timings["sampling"] * min(available_cores(), 4) / record["sampler"]["gradients"]
    print(f"{title}: {seconds - timings['compiling']:.1f} s without compiling ({stages}); {cost:.0f} us a gradient")


def commands() -> None:
    print(f"--help: {min(whole_command('--help') for _ in range(3)):.2f} s")
    print(f"fit ev --help: {min(whole_command('fit', 'ev', '--help') for _ in range(3)):.2f} s")
    maia, words = dataset("steingroever2015/maia.csv"), dataset("wagenmakers2008/exp2.csv")
    _fit("ev, one person, no report", "ev", maia, "--where", "participant == 200", "--no-report")
    _fit("ev, maia.csv", "ev", maia)
    _fit("shifted-wald, 16,709 trials, no report", "shifted-wald", words, "--where", WORDS, "--no-report")
    formulas = ("--formula", "v ~ frequency", "--formula", "a ~ condition")
    _fit("the same with two formulas", "shifted-wald", words, "--where", WORDS, *formulas, "--no-report")
    others = ("--numbers", dataset("franke2016/number.csv"), "--comparisons", dataset("franke2016/lightning.csv"))
    _fit("beliefs, 160 histograms", "beliefs", dataset("franke2016/slider.csv"), *others)


BENCHMARKS = {"commands": commands}
