"""Whether the examples account for a row in which a rule writes nothing."""

from collections.abc import Set

from lpn.domains.text.rule.places import LIKE, TEXT, likeness
from lpn.domains.text.rule.steps import Convert, Copy, Steps
from lpn.domains.text.symbols import has_text


class Empties:
    """Knows the `inputs` of the examples that some `steps` leave empty."""

    def __init__(self, steps: Steps, inputs: Set[str]) -> None:
        self._forms = set(map(likeness, inputs))
        self._converts = any(isinstance(step, Convert) for step in steps)
        cuts = [step.place.cuts for step in steps if isinstance(step, Copy) and step.place.cuts]
        has_a_pattern = any(cut.token.kind == LIKE for each in cuts for cut in each)
        lacks_a_mark = any(
            first.token.kind == TEXT and not any(first.token.text.strip() in x for x in inputs)
            for first, *_ in cuts
        )
        self._may_be_chance = has_a_pattern or (len(inputs) == 1 and not lacks_a_mark)

    def doubt(self, text: str) -> str:
        """Of a row with this input, or "". An empty value for "TBC" says nothing of "45390"."""
        if not self._forms:
            return "it is left empty, and no example is"
        is_unread = self._converts and any(map(str.isdigit, text))
        is_like = likeness(text) in self._forms or not has_text(text)
        if not is_like and (is_unread or self._may_be_chance):
            return "it is left empty, though it is unlike the examples that are"
        return ""
