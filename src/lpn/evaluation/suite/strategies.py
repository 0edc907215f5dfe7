"""The strategies that the suite is given, and what tells one from another."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lpn._support.errors import InputError, wrong_type
from lpn._support.expressions import parse_call, split_commas
from lpn._support.fingerprints import fingerprint
from lpn._support.provenance import users_files, users_modules
from lpn.core.checks import require_list
from lpn.evaluation.suite.records import Key
from lpn.search.registry import build_latent_search, require_latent_search
from lpn.search.strategy import Strategy, require_strategy

Strategies = Sequence[str] | Mapping[str, Strategy | str]


class LabelledStrategy(NamedTuple):
    """The key of a built-in one, given as text, needs no digest."""

    key: Key
    strategy: Strategy
    tuned: bool


def labelled_strategies(strategies: Strategies) -> list[LabelledStrategy]:
    if not isinstance(strategies, Mapping):
        require_list("strategies", strategies, str)
        strategies = {text: text for text in strategies}
    for label in strategies:
        if not isinstance(label, str):
            raise wrong_type("strategies", "a dict by text labels", label)
    # All are built first, since each may load files.
    built = [(label, given, *_build(given)) for label, given in strategies.items()]
    found = []
    for label, given, strategy, tuned in built:
        key = Key(label, _digest(strategy, tuned, as_named=label == given))
        found.append(LabelledStrategy(key, strategy, tuned))
    return found


def _build(given: Strategy | str) -> tuple[Strategy, bool]:
    """The strategy, and whether to tune it."""
    if not isinstance(given, str):
        require_strategy(given)
        return require_latent_search(type(given).__name__, given), True
    call, text = parse_call(given), given
    tuned = call.name != "untuned"
    if not tuned:
        if len(call.arguments) != 1 or call.options:
            raise InputError("untuned takes one strategy, as in untuned(auto)")
        (text,) = split_commas(given.strip().partition("(")[2].removesuffix(")"))
    require_strategy(strategy := build_latent_search(text, {}))
    return strategy, tuned


def _digest(strategy: Strategy, tuned: bool, *, as_named: bool) -> str:
    own = users_modules(strategy)
    if as_named and not own:
        return ""
    return fingerprint(strategy, tuned, users_files(own) if own else {})[:12]
