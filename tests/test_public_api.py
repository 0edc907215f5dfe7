"""The public interface changes only on purpose."""

import ast
import inspect
import json
from pathlib import Path

import public_api

import lpn


def facts(described):
    return {(name, part) for name, parts in described.items() for part in ["", *parts]}


RECORDED = facts({k: v.split() for k, v in json.loads(public_api.RECORD.read_text()).items()})


def test_every_change_is_recorded():
    described = facts(public_api.describe())
    assert RECORDED - described == set(), "Give the upgrade step in docs/changelog.md"
    added = described - RECORDED
    # Other tests register strategies of their own.
    assert {fact for fact in added if fact[0] != "strategies"} == set(), public_api.__doc__


def test_everything_public_has_a_docstring():
    def documented(name, thing):
        *_, owner, member = name.split(".")
        contracts = lpn.Strategy, lpn.Stepwise, lpn.Wrapper, lpn.WeightSearch
        bases = [base for base in contracts if member in vars(base)]
        inherits = bases and owner not in [base.__name__ for base in bases]
        own = thing.__doc__ and not thing.__doc__.startswith(f"{name.split('.')[-1]}(")
        return inherits or own or public_api.is_alias(thing)

    assert [
        name for name, thing in public_api.public_objects() if not documented(name, thing)
    ] == []


def test_every_lazy_name_is_public_and_can_be_imported():
    stub = ast.parse(Path(inspect.getfile(lpn)).with_suffix(".pyi").read_text())
    (listed,) = (node.value for node in stub.body if isinstance(node, ast.Assign))
    assert ast.literal_eval(listed) == sorted(lpn.__all__)
    assert all(getattr(lpn, name) is not None for name in lpn.__all__)
