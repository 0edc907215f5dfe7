"""Can the decoder learn a single re-ARC program? Appendix B.3."""

from lpn.domains.grids.data.arc_sets import arc_tasks
from lpn.domains.grids.data.config import ReArcData
from lpn.domains.grids.data.rearc import rearc_tasks
from lpn.experiments.lab import Lab
from lpn.experiments.report import Findings, Row, Table, cells
from lpn.plot.training import plot_training

_PRESET = "decoder-check"
_FIGURE_6 = {
    "007bbfb7": "100 100",
    "00d62c1b": "96.5 100",
    "017c7c7b": "99.7 100",
    "025d127b": "100 100",
    "045e512c": "98.3 100",
}
_WITHIN_10 = ("007bbfb7", "017c7c7b")
# The paper says "encoder layers", but only in the decoder do they give its parameter count.
_LARGER = {"model.decoder": {"layers": 4, "heads": 8, "head_size": 32, "mlp_factor": 2.0}}


def single_programs(lab: Lab) -> Findings:
    data, rows, folders = lab.config(_PRESET).data, [], []
    assert isinstance(data, ReArcData)
    paper = {name: _FIGURE_6[name] for name in (_WITHIN_10 if lab.reduced else _FIGURE_6)}
    for name, printed in lab.choose(paper).items():
        changes = {"data.programs": [name], **(_LARGER if name == "045e512c" else {})}
        models = lab.models(_PRESET, **changes)
        folders += [lab.folder(*run) for run in lab.runs(_PRESET, **changes)]
        fresh = rearc_tasks(
            lab.count(128), programs=[name], difficulty=data.difficulty[1], max_side=data.sides[-1]
        )
        original = [task for task in arc_tasks(1, "training") if task.id == name]
        ours = [
            lab.by_seed(models, [tasks], "gradient", 0, measure="cell_accuracy")
            for tasks in (fresh, original)
        ]
        rows.append(Row(name, ours, cells(printed)))
    table = Table("A model for each program", ["re-ARC", "The ARC task"], rows, "% of cells")
    note = "Outputs are generated, and one of the wrong shape has no cell right."
    return Findings([table], [note], lambda path: plot_training(folders, path))
