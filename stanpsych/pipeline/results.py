"""The folder of results: copies of finished jobs under the names that people gave them."""

import json
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stanpsych.atomic import check_writable, clear_unfinished, replacing_folder
from stanpsych.errors import InputError
from stanpsych.pipeline.job import Job
from stanpsych.pipeline.store import Store

_OURS, _STAMP = ".stanpsych", ".jobs.json"


@dataclass(frozen=True)
class Results:
    folder: Path

    @property
    def private(self) -> Path:
        return self.folder / _OURS

    def check(self, paths: Collection[str]) -> None:
        """Refuse a place where somebody else's files would be replaced."""
        check_writable(self.private)
        if self.folder.is_dir() and any(self.folder.iterdir()) and not self.private.is_dir():
            raise InputError(f"{self.folder} holds files that are not a run's results. Choose a new or empty folder.")
        for path in (self.folder / path for path in paths):
            if path.exists() and not (path / _STAMP).is_file() and (path.is_file() or any(path.iterdir())):
                raise InputError(f"{path} is in the way, and no run wrote it. Move it, or choose another name.")

    def stamp(self, path: str) -> dict[str, Any]:
        """The `keys` and `identities` of the jobs that made a result, and the `files` that they gave it."""
        file = self.folder / path / _STAMP
        return (
            dict(json.loads(file.read_text("utf-8"))) if file.is_file() else {"keys": [], "identities": [], "files": []}
        )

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
            with replacing_folder(folder, ours=[_STAMP, *self.stamp(path)["files"]]) as staging:
                files = [file for key in keys for file in store.files(key)]
                for file in files:
                    (shutil.copytree if file.is_dir() else shutil.copy)(file, staging / file.name)
                stamp = {
                    "keys": keys,
                    "identities": [job.identity for job in jobs],
                    "files": [one.name for one in files],
                }
                (staging / _STAMP).write_text(json.dumps(stamp), "utf-8")

    def withdraw_others(self, paths: Collection[str], store: Store) -> None:
        """Results of earlier settings must not pass for current ones. Those that the store lacks are the only copy."""
        for file in [*self.folder.glob(f"[!.]*/{_STAMP}"), *self.folder.glob(f"[!.]*/[!.]*/{_STAMP}")]:
            path = file.parent.relative_to(self.folder).as_posix()
            if path not in paths and all(key in store for key in self.stamp(path)["keys"]):
                self.publish(path, [], store)
                if [entry.name for entry in file.parent.iterdir()] == [_STAMP]:
                    shutil.rmtree(file.parent)
