"""`python -m stanpsych`."""

from stanpsych.cli.main import main

main()
