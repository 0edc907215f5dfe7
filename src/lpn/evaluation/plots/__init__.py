"""Pictures of tasks, answers, comparisons and training runs."""
