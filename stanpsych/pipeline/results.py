"""The folder of results: copies of finished jobs under the names that people gave them."""

import json
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from stanpsych.atomic import check_writable, clear_unfinished, replacing_folder, write_text
from stanpsych.errors import InputError
from stanpsych.pipeline.job import Job
from stanpsych.pipeline.store import Store

_MARKER, _STAMP = ".stanpsych-results", ".jobs.json"


@dataclass(frozen=True)
class Results:
    folder: Path
    purpose: str
    """Which command's results these are. Each writes its own index, so two cannot share a folder."""

    @classmethod
    def at(cls, folder: str | Path, purpose: str, paths: Collection[str]) -> Self:
        """A folder that may take these results. Nothing is written yet."""
        results = cls(Path(folder).expanduser().absolute(), purpose)
        results._check(paths)
        return results

    @property
    def private(self) -> Path:
        return self.folder / ".stanpsych"

    def _check(self, paths: Collection[str]) -> None:
        """Refuse a place where somebody else's files would be replaced."""
        check_writable(self.private)
        if (marker := self.folder / _MARKER).is_file():
            if (purpose := marker.read_text("utf-8")) != self.purpose:
                raise InputError(
                    f"{self.folder} holds the results of another command ({purpose}). Choose a new folder."
                )
        elif self.folder.is_dir() and any(not entry.name.startswith(".") for entry in self.folder.iterdir()):
            raise InputError(f"{self.folder} holds files that are not a run's results. Choose a new or empty folder.")
        for path in (self.folder / path for path in paths):
            if path.exists() and not (path / _STAMP).is_file() and (path.is_file() or any(path.iterdir())):
                raise InputError(f"{path} is in the way, and no run wrote it. Move it, or choose another name.")

    def claim(self) -> None:
        self.private.mkdir(parents=True, exist_ok=True)
        if not (self.folder / _MARKER).is_file():
            write_text(self.folder / _MARKER, self.purpose)

    def stamp(self, path: str) -> dict[str, Any]:
        """The `keys` and `identities` of a result's jobs, the `files` that they gave it, and their `derived` ones."""
        file = self.folder / path / _STAMP
        blank: dict[str, Any] = {"keys": [], "identities": [], "files": [], "derived": []}
        return blank | dict(json.loads(file.read_text("utf-8"))) if file.is_file() else blank

    def publish(self, path: str, jobs: Sequence[Job], store: Store) -> None:
        """Files that a person has put beside ours stay."""
        folder, keys = self.folder / path, [job.key for job in jobs]

        def is_current() -> bool:
            stamp = self.stamp(path)
            return stamp["keys"] == keys and all((folder / name).exists() for name in stamp["files"])

        if is_current():
            return
        from filelock import FileLock

        with FileLock(self.private / "publishing.lock"):
            if is_current():
                return
            clear_unfinished(folder)
            earlier, derived = self.stamp(path), [name for key in keys for name in store.outcome(key)["derived"]]
            with replacing_folder(folder, ours=[_STAMP, *earlier["files"], *earlier["derived"], *derived]) as staging:
                files = [file for key in keys for file in store.files(key)]
                for file in files:
                    (shutil.copytree if file.is_dir() else shutil.copy)(file, staging / file.name)
                stamp = {
                    "path": path,
                    "keys": keys,
                    "identities": [job.identity for job in jobs],
                    "files": [one.name for one in files],
                    "derived": derived,
                }
                (staging / _STAMP).write_text(json.dumps(stamp), "utf-8")

    def withdraw_others(self, paths: Collection[str], store: Store) -> None:
        """Results of earlier settings must not pass for current ones.

        A result that the store lacks is the only copy, and one that is not where it was put is somebody's own.
        """
        for file in [*self.folder.glob(f"[!.]*/{_STAMP}"), *self.folder.glob(f"[!.]*/[!.]*/{_STAMP}")]:
            stamp = self.stamp(path := file.parent.relative_to(self.folder).as_posix())
            if path not in paths and path == stamp["path"] and all(key in store for key in stamp["keys"]):
                self.publish(path, [], store)
                if [entry.name for entry in file.parent.iterdir()] == [_STAMP]:
                    shutil.rmtree(file.parent)
