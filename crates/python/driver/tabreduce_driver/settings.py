"""What tabreduce tells the driver on its command line."""

from __future__ import annotations

from typing import Any, Callable, Iterable, Optional, Tuple

Pair = Tuple[Any, Any]
# A job's function, which may return None instead of yielding pairs.
Function = Callable[..., Optional[Iterable[Pair]]]


class Settings:
    def __init__(self, words: list[str]) -> None:
        end = words.index("--")
        items = [word.partition("=")[::2] for word in words[:end]]
        named = dict(items)

        def every(wanted: str) -> list[str]:
            return [value for name, value in items if name == wanted]

        # One of "describe", "mapper" and "reducer".
        self.role = named["role"]
        self.job = named["job"]
        # The file in which to leave a message, if the process fails.
        self.failure = named["failure"]
        # How the path starts at which a mapper leaves its report.
        self.reports = named["reports"]
        self.arguments = words[end + 1 :]
        # tabreduce's own options. Those that take a value end in "=".
        self.own_options = every("option")
        # The job's plain functions. An mrjob class has none.
        self.mapper = named.get("mapper")
        self.combiner = named.get("combiner")
        self.reducer = named.get("reducer")
        # The names that the files of an mrjob class's file arguments have in the task's folder.
        self.shipped_names = dict(zip(every("file-argument"), every("shipped-as")))
        self.step = int(named.get("step", 0))
        self.has_reducer = "map-only" not in named
        # Whether the shuffle carries the protocol's own lines instead of batches.
        self.shuffles_lines = "shuffles-lines" in named
        # Whether the reducer must run even if the mappers yield nothing.
        self.always_reduces = "always-reduces" in named
        self.table_bytes = int(named.get("table-bytes", 0))
        self.is_json = "json" in named
        self.skips_bad = "skip-bad" in named
        # Whether each line of the result starts with a key, by which part files can be merged.
        self.is_keyed = "keyed" in named
        # `--check` varies these two.
        self.combiner_passes = int(named.get("combiner-passes", 1))
        self.value_order = named.get("value-order")
        # Under `--explain`, each phase's pairs are added to a file whose path starts with this.
        self.trace = named.get("trace")
