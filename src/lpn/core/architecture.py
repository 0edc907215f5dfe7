"""`lpn.Architecture`: a kind of model."""

from typing import TYPE_CHECKING, Any, ClassVar

from lpn._support.errors import InputError
from lpn._support.settings import Settings

if TYPE_CHECKING:
    from jaxtyping import PRNGKeyArray, PyTree

    from lpn.core.encoder import Encoder
    from lpn.core.model import Model
    from lpn.core.rounds import Deliberation
    from lpn.search import Decoder


class Architecture(Settings, frozen=True, tag_field="kind"):
    """A kind of model: its settings, as typed fields, and how to build it from them.

    Subclass it, write `build`, and name it with `lpn.register`. A checkpoint holds that name and
    the settings, so it opens wherever the class is registered.

    Attributes:
        domain: the name of the Domain that it works on; None stands for the default, grids.
        recipe: settings of a TrainConfig, with which `lpn train NAME` trains it.
        free_settings: fields that change no weight's meaning, which `lpn.load` takes, and which
            may differ in a new run that starts from a model.
        default_strategy: what "auto" stands for with this kind of model. With None it is auto, and
            solving from the encoder searches only when it is given a strategy or a budget.
        readable: whether its answers have `explanations`.
        deliberates_on_latents: False if its `deliberation` only asks for searches, and reads only
            their scores and outputs. A search that changes weights then uses it too.
    """

    domain: ClassVar[str | None] = None
    recipe: ClassVar[dict[str, Any]] = {}
    free_settings: ClassVar[frozenset[str]] = frozenset()
    default_strategy: ClassVar[str | None] = "auto"
    readable: ClassVar[bool] = False
    deliberates_on_latents: ClassVar[bool] = True

    def build(self, key: "PRNGKeyArray") -> tuple["Encoder", "Decoder"]:
        """An untrained Encoder and Decoder, from a JAX random `key`.

        Loading traces it, to learn the weights' shapes before it sets any memory aside.
        """
        raise InputError(f"{type(self).__name__} has no build method")

    def muon_weights(self, networks: "PyTree") -> "PyTree":
        """The pytree `networks`, with True for each weight that Muon should train, not Adam.

        By default these are the matrices, but for Equinox's embedding tables.
        """
        import equinox as eqx
        import jax

        def choose(part: object) -> "PyTree":
            if isinstance(part, eqx.nn.Embedding):
                return jax.tree.map(lambda _: False, part)
            return getattr(part, "ndim", 0) == 2

        return jax.tree.map(choose, networks, is_leaf=lambda p: isinstance(p, eqx.nn.Embedding))

    def most_inputs(self, elements: int) -> int | None:
        """How many inputs of as many `elements` a device may take at once, if memory is tight."""

    def deliberation(self, model: "Model") -> "Deliberation | None":
        """How the `model` solves a task, if not by a vote of its readings."""

    @property
    def least_arrays(self) -> int:
        """A file with fewer arrays is refused unbuilt, so that no count of layers can stall it."""
        return 0
