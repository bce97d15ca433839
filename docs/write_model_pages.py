"""Write docs/models/ from the built-in model files: python docs/write_model_pages.py"""

from pathlib import Path

import stanpsych
from stanpsych.model.catalogue import model_files
from stanpsych.paths import BUILT_IN_FUNCTIONS

FOLDER = Path(__file__).with_name("models")
NOTICE = "<!-- Written by docs/write_model_pages.py. Edit the model's file and run that. -->"


def pages() -> dict[str, str]:
    """Each page's text by its file name."""
    titles = stanpsych.models()
    files = {name: path for name, path in model_files().items() if path.parent == BUILT_IN_FUNCTIONS}
    rows = "".join(f"| [{name}]({name}.md) | {titles[name]} |\n" for name in files)
    bodies = {"README": f"# Built-in models\n\n| Name | Model |\n|---|---|\n{rows}"}
    for name, path in files.items():
        source = f"[user_functions/{path.name}](../../user_functions/{path.name})"
        bodies[name] = f"# {name}\n\n{stanpsych.describe(path)}\n\nSource: {source}\n"
    return {f"{name}.md": f"{NOTICE}\n{body}" for name, body in bodies.items()}


if __name__ == "__main__":
    for page in FOLDER.glob("*.md"):
        page.unlink()
    for file_name, text in pages().items():
        (FOLDER / file_name).write_text(text, "utf-8")
