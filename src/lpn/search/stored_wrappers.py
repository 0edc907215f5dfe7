"""The wrappers that a model stores by strategy name, so that a plain name suits its latent."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lpn._support.errors import InputError
from lpn._support.expressions import Call, parse_call
from lpn.search.registry import (
    STRATEGIES,
    Defaults,
    Options,
    build_call,
    build_strategy,
    checked_options,
    option_fields,
    strategy_class,
)
from lpn.search.strategy import Method, Strategy, parts_of
from lpn.search.subspaces import SubspaceSearch

Wrappers = Mapping[str, str]


def plain_name(text: str) -> str:
    """The outermost strategy's: cmaes for `cmaes(population=8)`, and for `bare(cmaes)`."""
    return (_bare(text) or parse_call(text)).name


def wrapper_of(text: str, wrappers: Wrappers) -> str | None:
    """What a strategy stands for, where it or a part of it has a wrapper."""
    return _expanded(parse_call(text), wrappers) if wrappers else None


def build_wrapped(text: object, options: Options, defaults: Defaults, wrappers: Wrappers) -> Method:
    """`build_strategy`, with the stored wrappers around it and around its parts."""
    if not isinstance(text, str):
        return build_strategy(text, options, defaults)
    if bare := _bare(text):
        return build_call(bare._replace(options=bare.options | dict(options)), defaults)
    call = parse_call(text)
    return _build(call._replace(options=call.options | dict(options)), defaults, wrappers)


def _expanded(call: Call, wrappers: Wrappers) -> str | None:
    if call.name in wrappers and not call.arguments:
        return wrappers[call.name]
    parts = [part for value in (*call.arguments, *call.options.values()) for part in _calls(value)]
    if not any(texts := [_expanded(part, wrappers) for part in parts]):
        return None
    # Inside a subspace the latent is no longer the model's.
    if call.name == "bare" or issubclass(strategy_class(call.name), SubspaceSearch):
        return None
    named = (text or part.name for text, part in zip(texts, parts, strict=True))
    return f"{call.name}({', '.join(named)})"


def _calls(value: object) -> list[Call]:
    """The strategies that an argument or an option names."""
    if isinstance(value, list):
        return [call for each in value for call in _calls(each)]
    if isinstance(value, str) and value.partition("(")[0].strip() in STRATEGIES.names():
        return [parse_call(value)]
    return [value] if isinstance(value, Call) else []


def _build(call: Call, defaults: Defaults, wrappers: Wrappers) -> Method:
    def part(value: object) -> object:
        if isinstance(value, list):
            return list(map(part, value))
        wrapped = [each for each in _calls(value) if _expanded(each, wrappers)]
        return _build(wrapped[0], defaults, wrappers) if wrapped else value

    if not _expanded(call, wrappers):
        return build_call(call, defaults)
    if call.name not in wrappers or call.arguments:
        options = {name: part(value) for name, value in call.options.items()}
        return build_call(Call(call.name, tuple(map(part, call.arguments)), options), defaults)
    wrapper = wrappers[call.name]
    try:
        built = build_strategy(wrapper, {}, defaults)
        if strategy_class(call.name) not in map(type, _within(built)):
            raise InputError(f"'{wrapper}' does not run {call.name}")
    except InputError as error:
        raise InputError(f"the model's wrappers.{call.name}: ", *error.args) from None
    return with_inner_options(built, call.name, call.options, defaults)


def with_inner_options(wrapped: Method, name: str, options: Options, defaults: Defaults) -> Method:
    """Each option goes to the strategy `name`, or else to the outermost that has such an option."""
    inner = strategy_class(name)
    classes = [inner, *map(type, _within(wrapped))]
    owners = {
        option: next((cls for cls in classes if option in option_fields(cls)), inner)
        for option in options
    }

    def changed(part: Any) -> Any:
        if isinstance(part, tuple) and all(isinstance(each, Method) for each in part):
            return tuple(map(changed, part))
        if not isinstance(part, Method) or {*owners.values()}.isdisjoint(map(type, _within(part))):
            return part
        cls = type(part)
        own = {option: options[option] for option, owner in owners.items() if owner is cls}
        fields = {field: changed(getattr(part, field)) for field in option_fields(cls)}
        return replace(part, **fields | checked_options(name, cls, own, defaults))

    return changed(wrapped)


def is_built_like(strategy: Method, other: Method) -> bool:
    """Whether both nest the same classes, whatever their options."""
    return list(map(type, _within(strategy))) == list(map(type, _within(other)))


def _within(strategy: Method) -> list[Method]:
    """It and its parts at any depth, the outermost first."""
    parts = parts_of(strategy) if isinstance(strategy, Strategy) else []
    return [strategy, *(each for part in parts for each in _within(part))]


def _bare(text: str) -> Call | None:
    """What `bare(...)` holds. It is no strategy, and only turns the wrapper down."""
    call = parse_call(text)
    if call.name != "bare" or call.name in STRATEGIES.names():
        return None
    inner = call.arguments[0] if len(call.arguments) == 1 else None
    if call.options or not isinstance(inner, Call | str):
        raise InputError("bare takes one strategy, as in bare(cmaes(population=8))")
    return inner if isinstance(inner, Call) else parse_call(inner)
