"""Programs that fit the examples as well as the rule does."""

from lpn.domains.text.rule.places import Value
from lpn.domains.text.rule.steps import Steps


class Rival(Value, frozen=True):
    """Other `steps` that fit the examples too.

    Attributes:
        steps: its own.
        margin: how much more they cost than the rule's, roughly in nats.
        what: the examples leave open, if that has a name.
    """

    steps: Steps
    margin: float
    what: str = ""
