"""Strategies from names and options, as the command line and config files give them."""

import dataclasses
import inspect
import typing
from collections.abc import Mapping
from typing import Any

import msgspec

from lpn._support.errors import InputError, unknown_name, wrong_type
from lpn._support.expressions import Call, parse_call
from lpn._support.registry import Registry, import_reference
from lpn.search.strategy import Strategy
from lpn.search.weight_search import WeightSearch

# Each is imported on first use. This is the only link to `lpn_strategies`.
_BUILT_IN = {
    "auto": "lpn_strategies:Auto",
    "gradient": "lpn_strategies:Gradient",
    "prior-sampling": "lpn_strategies:PriorSampling",
    "encoder-sampling": "lpn_strategies:EncoderSampling",
    "mutation": "lpn_strategies:Mutation",
    "cmaes": "lpn_strategies:CMAES",
    "sep-cmaes": "lpn_strategies:SepCMAES",
    "evolution": "lpn_strategies:Evolution",
    "pycma": "lpn_strategies:PyCMA",
    "differential-evolution": "lpn_strategies:DifferentialEvolution",
    "turbo": "lpn_strategies:TuRBO",
    "gradient-cmaes": "lpn_strategies:GradientCMAES",
    "optax": "lpn_strategies:Optax",
    "lbfgs": "lpn_strategies:LBFGS",
    "levenberg-marquardt": "lpn_strategies:LevenbergMarquardt",
    "particles": "lpn_strategies:Particles",
    "langevin": "lpn_strategies:Langevin",
    "smoothed": "lpn_strategies:Smoothed",
    "halving": "lpn_strategies:Halving",
    "gumbel": "lpn_strategies:Gumbel",
    "penalised": "lpn_strategies:Penalised",
    "bounded": "lpn_strategies:Bounded",
    "early-stopping": "lpn_strategies:EarlyStopping",
    "earliest": "lpn_strategies:Earliest",
    "held-out": "lpn_strategies:HeldOut",
    "subspace": "lpn_strategies:Subspace",
    "weights": "lpn_strategies:Weights",
    "shared-weights": "lpn_strategies:SharedWeights",
    "ttt": "lpn_strategies:TestTimeTraining",
    "chain": "lpn.search.combinators:Chain",
    "restarts": "lpn.search.combinators:Restarts",
}
STRATEGIES = Registry("strategy", Strategy, "lpn.strategies", _BUILT_IN)

Options = Mapping[str, object]
Defaults = Mapping[str, Options]


def strategy_names() -> list[str]:
    """Built-in and registered names, and those in the `lpn.strategies` entry-point group."""
    return STRATEGIES.names()


def get_strategy(name: str, /, **options: object) -> Strategy:
    """Builds a strategy from its name and options.

    Args:
        name: it may carry options and nest, as in `"chain(cmaes(population=8), gradient)"`. A
            class of your own is `"my_file.py:MyStrategy"` or `"my_package.module:MyStrategy"`.
        options: the strategy's, which `lpn strategies` lists.
    """
    return build_strategy(name, options, {})


def build_strategy(text: object, options: Options, defaults: Defaults) -> Strategy:
    """`get_strategy`, with default options by strategy name that apply at every depth."""
    return build_call(parse_strategy(text).with_options(options), defaults)


def parse_strategy(text: object) -> Call:
    if not isinstance(text, str):
        raise wrong_type("name", "a strategy's name", text)
    return parse_call(text)


def build_latent_search(value: object, defaults: Defaults) -> Strategy:
    """For a combinator's part or an inner loop, which cannot change weights."""
    if not isinstance(value, Call | str):
        raise InputError(f"expected a strategy, not {value!r}")
    call = value if isinstance(value, Call) else parse_call(value)
    return require_latent_search(call.name, build_call(call, defaults))


def require_latent_search(name: str, built: Strategy) -> Strategy:
    if isinstance(built, WeightSearch):
        raise InputError(f"{name} tunes a model's weights, and cannot search a latent")
    return built


def with_options(strategy: Strategy, options: Options) -> Strategy:
    if not options:
        return strategy
    cls = type(strategy)
    return dataclasses.replace(strategy, **checked_options(cls.__name__, cls, options, {}))


def strategy_class(name: str) -> type[Strategy]:
    if ":" in name and name not in STRATEGIES.names():
        found = STRATEGIES.checked(name, import_reference(name))
    else:
        found = STRATEGIES.find(name)
    if inspect.isabstract(found):
        raise InputError(f"{name} has no run method")
    return found


def may_name_code(value: object) -> bool:
    """Whether an option could be, or hold, a reference to a class. JSON can escape its colon."""
    if isinstance(value, dict | list):
        return any(map(may_name_code, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and (":" in value or "\\" in value)


def option_fields(cls: type[Strategy]) -> dict[str, dataclasses.Field]:
    return {field.name: field for field in dataclasses.fields(cls) if field.init}


def build_call(call: Call, defaults: Defaults) -> Strategy:
    cls = strategy_class(call.name)
    fields, options = option_fields(cls), dict(call.options)
    if call.arguments:
        first = next(iter(fields), "")
        hint = _hints(cls).get(first)
        if hint == tuple[Strategy, ...]:
            options[first] = call.arguments
        elif hint is Strategy and len(call.arguments) == 1:
            options[first] = call.arguments[0]
        else:
            raise InputError(f"{call.name}: write options as name=value")
    usual = {name: v for name, v in defaults.get(call.name, {}).items() if name not in options}
    # Without its own, or a default that names the same strategy would nest for ever.
    others = {name: each for name, each in defaults.items() if name != call.name}
    options = checked_options(call.name, cls, options, defaults)
    options |= checked_options(call.name, cls, usual, others)
    for option, field in fields.items():
        if option not in options and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{call.name} needs its '{option}', as in {call.name}({option}=...)")
    try:
        return cls(**options)
    except InputError as error:
        raise InputError(f"{call.name}: ", *error.args) from None


def checked_options(
    name: str, cls: type[Strategy], options: Options, defaults: Defaults
) -> dict[str, object]:
    fields, hints, checked = option_fields(cls), _hints(cls), {}
    for option, value in options.items():
        if option not in fields:
            raise unknown_name(f"{name} option", option, fields)
        metadata, hint = fields[option].metadata, hints[option]
        if "hyperparameter" in metadata:
            hint = float | list[float] if metadata["length"] else float
        try:
            checked[option] = _convert(value, hint, defaults)
        except msgspec.ValidationError as error:
            raise InputError(f"{name}: {option}={value!r}: {error}") from None
    return checked


def _hints(cls: type[Strategy]) -> dict[str, object]:
    try:
        return typing.get_type_hints(cls)
    except NameError:  # Its annotations exist only for type checkers.
        return dict.fromkeys(option_fields(cls), Any)


def _convert(value: object, hint: object, defaults: Defaults) -> object:
    if hint == tuple[Strategy, ...]:
        values = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert(each, Strategy, defaults) for each in values)
    if hint is Strategy and not isinstance(value, Strategy):
        return build_latent_search(value, defaults)
    if isinstance(value, Call):
        raise msgspec.ValidationError("Expected a value, got a strategy")
    if (
        not isinstance(value, str | int | float | list | None)
        or typing.get_origin(hint) is typing.Literal
    ):
        return value
    try:
        return msgspec.convert(value, hint)
    except TypeError:  # msgspec cannot describe this field, so its class does the checking.
        return value
