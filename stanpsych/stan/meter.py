"""One progress display for all chains."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from stanpsych.console import progress


class Meter:
    """Counts iterations by the lines in each running chain's output, since cmdstanpy has no callback."""

    def __init__(self, iterations: int) -> None:
        self._display = progress()
        self._task = self._display.add_task("Warming up", total=iterations)
        self._total, self._finished, self._divergences = iterations, 0, 0
        self._label = "Warming up"
        self._watched: dict[Path, tuple[int, int]] = {}
        self._lock, self._over = threading.Lock(), threading.Event()
        self._poller = threading.Thread(target=self._poll, daemon=True)

    def __enter__(self) -> Self:
        if not self._display.disable:
            self._display.start()
            self._poller.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._display.disable:
            self._over.set()
            self._poller.join()
            self._display.stop()

    def expect(self, more: int) -> None:
        with self._lock:
            self._total += more

    def count_divergences(self, more: int) -> None:
        with self._lock:
            self._divergences += more
            self._label = f"Sampling ({self._divergences} divergent)"

    @contextlib.contextmanager
    def watching(self, folder: Path, iterations: int) -> Iterator[None]:
        with self._lock:
            self._watched[folder] = (0, 0)
        try:
            yield
        finally:
            with self._lock:
                del self._watched[folder]
                self._finished += iterations

    def _poll(self) -> None:
        while not self._over.wait(0.2):
            with self._lock:
                for folder, (offset, lines) in self._watched.items():
                    # The diagnostic file, where there is one, has the longer name.
                    for output in sorted(folder.glob("*.csv"), key=lambda path: len(path.name))[:1]:
                        with output.open("rb") as file:
                            file.seek(offset)
                            text = file.read()
                        self._watched[folder] = (
                            offset + len(text),
                            lines + text.count(b"\n") - text.count(b"#"),
                        )
                done = self._finished + sum(max(lines, 0) for _, lines in self._watched.values())
                self._display.update(self._task, completed=done, total=self._total, description=self._label)
