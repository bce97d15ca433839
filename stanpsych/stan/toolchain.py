"""Find a CmdStan that is new enough, or install one with its compiler."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from stanpsych.console import note
from stanpsych.errors import StanpsychError
from stanpsych.paths import cache_folder

OLDEST_VERSION = (2, 37)
_INSTALLED_VERSION = "2.39"
EXE = ".exe" if sys.platform == "win32" else ""


@dataclass(frozen=True, kw_only=True)
class Toolchain:
    cmdstan: Path
    version: tuple[int, ...]
    prefix: Path | None = None
    """Its conda environment, if it has one. Its libraries link only with that environment's compiler."""

    @property
    def stanc(self) -> Path:
        return self.cmdstan / "bin" / f"stanc{EXE}"

    @property
    def has_threads(self) -> bool:
        """Without this prebuilt part, make would take minutes and write in CmdStan's own folder."""
        return (self.cmdstan / "src" / "cmdstan" / "main_threads.o").is_file()

    @property
    def version_text(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def search_path(self) -> str:
        ours = [str(self.prefix / folder) for folder in ("bin", "Library/bin", "Library/usr/bin") if self.prefix]
        return os.pathsep.join([*ours, os.environ.get("PATH", "")])

    @property
    def compiler(self) -> str | None:
        if self.prefix:
            found = sorted(self.prefix.glob("bin/*-*-*++")) + sorted(self.prefix.glob("Library/bin/*g++.exe"))
            return str(found[0]) if found else None
        return self._first_on_path(os.environ.get("CXX", "c++").split(" ")[0], "g++", "clang++")

    @property
    def make(self) -> str | None:
        return self._first_on_path("make", "mingw32-make")

    def _first_on_path(self, *names: str) -> str | None:
        return next(filter(None, (shutil.which(name, path=self.search_path) for name in names)), None)

    def problem(self) -> str | None:
        """Why it cannot be used, if it cannot."""
        if not self.version or not self.stanc.is_file():
            return "it is not a built CmdStan"
        if self.version < OLDEST_VERSION:
            return f"version {self.version_text} is older than {'.'.join(map(str, OLDEST_VERSION))}"
        if not self.compiler or not self.make:
            return f"there is no {'make' if self.compiler else 'C++ compiler'} on the PATH"
        return None


def _inspect(cmdstan: Path) -> Toolchain:
    prefix = next((folder for folder in cmdstan.parents[1:3] if (folder / "conda-meta").is_dir()), None)
    makefile = cmdstan / "makefile"
    found = makefile.is_file() and re.search(r"CMDSTAN_VERSION := ([\d.]+)", makefile.read_text("utf-8"))
    return Toolchain(cmdstan=cmdstan, version=tuple(map(int, found[1].split("."))) if found else (), prefix=prefix)


def users_toolchains() -> list[Toolchain]:
    """$CMDSTAN, then those in ~/.cmdstan from the newest down."""
    named = [_inspect(Path(os.environ["CMDSTAN"]))] if os.environ.get("CMDSTAN") else []
    at_home = map(_inspect, Path.home().glob(".cmdstan/cmdstan-*"))
    return named + sorted(at_home, key=lambda toolchain: toolchain.version, reverse=True)


def install_prefix() -> Path:
    return cache_folder() / f"cmdstan-{_INSTALLED_VERSION}"


def find_toolchain() -> Toolchain | None:
    prefix = install_prefix()
    cmdstan = prefix / ("Library/bin/cmdstan" if sys.platform == "win32" else "bin/cmdstan")
    ours = [_inspect(cmdstan)] if (prefix / ".complete").exists() else []
    return next((toolchain for toolchain in users_toolchains() + ours if not toolchain.problem()), None)


def toolchain() -> Toolchain:
    """A usable toolchain, installed now if there is none."""
    if found := find_toolchain():
        return found
    prefix = install_prefix()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.parent / "install.lock"):
        if not find_toolchain():
            note(f"Installing CmdStan and a C++ compiler from conda-forge in {prefix} (about 200 MB, once).")
            install_packages(prefix, [f"cmdstan {_INSTALLED_VERSION}.*"])
    if found := find_toolchain():
        return found
    raise StanpsychError(f"The CmdStan installed in {prefix} is not usable. `stanpsych doctor` says more.")


def install_packages(prefix: Path, specifications: Sequence[str]) -> None:
    """Make a conda environment, whose file `.complete` shows that it is whole."""
    import rattler

    async def solve_and_install() -> None:
        records = await rattler.solve(["conda-forge"], specifications, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, target_prefix=prefix, execute_link_scripts=False, show_progress=True)

    shutil.rmtree(prefix, ignore_errors=True)
    try:
        # A notebook's own event loop is already running in this thread.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, solve_and_install()).result()
    except Exception as error:
        raise StanpsychError(
            f"Could not install {', '.join(specifications)} from conda-forge: {error}\n"
            "Check the network, or install CmdStan yourself and set CMDSTAN to its folder."
        ) from error
    # GCC's specs file names the prefix unquoted, which breaks linking under a path with spaces.
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        escaped = re.sub(r"([ %|{};\\])", r"\\\1", str(prefix))
        specs.write_text(specs.read_text("utf-8").replace(str(prefix), escaped), "utf-8")
    (prefix / ".complete").touch()
