"""Run compiled programs on a fixed number of cores, and stop them all on any failure or Ctrl-C."""

import contextlib
import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import cmdstanpy
import psutil
import stanio

from stanpsych.errors import StanpsychError
from stanpsych.paths import available_cores

type Data = Mapping[str, Any]

# Wide vector instructions round according to where the numbers lie in memory, and the lengths of a program's
# arguments shift that. So all paths are made equally long, or else a seed's draws would depend on TMPDIR.
_PATH_LENGTH = 128


class StanError(StanpsychError):
    """A compiled program failed."""


class Runner:
    def __init__(self, cores: int | None = None) -> None:
        self.cores = cores or available_cores()
        padding = "_" * (_PATH_LENGTH - len(os.fsencode(tempfile.gettempdir())))
        self.scratch = Path(tempfile.mkdtemp(prefix="stanpsych-", suffix=padding))
        self._pool = ThreadPoolExecutor(self.cores)
        self._numbers = itertools.count()
        self._running: set[Future[Any]] = set()
        # cmdstanpy would log every stretch of every chain.
        self._muted = cmdstanpy.disable_logging()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._muted.__exit__(None, None, None)
        shutil.rmtree(self.scratch, ignore_errors=True)

    def submit[T](self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        future = self._pool.submit(work, *arguments)
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        return future

    def new_folder(self) -> Path:
        folder = self.scratch / f"{next(self._numbers):08}"
        folder.mkdir()
        return folder

    def write_json(self, data: Data) -> Path:
        path = self.scratch / f"{next(self._numbers):08}.json"
        path.write_text(stanio.dump_stan_json(data))
        return path

    def stop(self) -> None:
        """cmdstanpy keeps its processes to itself, so ours are told from others by the scratch folder."""
        self._pool.shutdown(wait=False, cancel_futures=True)
        while running := list(self._running):
            for child in psutil.Process().children():
                with contextlib.suppress(psutil.Error):
                    if any(self.scratch.name in word for word in child.cmdline()):
                        child.kill()
            with contextlib.suppress(Exception):
                running[0].result(timeout=0.05)
