"""Tools for the author of a model file."""

from pathlib import Path

from stanpsych.model.catalogue import find_file
from stanpsych.model.source import read_functions
from stanpsych.stan.functions import Functions


def functions(file: str | Path) -> Functions:
    """A Stan file's functions, to call with numbers and arrays. `file` is a path or a name in user_functions/."""
    return Functions(read_functions(find_file(file)))
