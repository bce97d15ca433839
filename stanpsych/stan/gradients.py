"""A program's gradient at many points, in one process. cmdstanpy would start one for each."""

import numpy as np

from stanpsych.stan.build import Program
from stanpsych.stan.generate import Values, run_binary
from stanpsych.stan.output import read_table
from stanpsych.stan.runner import Data, Runner


def gradients(runner: Runner, program: Program, data: Data, points: Values) -> Values:
    """For a program whose parameters are vectors. Points and gradients are unconstrained, by point and element."""
    blocks = [points[name] for name in program.parameters]
    output = runner.new_folder() / "out.csv"
    run_binary(
        program,
        *("data", f"file={runner.write_json(data)}", "output", f"file={output}"),
        *("log_prob", f"unconstrained_params={runner.write_json({'params_r': np.hstack(blocks)})}"),
    )
    slopes = read_table(output, len(blocks[0]))[1][:, 1:]
    edges = np.cumsum([block.shape[1] for block in blocks])[:-1]
    return dict(zip(program.parameters, np.hsplit(slopes, edges), strict=True))
