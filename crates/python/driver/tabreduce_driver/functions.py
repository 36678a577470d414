"""Runs a job that is written as plain functions."""

from __future__ import annotations

from itertools import chain
from types import ModuleType
from typing import IO, Any, Iterable, Iterator

from mrjob.protocol import JSONProtocol

from . import batches, keys
from .failure import blaming
from .output import write_reduced
from .phases import KeyReader, flatten, gather, line_blocks, show_shuffle, skipping_bad
from .settings import Function, Pair, Settings
from .splits import Split, SplitReader
from .trace import traced, traced_result
from .values import copy_keeping_tuples, json_encoder

_FIELD_ESCAPES = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"})
_to_json = json_encoder(ensure_ascii=False)


def run_mapper(module: ModuleType, settings: Settings, stdin: IO[bytes], out: IO[bytes]) -> None:
    splits = SplitReader(stdin)
    mapper: Function = getattr(module, str(settings.mapper))
    if settings.skips_bad:
        mapper = skipping_bad(mapper, splits)

    def map_split(split: Split) -> Iterator[Iterable[Pair] | None]:
        return splits.map(mapper, split.file_id, splits.lines(splits.strict_text_lines))

    def combine(groups: KeyReader) -> Iterator[Pair]:
        function = getattr(module, str(settings.combiner))
        return flatten(function(key, values) for key, values in groups)

    writer = batches.BatchWriter(out, keys.encode_all, splits.rank)
    with blaming("the mapper", splits.place):
        pairs = traced(flatten(chain.from_iterable(map(map_split, splits))), "map", settings)
        combiner = combine if settings.combiner else None
        gather(pairs, copy_keeping_tuples, combiner, writer.write, settings)


def run_reducer(module: ModuleType, settings: Settings, stdin: IO[bytes], out: IO[bytes]) -> None:
    groups = show_shuffle(batches.read(line_blocks(stdin), settings.value_order), settings)
    to_line = traced_result(JSONProtocol().write if settings.is_json else _write_fields, settings)
    reducer = getattr(module, str(settings.reducer))
    write_reduced(reducer, groups, list, to_line, out, settings.is_keyed)


def _write_fields(key: Any, value: Any) -> bytes:
    """A line of tab-separated fields. A key or a value that is None has no field."""
    if type(key) is str and type(value) is int and key.isprintable():
        return f"{key}\t{value}".encode()
    key_fields = key if isinstance(key, (tuple, list)) else () if key is None else (key,)
    value_fields = value if isinstance(value, tuple) else () if value is None else (value,)
    line = "\t".join(map(_field, (*key_fields, *value_fields)))
    try:
        return line.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        # JSON can hold half of a surrogate pair, but UTF-8 cannot.
        return line.encode(errors="backslashreplace")


def _field(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isprintable() else value.translate(_FIELD_ESCAPES)
    if type(value) is int:
        return str(value)
    return "" if value is None else _to_json(value)
