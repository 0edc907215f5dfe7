"""Pictures of tasks, answers and training runs, drawn without pyplot or any global state."""

from lpn.plot.answers import plot_answers
from lpn.plot.figures import check_picture_path, save_figure
from lpn.plot.tasks import plot_tasks
from lpn.plot.training import plot_training

__all__ = ["check_picture_path", "plot_answers", "plot_tasks", "plot_training", "save_figure"]
