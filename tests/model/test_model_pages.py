import runpy
from pathlib import Path


def test_reference_pages_are_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "write_model_pages.py"))
    written = {path.name: path.read_text("utf-8") for path in script["FOLDER"].glob("*.md")}
    assert written == script["pages"](), "run python docs/write_model_pages.py"
