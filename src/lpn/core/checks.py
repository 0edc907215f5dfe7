"""What every public function asks of the tasks and answers that it is given."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from lpn._support.errors import Argument, InputError, wrong_type
from lpn.core.domain import Domain
from lpn.core.kinds import get_domain
from lpn.core.tasks import Answer, Task


def require_list(argument: str, items: object, kind: type) -> None:
    expected = f"a list of {kind.__name__}s"
    if isinstance(items, str) or not isinstance(items, Sequence | np.ndarray):
        raise wrong_type(argument, expected, items)
    for item in items:
        if not isinstance(item, kind):
            raise InputError(
                Argument(argument), f" must be {expected}, not of {type(item).__name__}"
            )


def require_distinct(argument: str, ids: Iterable[str]) -> None:
    """Answers find their tasks by id."""
    for name, count in Counter(ids).most_common(1):
        if count > 1:
            message = f" must have distinct ids, and {count} have '{name}'"
            raise InputError(Argument(argument), message, ": rename them with dataclasses.replace")


def answers_by_id(tasks: Sequence[Task], answers: Sequence[Answer]) -> dict[str, Answer]:
    require_list("tasks", tasks, Task)
    require_list("answers", answers, Answer)
    require_distinct("tasks", (task.id for task in tasks))
    require_distinct("answers", (answer.task_id for answer in answers))
    return {answer.task_id: answer for answer in answers}


def domain_of(answers: Sequence[Answer], given: Domain | str | None = None) -> Domain:
    return get_domain(given or next((answer.domain for answer in answers if answer.domain), None))


def check_values(task: Task, domain: Domain) -> None:
    """Raises for an input or an output that is not of the domain."""
    places = {
        f"demonstration {number}, {side}": value
        for number, pair in enumerate(task.demonstrations, 1)
        for side, value in zip(("input", "output"), pair, strict=False)
    }
    places |= {f"query {number}": value for number, value in enumerate(task.queries, 1)}
    places |= {f"solution {number}": value for number, value in enumerate(task.solutions or (), 1)}
    for place, value in places.items():
        try:
            domain.check(value)
        except ValueError as error:
            raise InputError(Argument("tasks"), f": task '{task.id}', {place}: {error}") from None
