"""Builds the benchmark of real columns: a JSON file for each job, from public tables on GitHub.

    python examples/real_columns/build.py FOLDER

It needs git. A table is reserved if the SHA-256 of its repository and path is divisible by 3.
A job has its table's first 200 rows in which it has anything to read.
"""

import json
import sys
from pathlib import Path

import development
import reserved
from sources import Job, Source

ROWS = 200


def built(job: Job, source: Source, names: list[str], rows: list[list[str]]) -> dict[str, object]:
    places = [names.index(column) for column in job.columns]
    table = [row for row in rows if any(row[n].strip() for n in places)][:ROWS]
    if len(table) < ROWS:
        raise ValueError(f"{job.name} has only {len(table)} rows")
    cells = [[row[n] for n in places] for row in table]
    return {
        "kind": job.kind,
        "source": source.address,
        "makers": source.repository.makers,
        "columns": job.columns,
        "rows": cells,
        "values": [job.value(*each) for each in cells],
        "whole_table": {"columns": names, "rows": table},
    }


def main(folder: Path) -> None:
    for part in development.PART, reserved.PART:
        (folder / part.name).mkdir(parents=True, exist_ok=True)
        for source in part.sources:
            names, rows = source.table(folder / "repositories")
            for job in source.jobs:
                text = json.dumps(built(job, source, names, rows))
                (folder / part.name / f"{job.name}.json").write_text(text)
        count = sum(len(source.jobs) for source in part.sources)
        print(f"{part.name}: {count} jobs on {len(part.sources)} tables")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
