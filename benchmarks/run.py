"""Run the side-by-side benchmarks: all of them, or those named. Nothing else should be running."""

import os
import sys
from importlib import import_module

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

MODULES = ("loops", "hbayesdm", "brms", "hssm", "beliefs", "commands", "scaling")


def main(names: list[str]) -> None:
    from harness import hardware

    benchmarks = {name: run for module in MODULES for name, run in import_module(module).BENCHMARKS.items()}
    if unknown := set(names) - benchmarks.keys():
        raise SystemExit(f"No benchmark called {', '.join(unknown)}. There are: {', '.join(benchmarks)}.")
    print(hardware(), flush=True)
    for name in names or benchmarks:
        benchmarks[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
