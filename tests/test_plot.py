"""Pictures, notebook HTML and grids in the terminal."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread
from rich.console import Console
from rich.text import Text

from lpn._support.errors import InputError
from lpn.cli.answers import show_answers
from lpn.core.tasks import Answer, Explanation, Pair, Task
from lpn.plot import plot_answers, plot_tasks, plot_training

NAME = "[bold]x $x^$ <i>"
RIGHT = np.arange(10, dtype=np.uint8).reshape(2, 5)
NEAR = np.array([[0, 1, 2, 9, 4], [5, 6, 7, 8, 9]], np.uint8)
TASK = Task(NAME, (Pair(NEAR, RIGHT),), (NEAR,), (RIGHT,))
ANSWER = Answer(
    NAME,
    ((RIGHT, NEAR.T),),
    (NEAR,),
    score=-1.0,
    initial_score=-9.0,
    evaluations=2,
    gradients=2,
    trace=np.array([-9.0, -9.0, -1.0]),
)


def test_grids_have_arcs_colours_whatever_range_they_use(tmp_path):
    red, azure = np.full((1, 1), 2, np.uint8), np.full((1, 1), 8, np.uint8)
    plot_tasks([Task("a", (Pair(red, azure),), (red,))], tmp_path / "a.PNG")
    pixels = (255 * imread(tmp_path / "a.PNG")[..., :3]).round()
    reds, azures = ((pixels == rgb).all(-1).sum() for rgb in ([255, 65, 54], [127, 219, 255]))
    assert azures > 5000
    assert reds == pytest.approx(2 * azures, rel=0.1)


def test_answers_show_wrong_cells_the_trace_and_names_as_text(tmp_path):
    failed = Task("wide", TASK.demonstrations, TASK.queries)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        answers = [Answer("wide", error="too wide"), ANSWER]
        figure = plot_answers([TASK, failed], answers, tmp_path / "a.svg")
    texts = set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert {NAME, "wide (not run: too wide)", "wrong shape"} <= texts
    panels = {axes.get_title(): axes for axes in figure.axes}
    strokes = panels["before search\n1 cell wrong"].collections[-1].get_segments()
    assert np.allclose([stroke.mean(0) for stroke in strokes], [[3, 0], [3, 0]])
    assert not panels["after search\nright"].collections[-1].get_segments()
    assert list(panels["best score so far"].lines[0].get_ydata()) == [-9, -9, -1]


def test_a_programs_long_lines_are_drawn_whole(tmp_path):
    words = [f"word{number}" for number in range(40)]
    explanation = Explanation(" ".join(words), reproduces=True)
    answer = replace(ANSWER, explanations=((explanation, explanation),))
    (panel,) = plot_answers([TASK], [answer], tmp_path / "a.svg").subfigs
    assert panel.get_supxlabel().split()[-40:] == words


def test_training_curves_of_a_resumed_and_running_run(tmp_path):
    (tmp_path / "metrics.jsonl").write_text(
        '{"step": 1, "seconds": 1, "loss": 4, "$x^$": NaN, "note": "x"}\n'
        '{"step": 2, "loss": 9}\n\n{"step": 2, "loss": 3}\n'
        '{"step": 2, "validation_loss": 5, "held_out_top1": 0.5}\n{"step": 3, "lo'
    )
    loss, _, top1 = plot_training(tmp_path, tmp_path / "a.png").axes
    assert [line.get_xydata().tolist() for line in loss.lines] == [[[1, 4], [2, 3]], [[2, 5]]]
    assert [text.get_text() for text in loss.get_legend().texts] == ["training", "validation"]
    assert top1.get_title() == "top1"
    (tmp_path / "metrics.jsonl").write_text('{"step": 1, "loss": 4}\noops\n')
    with pytest.raises(InputError, match=r"metrics\.jsonl, line 2"):
        plot_training(tmp_path, tmp_path / "a.png")


@pytest.mark.parametrize(("thing", "grids"), [(TASK, 4), (ANSWER, 3)])
def test_notebook_html(thing, grids):
    page = ElementTree.fromstring(thing._repr_html_().replace("<br>", "<br/>"))
    assert page.findtext("b/code") == NAME
    assert len(page.findall(".//svg")) == grids
    assert page.find(".//svg/path[@fill='#870C25']").get("d") == "M3 0h1v1h-1zM4 1h1v1h-1z"


def screen(task, answer, **options):
    console = Console(file=io.StringIO(), **{"color_system": None, "width": 80} | options)
    show_answers(console, [task], [answer])
    return console.file.getvalue()


def test_terminal_without_colour_shows_digits_and_black_as_dots():
    assert screen(TASK, ANSWER).splitlines()[:5] == [
        NAME,
        "input  output  query  before search  after search  right answer",
        ".1294  .1234   .1294  .1294          .1234         .1234",
        "56789  56789   56789  56789          56789         56789",
        "                      1 cell wrong   right",
    ]


@pytest.mark.parametrize("colours", ["standard", "256", "truecolor"])
def test_terminal_keeps_ten_colours_apart(colours):
    row = np.arange(10, dtype=np.uint8)[None]
    task = Task("a", (Pair(row, row),), (row,))
    drawn = screen(task, Answer("a", ((row, row),), (row,)), color_system=colours, no_color=False)
    line = Text.from_ansi(drawn.splitlines()[2])
    assert len({str(span.style) for span in line.spans}) == 10


@pytest.mark.parametrize("width", [30, 80, 120, 200])
def test_terminal_shows_every_cell_of_the_largest_grids(width):
    big = np.full((30, 30), 7, np.uint8)
    task = Task("a", (Pair(big, big),), (big,), (big,))
    drawn = screen(task, Answer("a", ((big, big),), (big,)), width=width)
    assert drawn.count("7") == 6 * 900
    assert max(map(len, drawn.splitlines())) <= width
