"""The results as a Markdown table, and how they were measured."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from measure import BRIEF_RUNS, BRIEF_SECONDS, SLOW_SECONDS, Timing
from results import Result
from runner import CLEARLY_SLOWER

HEADER = """\
| Row | Work | Input | Seconds | Peak MiB | Best peer | Its seconds | Its MiB | Ratio | Target | |
|---|---|---|--:|--:|---|--:|--:|--:|--:|---|"""


def line(result: Result) -> str:
    goals = [speed(result.target, result)] if result.target else []
    if result.bound_mib:
        goals.append(f"{result.bound_mib:.0f} MiB")
    cells = [
        result.id,
        result.work,
        result.input,
        *figures(result.ours),
        result.peer + (" (reused)" if result.reused else ""),
        *figures(result.theirs),
        speed(result.ratio, result) if result.ratio else "",
        ", ".join(goals),
        verdict(result),
    ]
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"


def figures(timing: Timing | None) -> tuple[str, str]:
    if not timing:
        return "", ""
    once = "†" if len(timing.times) == 1 else ""
    return f"{timing.seconds:#.3g}".rstrip(".") + once, f"{timing.peak_mib:.0f}"


def speed(ratio: float, result: Result) -> str:
    """A target below 1 is a limit on time, which reads better the other way up."""
    is_limit = result.target is not None and result.target < 1
    return f"{1 / ratio:.3g}x the time" if is_limit else f"{ratio:.3g}x"


def verdict(result: Result) -> str:
    if result.problems:
        return "FAIL: " + "; ".join(result.problems)
    notes = [] if result.met is None else ["met" if result.met else "MISS"]
    return ", ".join(notes if result.compared else [*notes, "not compared"])


def method() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"""
{os.cpu_count()} cores of {model[1] if model else platform.machine()}; \
DuckDB {version("duckdb")}, Polars {version("polars")}, Python {platform.python_version()}.

- The ratio is the best peer's time over ours, with inputs in the page cache and output to a file.
- Times are medians of repeated runs; † marks a single run. A command over {SLOW_SECONDS} s runs \
once, as does a
  peer that takes {CLEARLY_SLOWER} times as long as the other. A whole process under \
{BRIEF_SECONDS * 1000:.0f} ms runs {BRIEF_RUNS} times.
- DuckDB and Polars are timed inside their process, without Python's start-up and imports. All else
  is timed from outside, start-up included.
- Peak is the resident size of the command's largest process, as GNU time reports it.
- Our output is compared with every peer's: as bytes, but JSON lists as parsed and floating-point
  figures to nine digits. The scale rows compare keys only, and the start-up rows known answers."""
