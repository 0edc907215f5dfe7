"""How many steps of a training run fit in a given time."""

import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import jax
import msgspec

from lpn._support.errors import LpnError
from lpn.core.model import Model
from lpn.training.config import TrainConfig
from lpn.training.loop import LogRow, train
from lpn.training.run_folder import RunFolder

# Of the time, this much goes on measuring, and this much is kept for checkpoints and validation.
_MEASURING, _MARGIN = 0.05, 0.1
_LONGEST_MEASUREMENT = 60.0
_STEPS_A_READING = 5


class _Reading(NamedTuple):
    time: float
    step: int


class Stopwatch:
    """Times the steps since the last compilation. Each canvas size compiles when it first comes."""

    def __init__(self, began: float) -> None:
        self.began = began
        self.readings: list[_Reading] = []

    def compiled(self) -> None:
        self.readings.clear()

    def read(self, now: float, step: int) -> None:
        self.readings.append(_Reading(now, step))

    @property
    def span(self) -> float:
        return self.readings[-1].time - self.readings[0].time if self.readings else 0.0

    def steps_within(self, seconds: float) -> int:
        """For a run that begins now and starts as slowly, to end `seconds` after this one began."""
        first, last = self.readings[0], self.readings[-1]
        spent, start_up = last.time - self.began, first.time - self.began
        left = seconds - spent - start_up
        return int(left * (1 - _MARGIN) * (last.step - first.step) / self.span)


class _MeasuredError(Exception):
    """Ends the measuring run."""


def fitted_to_time(
    config: TrainConfig, out: Path, seconds: float, start: Model | None = None
) -> TrainConfig:
    """With the steps that fit in `seconds`, at most its own.

    A run that has begun in `out` keeps its length, on which its learning rates depend.
    """
    steps = RunFolder(out).planned_steps() or _measured_steps(config, seconds, start)
    return msgspec.structs.replace(config, steps=steps)


def _measured_steps(config: TrainConfig, seconds: float, start: Model | None) -> int:
    """Trains briefly to find out, which counts towards `seconds`."""
    watch = Stopwatch(time.monotonic())

    def on_event(event: str, duration_secs: float, **_: object) -> None:
        if event.startswith("/jax/core/compile/"):
            watch.compiled()

    def on_log(row: LogRow) -> None:
        watch.read(time.monotonic(), int(row["step"]))
        if watch.span > min(_MEASURING * seconds, _LONGEST_MEASUREMENT):
            raise _MeasuredError
        if time.monotonic() - watch.began > seconds:
            raise _too_short(seconds)

    jax.monitoring.register_event_duration_secs_listener(on_event)
    try:
        with tempfile.TemporaryDirectory() as folder:
            train(_at_its_slowest(config), folder, start=start, on_log=on_log)
        return config.steps
    except _MeasuredError:
        if (steps := watch.steps_within(seconds)) < 1:
            raise _too_short(seconds) from None
        return min(steps, config.steps)
    finally:
        jax.monitoring.unregister_event_duration_listener(on_event)


def _at_its_slowest(config: TrainConfig) -> TrainConfig:
    """With its longest inner loop and its largest grids from the first step."""
    data = config.data
    if data and (difficulty := getattr(data, "difficulty", None)):
        data = msgspec.structs.replace(data, difficulty=(max(difficulty),) * 2)
    return msgspec.structs.replace(
        config,
        data=data,
        phases=(max(config.phases, key=lambda phase: phase.budget),),
        log_every=_STEPS_A_READING,
        validate_every=config.steps,
        checkpoint_every=config.steps,
    )


def _too_short(seconds: float) -> LpnError:
    return LpnError(f"{seconds:.0f} s leave no time to train after compiling; give more minutes")
