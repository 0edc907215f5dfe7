"""Reading tasks, solutions and submissions in the layouts that people have."""

from lpn.data.reading.built_in import BUILT_IN_SETS
from lpn.data.reading.submissions import read_solutions, read_submission
from lpn.data.reading.summary import content_hash, summarise
from lpn.data.reading.task_sets import read_tasks

__all__ = [
    "BUILT_IN_SETS",
    "content_hash",
    "read_solutions",
    "read_submission",
    "read_tasks",
    "summarise",
]
