import functools

import jax
import numpy as np
import optax

from lpn._support.fingerprints import fingerprint


def test_closures_and_partials_are_known_by_what_they_hold():
    for make in (
        optax.adam,
        lambda rate: functools.partial(optax.sgd, rate),
        lambda rate: optax.MultiSteps(optax.sgd(optax.linear_schedule(1.0, rate, 9)), 2),
        lambda rate: jax.jit(lambda z, rate=rate: z * rate),
        lambda rate: jax.random.key(int(10 * rate)),
    ):
        first, same, other = map(make, (0.1, 0.1, 0.2))
        assert fingerprint(first) == fingerprint(same) != fingerprint(other)


def test_a_function_may_enclose_itself():
    def counter(step):
        def count(n):
            return n and count(n - step)

        return count

    assert fingerprint(counter(1)) == fingerprint(counter(1)) != fingerprint(counter(2))


def test_two_lambdas_on_a_line_differ():
    up, down = lambda z: z + 1, lambda z: z - 1
    assert fingerprint(up) != fingerprint(down)


def test_plain_data_keeps_the_hash_that_seeds_its_search():
    data = np.arange(4, dtype=np.int32), {"b": None, "a": [1.5, "x"]}
    assert fingerprint(*data).startswith("e252dd37b5629494")
