"""Solves ARC task files, and writes a submission.

python examples/solve_arc_files.py TASKS submission.json
"""

import sys

import lpn

source, submission = sys.argv[1:]

model = lpn.load("arc")
tasks = lpn.read_tasks(source)
answers = lpn.solve(model, tasks)
lpn.write_submission(submission, tasks, answers)

for answer in answers:
    print(answer.task_id, answer.error or f"score {answer.initial_score:.2f} -> {answer.score:.2f}")
print("top-2 accuracy:", lpn.score_answers(tasks, answers).top2)
