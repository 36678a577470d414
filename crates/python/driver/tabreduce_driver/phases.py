"""The parts of a task that are the same for plain functions and for mrjob classes."""

from __future__ import annotations

from itertools import chain
from typing import IO, Any, Callable, Iterable, Iterator

from . import reports
from .batches import Group
from .failure import blaming, excerpt, explain
from .settings import Function, Pair, Settings
from .splits import SplitReader
from .table import Drain, Table
from .trace import traced


def flatten(results: Iterable[Iterable[Pair] | None]) -> Iterator[Pair]:
    """The pairs from many calls of a job's function."""
    return chain.from_iterable(filter(None, results))


def line_blocks(stream: IO[bytes]) -> Iterator[list[bytes]]:
    return iter(lambda: stream.readlines(64 << 10), [])


def skipping_bad(mapper: Function, splits: SplitReader) -> Function:
    """A mapper that yields nothing at all for a line on which `mapper` fails."""
    from copy import deepcopy

    skips = reports.skips

    def attempt(key: Any, value: Any) -> list[Pair]:
        try:
            pairs = list(map(deepcopy, mapper(key, value) or ()))
        except Exception as error:
            if not skips.skipped:
                cause = explain(error).split("\n")[-1]
                skips.first = splits.rank(), f"{splits.place().partition(' ')[2]}: {cause}"
            skips.skipped += 1
            return []
        skips.mapped += 1
        return pairs

    return attempt


class KeyReader:
    """Yields each key with its values, and remembers which key is being combined."""

    def __init__(self, groups: Iterable[Pair]) -> None:
        self._groups = groups
        self._place: Any = ()

    def __iter__(self) -> Iterator[Pair]:
        for self._place in self._groups:  # noqa: B020
            yield self._place
        self._place = ()

    def place(self) -> str:
        return f"on the key {excerpt(self._place[0])}" if self._place else ""


def show_shuffle(groups: Iterable[Group], settings: Settings) -> Iterable[Group]:
    """Under `--explain`, records the whole shuffle before the reducer can fail."""
    if settings.trace is None:
        return groups
    listed = [(encoded, key, list(values)) for encoded, key, values in groups]
    list(traced([group[1:] for group in listed], "shuffle", settings))
    return listed


def gather(
    pairs: Iterable[Pair],
    copy: Callable[[Any], Any],
    combine: Callable[[KeyReader], Iterable[Pair]] | None,
    drain: Drain,
    settings: Settings,
) -> None:
    """Passes the pairs through a table, and through one more for each pass of the combiner."""
    passes = settings.combiner_passes if combine else 0
    size = settings.table_bytes // (passes + 1)
    tables = [Table(size, copy, drain)]

    def combine_into(table: Table) -> Drain:
        def drain_through_combiner(keys: list[Any], lists: list[list[Any]]) -> None:
            assert combine
            groups = KeyReader(zip(keys, lists))
            with blaming("the combiner", groups.place):
                table.add(traced(combine(groups), "combine", settings))

        return drain_through_combiner

    for _ in range(passes):
        tables.insert(0, Table(size, copy, combine_into(tables[0])))
    tables[0].add(pairs)
    for table in tables:
        table.flush()
