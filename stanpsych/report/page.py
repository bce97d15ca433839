"""report.html: one file that needs no network.

To give a task figures of its own, write `(problem, checks) -> list[Picture]` in a file beside this one, drawing with
report/style.py, and add it to `TASK_PICTURES` in report/gallery.py under the name that model files give as `task`.
Its pictures then appear in the page, in `stanpsych.plot` and in `stanpsych plot`. Figures of a task's estimates go
in `TASK_ESTIMATE_PICTURES`, as `(fit) -> list[Picture]`.
"""
