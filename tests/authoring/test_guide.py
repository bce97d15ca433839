"""Follow docs/writing-a-model.md, a section at a time, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from stanpsych.model.header import Column, Header, ParameterEntry, Preset
from stanpsych.paths import BUILT_IN_FUNCTIONS

DOCS = Path(__file__).parents[2] / "docs"
GUIDE = (DOCS / "writing-a-model.md").read_text("utf-8")
SECTIONS = dict(section.split("\n", 1) for section in re.split(r"(?m)^## ", GUIDE)[1:])
BLOCK = re.compile(r'(?ms)^```(\w+)(?: title="(.*?)")?\n(.*?)^```')
QUICK = ("A distribution: the binomial", "Response times: the shifted Wald")
EXACT = {"rate": stats.beta(10, 2), "more": stats.beta(11, 11), "binomial": stats.beta(10, 2)}


@pytest.mark.parametrize(
    "title", [pytest.param(title, marks=[] if title in QUICK else pytest.mark.slow) for title in SECTIONS]
)
def test_section(title, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, name, text in BLOCK.findall(SECTIONS[title]):
        if name:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")
        elif shell := {"sh": ["bash", "-ec"], "python": [sys.executable, "-c"]}.get(language):
            done = subprocess.run([*shell, text], cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
    summaries = {path.parent.name: pd.read_csv(path) for path in tmp_path.glob("*/summary.csv")}
    assert summaries
    for name in summaries.keys() & EXACT.keys():
        theta, exact = summaries[name].iloc[0], EXACT[name]
        assert theta["mean"] == pytest.approx(exact.mean(), abs=4 * exact.std() / theta["ess_bulk"] ** 0.5)
        tails = exact.cdf([theta["lower"], theta["upper"]])
        assert tails == pytest.approx([0.025, 0.975], abs=4 * (0.025 * 0.975 / theta["ess_tail"]) ** 0.5)
    if (tmp_path / "truth.csv").exists():
        group = summaries["plain"].merge(pd.read_csv(tmp_path / "truth.csv")).query("level != 'participant'")
        assert len(group) == 4
        assert (abs(group["mean"] - group["value"]) < 3.5 * group["sd"]).all()


def test_excerpts_are_those_of_the_built_in_files():
    built_in = " ".join(" ".join(path.read_text("utf-8").split()) for path in BUILT_IN_FUNCTIONS.glob("*.stan"))
    excerpts = [text for language, name, text in BLOCK.findall(GUIDE) if language == "stan" and not name]
    assert excerpts
    assert [text for text in excerpts if " ".join(text.split()) not in built_in] == []


def test_every_header_key_is_documented():
    pages = "".join((DOCS / name).read_text("utf-8") for name in ("model-files.md", "programs.md"))
    keys = [key for table in (Header, Column, ParameterEntry, Preset) for key in table.model_fields]
    assert [key for key in keys if not re.search(rf"[`\[]{key}([`\]]| =)", pages)] == []
