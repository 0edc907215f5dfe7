"""The travelling salesman problem: a task with a reward, on public names only."""
