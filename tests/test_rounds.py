"""Many tasks in rounds, served by a runner whose results are known."""

from hypothesis import given
from hypothesis import strategies as st

from lpn import Answer, Request
from lpn.solving.rounds import answer_all
from lpn.solving.runner import Runner

ROUNDS = st.lists(st.lists(st.tuples(st.integers(1, 99), st.booleans()), max_size=3), max_size=4)


class Arithmetic(Runner):
    """Readings are numbers. A start is its reading's negative, and an outcome its square."""

    def __init__(self):
        pass

    def starts(self, readings):
        return reversed([(row, -each) for row, each in enumerate(readings)])

    def run(self, readings, starts):
        return [(row, each**2) for row, each in enumerate(readings)]


def answered(plans, at_once):
    """The tasks in the order of their answers, and which were under way as each began."""
    under_way, beside = set(), []

    def rounds(index, plan):
        under_way.add(index)
        beside.append(set(under_way))
        for requests in plan:
            outcomes = yield [Request(*each) for each in requests]
            assert outcomes == [each**2 if search else -each for each, search in requests]
        under_way.remove(index)
        return Answer(str(index))

    tasks = {index: rounds(index, plan) for index, plan in enumerate(plans)}
    answers = list(answer_all(Arithmetic(), tasks, at_once))
    assert all(answer.task_id == str(index) for index, answer in answers)
    return [index for index, _ in answers], beside


@given(st.lists(ROUNDS, max_size=12), st.none() | st.integers(1, 6))
def test_each_task_gets_its_own_outcomes_and_few_are_under_way(plans, at_once):
    order, beside = answered(plans, at_once)
    assert sorted(order) == list(range(len(plans)))
    assert all(len(each) <= (at_once or len(plans)) for each in beside)


def test_a_long_task_does_not_hold_back_the_next_waves():
    order, beside = answered([[[]] * 20] + [[[]]] * 7, at_once=4)
    assert order[-1] == 0 and all(0 in each for each in beside)


def test_without_a_bound_all_tasks_share_each_round():
    _, beside = answered([[[(1, True)]]] * 5, at_once=None)
    assert beside[-1] == set(range(5))
