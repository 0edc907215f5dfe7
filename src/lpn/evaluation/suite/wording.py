"""Figures with their intervals, as the terminal and the report show them."""

from collections.abc import Mapping, Sequence
from typing import Any


def accuracy_text(row: Mapping[str, Any]) -> str:
    value, low, high = (100 * row[f"accuracy{end}"] for end in ("", "_low", "_high"))
    return f"{value:.1f} ({low:.0f}, {high:.0f})"


def unranked_text(strategies: Sequence[str]) -> str:
    return f"Not ranked, for lack of some problem: {', '.join(strategies)}."


def rank_text(row: Mapping[str, Any]) -> str:
    return f"{row['rank']} ({row['rank_low']}, {row['rank_high']})"
