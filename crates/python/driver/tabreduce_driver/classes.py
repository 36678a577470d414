"""Runs one step of an mrjob class.

Between Python methods that speak JSON, the shuffle carries batches of the objects themselves. Any
other protocol, and any command, needs the protocol's lines. Those travel in batches too, unless the
job has a say in how they are sorted.
"""

from __future__ import annotations

from itertools import chain, groupby
from operator import itemgetter
from typing import IO, Any, Iterable, Iterator

from mrjob import protocol
from mrjob.job import MRJob

from . import batches, keys
from .batches import Group
from .commands import through_command, through_filter
from .failure import Failure, blaming, excerpt, explain
from .output import write_lines, write_reduced
from .phases import KeyReader, flatten, gather, line_blocks, show_shuffle, skipping_bad
from .settings import Function, Pair, Settings
from .splits import SplitReader, byte_lines
from .trace import traced, traced_result
from .values import copy_as_json

# Hadoop drops what a reducer prints if it got no line. Where that matters, each mapper sends this.
WAKING_LINE = b"\x1f"


class Stage:
    """The mapper, combiner or reducer of a step, with an instance of the job to itself."""

    def __init__(self, job_class: type[MRJob], role: str, settings: Settings) -> None:
        job = job_class([f"--step-num={settings.step}", f"--{role}", *settings.arguments])
        step = job.steps()[settings.step]
        self.exists = step.has(role, settings.step)
        self.command = step.command(f"{role}_cmd")
        self.pre_filter = step.command(f"{role}_pre_filter")
        self.function = step.function(role)
        self.init = step.function(f"{role}_init")
        self.final = step.function(f"{role}_final")
        self.is_python = self.exists and not self.command
        self.read, self.write = job.pick_protocols(settings.step, role)

    def call_for_each_key(self, groups: KeyReader) -> Iterator[Pair]:
        results = (self.function(key, iter(values)) for key, values in groups)
        return flatten(chain(_call(self.init), results, _call(self.final)))

    def encode(self, pairs: Iterable[Pair]) -> Iterator[bytes]:
        write = self.write
        return (write(key, value) for key, value in pairs)

    def decode_groups(self, lines: Iterable[bytes]) -> Iterator[Group]:
        """Groups sorted lines by key, after any pre-filter."""
        if self.pre_filter:
            lines = through_filter(self.pre_filter, _ended(lines))
        # A job's own protocol may keep the key anywhere in the line, so decoded keys are compared.
        compared = itemgetter(0 if protocol.starts_with_key(self.read) else 1)
        for _, same_key in groupby(map(self._decode, lines), compared):
            encoded_key, key, first = next(same_key)
            yield keys.escape(encoded_key), key, _values(first, same_key)  # noqa: B031

    def _decode(self, line: bytes) -> tuple[bytes, Any, Any]:
        try:
            key, value = self.read(line)
        except Exception as error:
            message = f"the protocol cannot read the line {excerpt(line)}\n{explain(error)}"
            raise Failure(message) from None
        return line.partition(b"\t")[0], key, value


class Step:
    def __init__(self, job_class: type[MRJob], settings: Settings) -> None:
        self._job_class = job_class
        self._settings = settings
        mapper, combiner, reducer = map(self._new_stage, ("mapper", "combiner", "reducer"))
        self._has_combiner = combiner.exists and settings.combiner_passes > 0
        readers = [combiner, reducer] if combiner.exists else [reducer]
        self._passes_objects = (
            not settings.shuffles_lines
            and all(
                stage.is_python and protocol.is_json(stage.write)
                for stage in [mapper, *readers[:-1]]
            )
            and all(stage.is_python and protocol.is_json(stage.read) for stage in readers)
            and not any(stage.pre_filter for stage in readers)
        )

    def _new_stage(self, role: str) -> Stage:
        return Stage(self._job_class, role, self._settings)

    def run_mapper(self, stdin: IO[bytes], out: IO[bytes]) -> None:
        if self._settings.always_reduces:
            out.write(WAKING_LINE + b"\n")
        splits = SplitReader(stdin)
        with blaming("the mapper", splits.place):
            if self._passes_objects:
                self._map_to_objects(splits, out)
            else:
                self._map_to_lines(splits, out)

    def _map_to_objects(self, splits: SplitReader, out: IO[bytes]) -> None:
        def combine(groups: KeyReader) -> Iterator[Pair]:
            return self._new_stage("combiner").call_for_each_key(groups)

        pairs = flatten(
            chain.from_iterable(self._map_split(self._new_stage("mapper"), splits) for _ in splits)
        )
        writer = batches.BatchWriter(out, protocol.json_keys, splits.rank)
        gather(
            traced(pairs, "map", self._settings),
            copy_as_json,
            combine if self._has_combiner else None,
            writer.write,
            self._settings,
        )

    def _map_to_lines(self, splits: SplitReader, out: IO[bytes]) -> None:
        settings = self._settings
        is_keyed = settings.is_keyed and not settings.has_reducer

        def write_plainly(lines: Iterable[bytes]) -> None:
            write_lines(lines, out, splits.rank if is_keyed else None)

        def write_groups(keys: list[bytes], lists: list[list[bytes]]) -> None:
            write_plainly(line for _, lines in sorted(zip(keys, lists)) for line in lines)

        def combine(groups: KeyReader) -> Iterator[Pair]:
            in_order = sorted(groups)
            if settings.shuffles_lines:
                in_order = [(key, sorted(lines)) for key, lines in in_order]
            lines = (line for _, lines in in_order for line in lines)
            return _keyed(self._combine_lines(lines))

        lines = traced(self._mapped_lines(splits), "map", settings)
        combiner = combine if self._has_combiner else None
        if settings.has_reducer and not settings.shuffles_lines:
            writer = batches.BatchWriter(out, keys.escape_all, splits.rank)
            gather(_keyed(lines), bytes, combiner, writer.write, settings)
        elif combiner:
            gather(_keyed(lines), bytes, combiner, write_groups, settings)
        else:
            write_plainly(lines)

    def _mapped_lines(self, splits: SplitReader) -> Iterator[bytes]:
        for _ in splits:
            mapper = self._new_stage("mapper")
            if mapper.command:
                yield from through_command(mapper.command, splits.blocks())
            elif mapper.exists:
                yield from mapper.encode(flatten(self._map_split(mapper, splits)))
            else:
                yield from splits.lines(byte_lines)

    def _map_split(self, mapper: Stage, splits: SplitReader) -> Iterator[Iterable[Pair] | None]:
        function = mapper.function
        read = mapper.read

        def map_line(_: None, line: bytes) -> Iterable[Pair] | None:
            return mapper.function(*read(line))

        lines: Iterator[bytes] | Iterator[str]
        if mapper.pre_filter:
            function = map_line
            lines = through_filter(mapper.pre_filter, splits.blocks())
        elif protocol.is_text_value(read):
            # This is the usual protocol, and decoding a block at once is much quicker.
            lines = splits.lines(protocol.decode_lines)
        else:
            function = map_line
            lines = splits.lines(byte_lines)
        if self._settings.skips_bad:
            function = skipping_bad(function, splits)

        results = splits.map(function, None, lines, are_numbered=not mapper.pre_filter)
        return chain(_call(mapper.init), results, _call(mapper.final))

    def run_reducer(self, stdin: IO[bytes], out: IO[bytes]) -> None:
        settings = self._settings
        blocks: Iterable[list[bytes]] = line_blocks(stdin)
        if settings.always_reduces:
            blocks = ([it for it in lines if it.rstrip(b"\t\n") != WAKING_LINE] for lines in blocks)

        # A step that has these lines is never merged by key, so any key will do.
        def write_unordered(lines: Iterable[bytes]) -> None:
            write_lines(
                traced(lines, "reduce", settings), out, bytes if settings.is_keyed else None
            )

        with blaming("the reducer"):
            reducer = self._new_stage("reducer")
            if reducer.command:
                shuffled = traced(self._sorted_lines(blocks), "shuffle", settings)
                write_unordered(through_command(reducer.command, _ended(shuffled)))
                return
            if self._passes_objects:
                groups = batches.read(blocks, settings.value_order)
            else:
                groups = reducer.decode_groups(self._sorted_lines(blocks))
            shown = show_shuffle(groups, settings)
            write_unordered(reducer.encode(reducer.init() or ()))
            to_line = traced_result(reducer.write, settings)
            write_reduced(reducer.function, shown, iter, to_line, out, settings.is_keyed)
            write_unordered(reducer.encode(reducer.final() or ()))

    def _sorted_lines(self, blocks: Iterable[list[bytes]]) -> Iterator[bytes]:
        if self._settings.shuffles_lines:
            return (line[:-1] for line in chain.from_iterable(blocks))
        groups = batches.read(blocks, self._settings.value_order)
        return (line for _, _, lines in groups for line in lines)

    def _combine_lines(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        combiner = self._new_stage("combiner")
        if combiner.command:
            yield from through_command(combiner.command, _ended(lines))
            return
        groups = KeyReader(group[1:] for group in combiner.decode_groups(lines))
        with blaming("the combiner", groups.place):
            yield from combiner.encode(combiner.call_for_each_key(groups))


def _call(hook: Function) -> Iterator[Iterable[Pair] | None]:
    """Calls a hook only when its turn has come."""
    yield hook()


def _keyed(lines: Iterable[bytes]) -> Iterator[Pair]:
    return ((line.partition(b"\t")[0], line) for line in lines)


def _ended(lines: Iterable[bytes]) -> Iterator[bytes]:
    return (line + b"\n" for line in lines)


def _values(first: Any, rest: Iterator[tuple[bytes, Any, Any]]) -> Iterator[Any]:
    yield first
    for _, _, value in rest:
        yield value
