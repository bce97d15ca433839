"""Compile Stan programs into a cache keyed by source, flags, toolchain and CPU."""

import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from filelock import FileLock

from stanpsych.console import note
from stanpsych.errors import InputError, StanpsychError
from stanpsych.model.source import Source
from stanpsych.paths import BUILT_IN_FUNCTIONS, cache_folder
from stanpsych.stan.messages import PROGRAM_FILE, locate, place_of_compiler_error
from stanpsych.stan.toolchain import EXE, Toolchain, toolchain

# CmdStan's main.o is built without AVX. If Eigen aligned memory differently here, the heap would be corrupted.
_ALIGNED_LIKE_MAIN = "-DEIGEN_MALLOC_ALREADY_ALIGNED=1 -DEIGEN_MAX_ALIGN_BYTES=16 -DEIGEN_MAX_STATIC_ALIGN_BYTES=16"
# Many of Stan's reverse passes are plain loops, which gain from the vectoriser. The rest of -O3 only takes time.
_GCC_OPTIMISATION = (
    "-O2 -ftree-vectorize -fvect-cost-model=dynamic -fno-trapping-math -fno-schedule-insns2 -fno-gcse -fno-tree-pta"
)
_environment_lock = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Program:
    source: Source
    executable: Path
    blocks: dict[str, Any]
    """stanc's account of the variables in each block."""

    @property
    def parameters(self) -> list[str]:
        return list(self.blocks["parameters"])


def builds_folder() -> Path:
    return cache_folder() / "builds"


def stanc(source: Source, *flags: str) -> str:
    """Run the Stan compiler alone and return what it prints. A fault is reported at its line in the user's file."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / PROGRAM_FILE).write_text(source.text, "utf-8")
        command = [str(toolchain().stanc), *flags, PROGRAM_FILE]
        result = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        raise InputError(locate(result.stderr, source))
    return result.stdout


def describe_blocks(source: Source) -> dict[str, Any]:
    blocks: dict[str, Any] = json.loads(stanc(source, "--info"))
    return blocks


def compiler_flags(tools: Toolchain, *, range_checks: bool, optimise: bool = True, threads: bool = False) -> str:
    flags = ["-w", "-pipe", "-fno-math-errno", "-DNDEBUG"] + ([] if range_checks else ["-DSTAN_NO_RANGE_CHECKS"])
    local = tools.cmdstan / "make" / "local"
    user_chose_cpu = local.is_file() and re.search(r"(?m)^[^#\n]*-m(arch|cpu|avx)", local.read_text("utf-8"))
    # MinGW misaligns the stack for AVX. With threads, addresses vary from run to run, and AVX rounds by address.
    if platform.machine() == "x86_64" and sys.platform != "win32" and not (user_chose_cpu or threads):
        flags += ["-march=native", _ALIGNED_LIKE_MAIN]
    if not optimise:
        flags.append("-O1")
    elif tools.prefix and sys.platform == "linux":
        flags.append(_GCC_OPTIMISATION)
    return " ".join(flags)


@cache
def _cpu() -> str:
    """What -march=native depends on, since a cluster's nodes may share one cache."""
    info = Path("/proc/cpuinfo")
    features = re.search(r"(?m)^(flags|Features)\s*:(.*)", info.read_text()) if info.exists() else None
    return features[2] if features else platform.processor()


def build(source: Source, *, optimise: bool = True) -> Program:
    """Optimising speeds up gradients, but is slow itself, so a program that takes none does with little."""
    tools = toolchain()
    # An index error in a user's file must be an error message, not a crash or a wrong number.
    files = {Path(line.file).absolute() for line in source.lines if line.file}
    range_checks = not files or any(file.parent != BUILT_IN_FUNCTIONS for file in files)
    # Only the static form adds in the same order on any number of threads.
    sums = set(re.findall(r"\breduce_sum(?:_static)?\b", source.code()))
    threads = sums == {"reduce_sum_static"} and tools.has_threads
    flags = compiler_flags(tools, range_checks=range_checks, optimise=optimise, threads=threads)
    variables = {"CXXFLAGS_PROGRAM": flags, "PRECOMPILED_HEADERS": "false"}
    if threads:
        variables["STAN_THREADS"] = "true"
    identity = [source.text, *variables.values(), str(tools.cmdstan), tools.version_text, str(tools.compiler), _cpu()]
    folder = builds_folder() / hashlib.sha256("\0".join(identity).encode()).hexdigest()[:24]
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                _compile(source, tools, variables, folder, optimise)
    blocks = json.loads((folder / "blocks.json").read_text("utf-8"))
    return Program(source=source, executable=folder / f"model{EXE}", blocks=blocks)


def _compile(source: Source, tools: Toolchain, variables: dict[str, Any], folder: Path, optimise: bool) -> None:
    import cmdstanpy

    blocks = describe_blocks(source)
    note("Compiling. This takes about half a minute, once for each model.")
    if tools.prefix:
        variables |= _conda_variables(tools, tools.prefix)
    environment = {"CMDSTAN": str(tools.cmdstan), "MAKE": str(tools.make), "PATH": tools.search_path}
    # The lock is held, so anything here was left by a build that was killed.
    staging = folder.with_suffix(".partial")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    (staging / PROGRAM_FILE).write_text(source.text, "utf-8")
    (staging / "blocks.json").write_text(json.dumps(blocks), "utf-8")
    # make cannot build in a path with spaces, and cmdstanpy takes its settings from the environment alone.
    short = "/tmp" if os.name == "posix" and re.search(r"[^\w./-]", tempfile.gettempdir()) else None
    with (
        tempfile.TemporaryDirectory(dir=short) as work,
        _environment_lock,
        patch.dict(os.environ, environment),
    ):
        copy = shutil.copy(staging / PROGRAM_FILE, work)
        try:
            with cmdstanpy.disable_logging():
                try:
                    executable = cmdstanpy.compile_stan_file(copy, False, {"O1": True} if optimise else {}, variables)
                except ValueError:
                    if not optimise:
                        raise
                    # stanc's optimiser turns some valid Stan, such as `c ? x[i] : y[i]` in a loop, into invalid C++.
                    note("Compiling again, without Stan's optimiser. The model will run more slowly.")
                    executable = cmdstanpy.compile_stan_file(copy, False, {}, variables)
                shutil.copy(executable, staging)
        except ValueError as error:
            if place := place_of_compiler_error(str(error), stanc(source, "--print-cpp"), source):
                raise InputError(
                    f"Stan accepts this, but turns it into C++ that does not compile, {place}\n"
                    "A `? :` between a vector of data and one that depends on parameters does that; use `if` instead."
                ) from error
            causes = [line[:300] for line in str(error).splitlines() if re.search(r"error|\*\*\*", line)]
            raise StanpsychError(
                "The C++ compiler failed. `stanpsych doctor` describes the toolchain.\n" + "\n".join(causes[:5])
            ) from error
    staging.rename(folder)
    note("Compiled.")


def _conda_variables(tools: Toolchain, prefix: Path) -> dict[str, str]:
    """What activating the environment would set, less its flags for old CPUs."""
    root = prefix / "Library" if sys.platform == "win32" else prefix
    return {
        "CXX": Path(str(tools.compiler)).name,
        "TBB_INC": f'"{(root / "include").as_posix()}"',
        "CXXFLAGS": "",
        "CPPFLAGS": "",
    }
