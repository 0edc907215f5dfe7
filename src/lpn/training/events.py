"""A run's metrics as TensorBoard's event files, wherever TensorBoard is installed."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

Row = Mapping[str, float | int]


@contextlib.contextmanager
def event_writer(folder: Path, earlier: Iterable[Row]) -> Iterator[Callable[[Row], None]]:
    """Begins anew from the `earlier` rows, so that a resumed run has no step twice."""
    # Finding the package would not do: a folder of logs with its name passes for it.
    try:
        from tensorboard.summary import Writer
    except ImportError:
        Writer = None
    if Writer is None:  # Outside the handler, or any error of the run would be chained to that one.
        yield lambda row: None
        return
    for old in folder.glob("events.out.tfevents.*"):
        old.unlink()
    # An absolute path, since it would take "s3://..." for an address.
    with contextlib.closing(Writer(str(folder.resolve()))) as writer:

        def write(row: Row) -> None:
            for name in row.keys() - {"step"}:
                writer.add_scalar(name, row[name], int(row["step"]))
            writer.flush()

        for row in earlier:
            write(row)
        yield write
