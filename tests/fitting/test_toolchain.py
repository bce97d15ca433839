import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import stanpsych
from stanpsych.model.source import Source
from stanpsych.stan import build, toolchain

ROOT = Path(__file__).parents[2]


def fake_cmdstan(folder, version):
    (folder / "bin").mkdir(parents=True)
    (folder / "bin" / "stanc").touch()
    (folder / "makefile").write_text(f"CMDSTAN_VERSION := {version}\n")
    return folder


@pytest.fixture
def bare_home(tmp_path, monkeypatch):
    """No toolchain anywhere, but a compiler and make on the PATH."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("STANPSYCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("CMDSTAN", "CXX"):
        monkeypatch.delenv(name, raising=False)
    for name in ("c++", "make"):
        (tmp_path / name).touch(0o755)
    return tmp_path


def test_the_users_cmdstan_is_used_only_if_new_enough(bare_home):
    fake_cmdstan(bare_home / ".cmdstan/cmdstan-2.9.0", "2.9.0")
    assert toolchain.find_toolchain() is None
    assert "version 2.9.0 is older than 2.37" in stanpsych.doctor()
    newer = fake_cmdstan(bare_home / ".cmdstan/cmdstan-2.38.0", "2.38.0")
    assert toolchain.toolchain().cmdstan == newer
    (bare_home / "c++").unlink()
    assert "no C++ compiler" in stanpsych.doctor()


def test_a_build_happens_once_for_each_source_and_cpu(bare_home, monkeypatch):
    monkeypatch.setenv("CMDSTAN", str(fake_cmdstan(bare_home / "mine", "2.39.0")))
    compiled = []

    def compile_(source, tools, flags, folder, optimise):
        compiled.append(source.text)
        staging = folder.with_suffix(".partial")
        staging.mkdir()
        (staging / "blocks.json").write_text("{}")
        staging.rename(folder)

    monkeypatch.setattr(build, "_compile", compile_)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(build.build, [Source.of("one"), Source.of("two")] * 8))
    assert sorted(compiled) == ["one", "two"]
    monkeypatch.setattr(build, "_cpu", lambda: "another")
    build.build(Source.of("one"))
    assert len(compiled) == 3


def test_help_imports_nothing_heavy():
    script = "import sys; from stanpsych.cli.main import run; run(['fit', 'ev', '--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "attention" in loaded and not {"numpy", "pandas", "scipy", "cmdstanpy"} & set(loaded)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_fits_the_example(tmp_path, source, monkeypatch):
    """From the wheel, it also installs the toolchain in a home folder with a space and an accent."""
    home = tmp_path / "Zoë Smith"
    home.mkdir()
    uv = ROOT / ".uv/bin/uv"

    def run(*words):
        done = subprocess.run(list(map(str, words)), cwd=home, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    run(uv, "venv", "--python", sys.executable, "env")
    if source == "wheel":
        run(uv, "build", "--wheel", "--python", sys.executable, "--out-dir", home, ROOT)
    run(
        uv,
        "pip",
        "install",
        "--python",
        "env",
        *(home.glob("*.whl") if source == "wheel" else [f"git+{ROOT.as_uri()}"]),
    )
    if source == "wheel":
        monkeypatch.setenv("STANPSYCH_CACHE", str(home / "cache"))
        monkeypatch.delenv("CMDSTAN", raising=False)
    example = run(home / "env/bin/stanpsych", "example", "igt")
    assert Path(example).is_relative_to(home)
    run(home / "env/bin/stanpsych", "fit", "ev", example, "--out", "fit", "--seed", 1)
    assert stanpsych.load(home / "fit").converged and (home / "fit/report.html").exists()


def test_a_conda_cmdstan_gets_its_own_compiler_even_when_not_activated(bare_home, monkeypatch):
    monkeypatch.setenv("CMDSTAN", str(fake_cmdstan(bare_home / "env/bin/cmdstan", "2.39.0")))
    (bare_home / "env/conda-meta").mkdir()
    (compiler := bare_home / "env/bin/x86_64-conda-linux-gnu-c++").touch()
    assert toolchain.toolchain().compiler == str(compiler)
