"""Times each whole job, and the pipeline that it prints, on one line, 1 MB and the full input."""

import shlex
import subprocess

import inputs
from cache import INPUTS, remove
from compare import BYTES
from measure import ENVIRONMENT, Command
from rows import Row
from runner import inputs_of, warm

HEADER = """\
| Row | Line, whole | Line, pipeline | 1 MB, whole | 1 MB, pipeline | Full, whole | Full, pipeline |
|---|--:|--:|--:|--:|--:|--:|"""


def report(rows: list[Row], runs: int) -> bool:
    """Prints milliseconds, and returns whether both ways always gave the same bytes."""
    whole = {row.ours: row.id for row in reversed(rows) if is_whole_job(row)}
    sound = True
    print(HEADER)
    for line, id in reversed(whole.items()):
        cells = [id]
        for folder in [*(f"{size}/" for size in inputs.SMALL), ""]:
            sized = line
            for name in inputs_of(line):
                sized = sized.replace(f" {name} ", f" {folder}{name} ")
            warm(sized)
            both = [Command(sized), Command(pipeline_of(sized))]
            for command in both:
                command.measure(runs, brief_runs=30)
                cells.append(f"{1000 * command.timing.seconds:,.{1 if folder else 0}f}")
            if difference := BYTES.difference(both[0].output, both[1].output):
                cells[-1] += f" FAIL: {difference}"
                sound = False
            remove(both[1].folder)
        print("|", " | ".join(cells), "|", flush=True)
    return sound


def is_whole_job(row: Row) -> bool:
    return row.ours.endswith(" -o OUT") and not row.memory and not row.only_when_named


def pipeline_of(line: str) -> str:
    words = [*shlex.split(line.removesuffix(" -o OUT")), "--dry-run"]
    return subprocess.check_output(words, cwd=INPUTS, env=ENVIRONMENT, text=True)
