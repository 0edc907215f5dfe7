"""Domains, and kinds of model and of training data, by name."""

import pkgutil

from lpn._support.errors import InputError, wrong_type
from lpn._support.registry import Registry
from lpn._support.settings import parse_settings
from lpn.core.architecture import Architecture
from lpn.core.data import Data
from lpn.core.domain import Domain

# By name, like each entry of its tables, since nothing here may import a domain.
_BUILT_IN = pkgutil.resolve_name("lpn.domains")

DOMAINS = Registry("domain", Domain, "lpn.domains", _BUILT_IN.DOMAINS)
MODELS = Registry("kind of model", Architecture, "lpn.models", _BUILT_IN.MODELS)
DATA = Registry("kind of data", Data, "lpn.data", _BUILT_IN.DATA)


def register(name: str, strategy: type | str) -> None:
    """Gives a name to a class of your own, for commands, configs and checkpoints to use.

    Args:
        name: such as "my-search".
        strategy: a subclass of Strategy, Domain, Architecture or Data. A strategy may also be a
            "module:Class" reference, which is imported on first use.
    """
    from lpn.search.registry import STRATEGIES

    if not isinstance(name, str):
        raise wrong_type("name", "a string", name)
    registries: list[Registry] = [DOMAINS, MODELS, DATA]
    for registry in registries:
        if isinstance(strategy, type) and issubclass(strategy, registry.base):
            return registry.register(name, strategy)
    if not isinstance(strategy, str | type):
        raise InputError(f"register takes a class, not an instance of {type(strategy).__name__}")
    STRATEGIES.register(name, strategy)


def get_domain(domain: object = None) -> Domain:
    """A Domain as it is, or by its name. None stands for the default."""
    if isinstance(domain, Domain):
        return domain
    if not isinstance(domain, str | None):
        raise wrong_type("domain", "a Domain or its name", domain)
    return parse_settings({}, DOMAINS.find(name := domain or _BUILT_IN.DEFAULT_DOMAIN), name)


def domain_for(data: type[Data], domain: Domain) -> Domain:
    """`domain`, once it is known to be that of this kind of data."""
    if data.domain and not isinstance(domain, DOMAINS.find(data.domain)):
        name, other = DATA.name_of(data), DOMAINS.name_of(type(domain))
        raise InputError(f"{name} is data of the domain {data.domain}, not of {other}")
    return domain
