"""Draw the README's figure from the bundled, simulated Iowa Gambling Task data."""

from pathlib import Path

import stanpsych

fit = stanpsych.fit("ev", stanpsych.example("igt"), seed=1)
stanpsych.save_plots(fit, Path(__file__).parent, "free-simulation", format="png")
