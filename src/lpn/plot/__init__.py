"""Pictures of tasks, answers and training runs, drawn without pyplot or any global state."""

from lpn.plot.answers import plot_answers
from lpn.plot.tasks import plot_tasks
from lpn.plot.training import plot_training

__all__ = ["plot_answers", "plot_tasks", "plot_training"]
