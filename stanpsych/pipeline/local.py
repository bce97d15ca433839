"""Run jobs on this machine, through joblib."""

from collections.abc import Iterator, Sequence

from stanpsych.pipeline.job import Failure, Job
from stanpsych.pipeline.store import Store

type Endings = Iterator[tuple[str, Failure | None]]
"""Each job's key as it ends. A job that waits for one that failed is left out."""

_KILLED = Failure("A worker was killed while this ran, perhaps for lack of memory. Try again, or with fewer --cores.")


def run_here(jobs: Sequence[Job], store: Store, cores: int) -> Endings:
    left = {job.key: job for job in jobs}
    while ready := [job for job in left.values() if all(key in store for key in job.waits_for)]:
        for key, failure in _together(ready, store, cores):
            del left[key]
            yield key, failure


def _together(jobs: list[Job], store: Store, cores: int) -> Endings:
    """The cores are shared out among the workers, so their chains never outnumber them."""
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    workers, left = min(cores, len(jobs)), {job.key: job for job in jobs}
    parallel = Parallel(workers, batch_size=1, return_as="generator_unordered")
    try:
        for key, failure in parallel(delayed(_do)(store, job, cores // workers) for job in jobs):
            del left[key]
            yield key, failure
    except TerminatedWorkerError:
        # joblib then stops every worker. The jobs that had not begun get new ones.
        for job in [job for job in left.values() if store.was_begun(job)] or left.values():
            yield job.key, None if job.key in store else _KILLED


def _do(store: Store, job: Job, cores: int) -> tuple[str, Failure | None]:
    return job.key, store.do(job, cores)
