"""Where no program fits, the examples may still be a table of values: "M" is "Male"."""

from collections.abc import Mapping, Sequence

from lpn.domains.text.program import Output, Part
from lpn.domains.text.voting import Prediction


class Lookup:
    """Gives a row the value of the example that has the same row."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = values

    @classmethod
    def of(cls, rows: Sequence[str], known: Mapping[int, str]) -> "Lookup | None":
        """None if the `known` values contradict each other, or most other `rows` are new."""
        values = {rows[n]: value for n, value in known.items()}
        others = [row for n, row in enumerate(rows) if n not in known and row.strip("\0 ")]
        if any(values[rows[n]] != value for n, value in known.items()):
            return None
        return cls(values) if 2 * sum(row in values for row in others) >= len(others) > 0 else None

    def predict(self, rows: Sequence[str]) -> list[Prediction]:
        return list(map(self._prediction, rows))

    def _prediction(self, row: str) -> Prediction:
        text = self.values.get(row, "")
        output = Output(text, ("",), (Part(text, ((0, len(row)),)),))
        doubt = "" if row in self.values else "no example has its input, so it is not filled"
        return Prediction(output, output, doubt, 0.0)
