"""Pictures of tasks, answers and training runs, drawn without pyplot or any global state."""

from lpn.evaluation.plots.answers import plot_answers
from lpn.evaluation.plots.tasks import plot_tasks
from lpn.evaluation.plots.training import plot_training

__all__ = ["plot_answers", "plot_tasks", "plot_training"]
