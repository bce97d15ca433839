"""Finished jobs, each in a folder named by its key. A folder that exists is whole, and never changes."""

import contextlib
import json
import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from stanpsych.atomic import clear_unfinished, replacing_folder, unfinished
from stanpsych.console import silenced
from stanpsych.errors import InputError, StanpsychError
from stanpsych.pipeline.job import Failure, Job

OUTCOME = "outcome.json"


@dataclass(frozen=True)
class Store:
    folder: Path

    def __contains__(self, key: str) -> bool:
        return (self.folder / key).is_dir()

    def outcome(self, key: str) -> dict[str, Any]:
        found: dict[str, Any] = json.loads((self.folder / key / OUTCOME).read_text("utf-8"))
        return found

    def files(self, key: str) -> list[Path]:
        return sorted(path for path in (self.folder / key).iterdir() if path.name != OUTCOME)

    def was_begun(self, job: Job) -> bool:
        return bool(unfinished(self.folder / job.key))

    def do(self, job: Job, cores: int) -> Failure | None:
        """Do a job, unless another run has done it or is doing it. A failure is not kept, so it is tried again."""
        from filelock import FileLock

        try:
            (self.folder / "locks").mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / "locks" / job.key), contextlib.chdir(job.home), silenced():
                if job.key not in self:
                    clear_unfinished(self.folder / job.key)
                    with replacing_folder(self.folder / job.key) as staging:
                        self._work(job, cores, staging)
        except Exception as error:
            explained = isinstance(error, StanpsychError | OSError)
            return Failure(str(error) if explained else repr(error), isinstance(error, InputError))
        return None

    def _work(self, job: Job, cores: int, folder: Path) -> None:
        from stanpsych.pipeline import work

        began, before = time.perf_counter(), os.times()
        needs = {name: self.folder / key for name, key in job.needs.items()}
        given = {name: Path(path) for name, path in job.inputs.fits.items()}
        _check_unchanged(job)
        outcome = getattr(work, job.kind)(work.Desk(folder, needs | given, min(cores, job.most_cores)), **job.settings)
        _check_unchanged(job)
        in_stan = sum(os.times()[2:4]) - sum(before[2:4])
        timings = {"seconds": time.perf_counter() - began, "stan_seconds": in_stan}
        (folder / OUTCOME).write_text(json.dumps(asdict(outcome) | timings), "utf-8")


def _check_unchanged(job: Job) -> None:
    """Or else the result would be kept under the key of other inputs."""
    for name, _ in job.inputs.checksums().items() ^ job.checksums.items():
        raise StanpsychError(f"Run it again: {name} changed after the run began.")
