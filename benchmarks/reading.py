"""Time reading and validating trials at growing sizes.

Run: python benchmarks/reading.py [ROWS ...]
"""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from stanpsych.model.file import read_model
from stanpsych.options import ReadOptions
from stanpsych.tables.read import read_trials

MODELS = Path(__file__).parent.parent / "user_functions"


def cases(rows: int) -> dict[str, tuple[str, pd.DataFrame]]:
    rng = np.random.default_rng(1)
    person, trial = np.divmod(np.arange(rows), 200)
    gambling = pd.DataFrame(
        {
            "participant": person + 1,
            "trial": trial + 1,
            "deck": rng.integers(1, 5, rows),
            "win": rng.choice([50, 100], rows),
            "loss": rng.choice([0, 0, -50, -250, -1250], rows),
        }
    )
    times = pd.DataFrame(
        {
            "participant": np.char.add("p", person.astype(str)),
            "block": trial // 50,
            "trial": trial % 50 + 1,
            "condition": rng.choice(["word", "nonword"], rows),
            "correct": rng.integers(0, 2, rows),
            "rt": 0.3 + rng.wald(0.4, 1, rows),
        }
    )
    return {
        "gambling": ("ev", gambling),
        "gambling, shuffled": ("ev", gambling.sample(frac=1, random_state=rng)),
        "times, milliseconds": ("shifted_wald", times.assign(rt=(1000 * times["rt"]).astype(int))),
        "times, all digits": ("shifted_wald", times),
        "two choices": ("ddm", times.assign(key=rng.choice(["f", "j"], rows)).rename(columns={"key": "response"})),
    }


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(sizes: list[int]) -> None:
    print(f"{'case':22}{'rows':>10}{'seconds':>9}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trials.csv"
        for rows in sizes:
            for name, (model, frame) in cases(rows).items():
                frame.to_csv(path, index=False)
                ours = partial(read_trials, read_model(MODELS / f"{model}.stan"), path, ReadOptions())
                own = min(seconds(ours) for _ in range(3))
                peak = peak_megabytes(ours)
                print(f"{name:22}{rows:>10,}{own:>9.2f}{peak:>9.0f}")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [500_000, 1_000_000, 2_000_000])
