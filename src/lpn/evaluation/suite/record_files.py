"""The files that hold records. Those of earlier versions become today's as they are read."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from lpn._support.errors import InputError
from lpn._support.files import write_atomically
from lpn._support.fingerprints import fingerprint
from lpn._support.settings import parse_settings
from lpn.evaluation.suite.earlier_records import in_this_format
from lpn.evaluation.suite.problem import VERSION
from lpn.evaluation.suite.records import Key, Record

REFERENCE = Path(__file__).with_name("reference")
_RECORDS, _SUFFIX = "records", ".json.gz"


def add_record(folder: Path, record: Record) -> None:
    """A record that is there already stays."""
    parts = [file_name(record.problem.key), file_name(record.strategy_key), str(record.seed)]
    if record.provenance:
        parts.append(fingerprint(record.provenance, record.environment)[:8])
    if not (path := folder / _RECORDS / (".".join(parts) + _SUFFIX)).exists():
        write_file(path, [record])


def read_records(folder: Path) -> list[Record]:
    """Those of a results folder. Hidden files, such as macOS leaves in an archive, are none."""
    paths = sorted((folder / _RECORDS).glob(f"[!.]*{_SUFFIX}"))
    return [record for path in paths for record in read_file(path)]


def require_records(folder: Path) -> list[Record]:
    if not (records := read_records(folder)):
        raise InputError(f"{folder}: has no results of the suite, which would be in {_RECORDS}/")
    return records


def reference_file(problem: Key) -> Path:
    return REFERENCE / f"{file_name(problem)}.jsonl.gz"


def reference_records(problem: Key) -> list[Record]:
    """Those that come with lpn, if any do."""
    return read_file(path) if (path := reference_file(problem)).exists() else []


def file_name(key: Key) -> str:
    """Readable, safe on any file system, and different for each key."""
    words = "-".join(re.findall(r"[a-z0-9]+", key.name.lower()))[:32]
    return f"{words}-{hashlib.sha256(repr(tuple(key)).encode()).hexdigest()[:8]}"


def write_file(path: Path, records: Iterable[Record]) -> None:
    """A line of JSON for each."""
    write_atomically(path, gzip.compress(msgspec.json.Encoder().encode_lines(records), mtime=0))


def read_file(path: Path) -> list[Record]:
    try:
        text = gzip.decompress(path.read_bytes())
        if not (stored := msgspec.json.Decoder(dict).decode_lines(text)):
            raise EOFError("it is empty")
    except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
        raise InputError(f"{path}: cannot be read as a suite's record: {error}") from None
    records = (parse_settings(in_this_format(raw, path), Record, str(path)) for raw in stored)
    return list(map(_named_by_suite, records))


def _named_by_suite(record: Record) -> Record:
    """A problem of another version of the suite is another problem."""
    if (version := record.environment.suite_version) == VERSION:
        return record
    mark = f" (version {version})"  # A copy that a merge made has it already.
    name = record.problem.name.removesuffix(mark) + mark
    problem = msgspec.structs.replace(record.problem, name=name)
    return msgspec.structs.replace(record, problem=problem)
