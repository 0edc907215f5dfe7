"""What a model's card stores about search, so that a strategy's plain name suits its latent."""

import contextlib
import warnings
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from lpn._support.errors import InputError
from lpn._support.expressions import Call, parse_call
from lpn.search.registry import (
    STRATEGIES,
    Defaults,
    Options,
    build_call,
    build_strategy,
    checked_options,
    may_name_code,
    option_fields,
    parse_strategy,
    strategy_class,
)
from lpn.search.strategy import Strategy, parts_of
from lpn.search.subspaces import SubspaceSearch

T = TypeVar("T")


@dataclass(frozen=True)
class StoredSearch:
    """By strategy name: its options, the wrapper that the name stands for, its budget and views.

    The fields are those of a Card and of a TrainConfig.
    """

    search: dict[str, dict[str, Any]] = field(default_factory=dict)
    wrappers: dict[str, str] = field(default_factory=dict)
    budgets: dict[str, int] = field(default_factory=dict)
    views: dict[str, int] = field(default_factory=dict)

    def __or__(self, newer: "StoredSearch") -> "StoredSearch":
        tables = {name: table | getattr(newer, name) for name, table in vars(self).items()}
        return StoredSearch(**tables)

    def with_options(self, name: str, options: Options) -> "StoredSearch":
        return self | StoredSearch({name: {**self.search.get(name, {}), **options}})

    def strategy(self, text: object, options: Options) -> Strategy:
        """With the stored options at every depth, and the wrappers around it and its parts."""
        call = parse_strategy(text)
        if bare := _bare(call):
            return build_call(bare.with_options(options), self.search)
        return self._build(call.with_options(options))

    def wrapper(self, text: str) -> str | None:
        """What a strategy stands for, where it or a part of it has a wrapper."""
        return self._expanded(parse_call(text)) if self.wrappers else None

    def budget(self, text: str, otherwise: int) -> int:
        return self.budgets.get(plain_name(text), otherwise)

    def name_of(self, strategy: Strategy) -> str | None:
        """The name that has a budget or views for this strategy, with or without its wrapper."""
        for name in self.budgets | self.views:
            with contextlib.suppress(InputError):  # It may be for a plugin that is absent.
                if type(strategy) is strategy_class(name):
                    return name
                if name in self.wrappers and is_built_like(strategy, self.strategy(name, {})):
                    return name
        return None

    def check(self, newer: "StoredSearch") -> None:
        """Raises for a wrong entry of `newer`. This one's may be for a plugin that is absent."""
        for name, options in newer.search.items():
            checked_options(f"search.{name}", strategy_class(name), options, {})
        for name in newer.wrappers:
            (self | newer).strategy(name, {})
        for name in newer.budgets | newer.views:
            strategy_class(name)

    def without_code(self, source: str) -> "StoredSearch":
        """Leaves out, with a warning, whatever would make the file `source` import code."""
        search = {
            name: _without_code(options, f"{source}: ignored search.{name}")
            for name, options in self.search.items()
        }
        wrappers = _without_code(self.wrappers, f"{source}: ignored wrappers")
        return replace(self, search=search, wrappers=wrappers)

    def _expanded(self, call: Call) -> str | None:
        if call.name in self.wrappers and not call.arguments:
            return self.wrappers[call.name]
        parts = _calls([*call.arguments, *call.options.values()])
        texts = [self._expanded(part) for part in parts]
        if not any(texts):
            return None
        # Inside a subspace the latent is no longer the model's.
        if call.name == "bare" or issubclass(strategy_class(call.name), SubspaceSearch):
            return None
        named = (text or part.name for text, part in zip(texts, parts, strict=True))
        return f"{call.name}({', '.join(named)})"

    def _build(self, call: Call) -> Strategy:
        if not self._expanded(call):
            return build_call(call, self.search)
        if call.name not in self.wrappers or call.arguments:
            arguments = tuple(map(self._part, call.arguments))
            options = {name: self._part(value) for name, value in call.options.items()}
            return build_call(Call(call.name, arguments, options), self.search)
        wrapper = self.wrappers[call.name]
        try:
            built = build_strategy(wrapper, {}, self.search)
            if strategy_class(call.name) not in map(type, _within(built)):
                raise InputError(f"'{wrapper}' does not run {call.name}")
        except InputError as error:
            raise InputError(f"the model's wrappers.{call.name}: ", *error.args) from None
        return with_inner_options(built, call.name, call.options, self.search)

    def _part(self, value: object) -> object:
        """An argument or an option, built if it names a strategy that has a wrapper."""
        if isinstance(value, list):
            return list(map(self._part, value))
        wrapped = [call for call in _calls(value) if self._expanded(call)]
        return self._build(wrapped[0]) if wrapped else value


def plain_name(text: str) -> str:
    """The outermost strategy's: cmaes for `cmaes(population=8)`, and for `bare(cmaes)`."""
    call = parse_call(text)
    return (_bare(call) or call).name


def with_inner_options(
    wrapped: Strategy, name: str, options: Options, defaults: Defaults
) -> Strategy:
    """Each option goes to the strategy `name`, or else to the outermost that has such an option."""
    inner = strategy_class(name)
    classes = [inner, *map(type, _within(wrapped))]
    owners = {
        option: next((cls for cls in classes if option in option_fields(cls)), inner)
        for option in options
    }

    def changed(part: Any) -> Any:
        if isinstance(part, tuple) and all(isinstance(each, Strategy) for each in part):
            return tuple(map(changed, part))
        if not isinstance(part, Strategy) or {*owners.values()}.isdisjoint(
            map(type, _within(part))
        ):
            return part
        cls = type(part)
        own = {option: options[option] for option, owner in owners.items() if owner is cls}
        fields = {each: changed(getattr(part, each)) for each in option_fields(cls)}
        return replace(part, **fields | checked_options(name, cls, own, defaults))

    return changed(wrapped)


def is_built_like(strategy: Strategy, other: Strategy) -> bool:
    """Whether both nest the same classes, whatever their options."""
    return list(map(type, _within(strategy))) == list(map(type, _within(other)))


def _within(strategy: Strategy) -> list[Strategy]:
    """It and its parts at any depth, the outermost first."""
    return [strategy, *(each for part in parts_of(strategy) for each in _within(part))]


def _bare(call: Call) -> Call | None:
    """What `bare(...)` holds. It is no strategy, and only turns the wrapper down."""
    if call.name != "bare" or call.name in STRATEGIES.names():
        return None
    inner = call.arguments[0] if len(call.arguments) == 1 else None
    if call.options or not isinstance(inner, Call | str):
        raise InputError("bare takes one strategy, as in bare(cmaes(population=8))")
    return inner if isinstance(inner, Call) else parse_call(inner)


def _calls(value: object) -> list[Call]:
    """The strategies that an argument or an option names."""
    if isinstance(value, list):
        return [call for each in value for call in _calls(each)]
    if isinstance(value, str) and value.partition("(")[0].strip() in STRATEGIES.names():
        return [parse_call(value)]
    return [value] if isinstance(value, Call) else []


def _without_code(table: dict[str, T], warning: str) -> dict[str, T]:
    kept = {}
    for key, value in table.items():
        if may_name_code(value):
            warnings.warn(f"{warning}.{key}, since a file may not name code", stacklevel=5)
        else:
            kept[key] = value
    return kept
