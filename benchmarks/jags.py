"""Run a BUGS baseline in JAGS, with a process for each chain."""

import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from harness import BASELINES, Measurement, conda_peer

CHAINS = 2


def _r_dump(values: Mapping[str, Any]) -> str:
    def spelled(value: Any) -> str:
        if isinstance(value, str):
            return f'"{value}"'
        flat = f"c({', '.join(map(repr, np.ravel(value, order='F').tolist()))})"
        return f"structure({flat}, .Dim = c{np.shape(value)})" if np.ndim(value) > 1 else flat

    return "".join(f'"{name}" <- {spelled(value)}\n' for name, value in values.items())


def in_jags(
    model: str, data: Mapping[str, Any], start: Mapping[str, Any], monitored: Sequence[str], iterations: int
) -> Measurement:
    """Chains start near the posterior, so a fifth as many iterations of adaptation suffice."""
    jags = shutil.which("jags") or conda_peer("jags") / "jags"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(BASELINES / model, folder)
        (folder / "data.R").write_text(_r_dump(data))
        running = []
        for chain in range(1, CHAINS + 1):
            seeded = {**start, ".RNG.name": "base::Mersenne-Twister", ".RNG.seed": chain}
            (folder / f"start{chain}.R").write_text(_r_dump(seeded))
            # The times of two small files leave JAGS's compiling out.
            lines = [f"model in {model}", "data in data.R", "compile", f"parameters in start{chain}.R", "initialize"]
            lines += [f"samplers to began{chain}", f"adapt {iterations // 5}"]
            lines += [*(f"monitor {name}" for name in monitored), f"update {iterations}"]
            lines += [f"samplers to ended{chain}", f"coda *, stem(run{chain})", "exit\n"]
            (folder / f"script{chain}").write_text("\n".join(lines))
            running.append(subprocess.Popen([jags, f"script{chain}"], cwd=folder, stdout=subprocess.DEVNULL))
        if sum(abs(process.wait()) for process in running):
            raise SystemExit("JAGS failed.")
        seconds = max(
            (folder / f"ended{chain}").stat().st_mtime - (folder / f"began{chain}").stat().st_mtime
            for chain in range(1, CHAINS + 1)
        )
        names = [line.split()[0] for line in (folder / "run1index.txt").read_text().splitlines()]
        chains = [np.loadtxt(folder / f"run{chain}chain1.txt")[:, 1] for chain in range(1, CHAINS + 1)]
    draws = dict(zip(names, np.reshape(chains, (CHAINS, len(names), -1)).swapaxes(0, 1), strict=True))
    return Measurement(draws=draws, seconds=seconds, cores=CHAINS)
