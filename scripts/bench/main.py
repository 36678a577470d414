"""Times tabreduce against its peers, compares the outputs and prints a Markdown table.

Needs Debian or a derivative, Python 3.11, and Java and Maven for the Hadoop rows. Inputs, peers
and results are kept in .cache/bench. Exits 1 if a command fails or outputs differ; a missed
target is only marked.
"""

import argparse
import signal
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import chart
import interfaces
import report
import results
from cache import REPOSITORY
from rows import ROWS, Row
from runner import Runner


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench.sh", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="row ids, or globs such as 'wc-*'")
    add("--runs", type=int, default=3, metavar="N", help="runs for each median (default 3)")
    add("--no-build", action="store_true", help="use the binaries as they are")
    add("--ours-only", action="store_true", help="run no peers, compare nothing, store no results")
    add("--reuse-peers", action="store_true", help="use the peers' stored times and outputs")
    add("--interfaces", action="store_true", help="time whole jobs and pipelines at three sizes")
    add("--list", action="store_true", help="show each row's id and our command")
    add("--report", action="store_true", help="print the stored results; run nothing")
    add("--chart", type=Path, metavar="FILE", help="draw the stored results as SVG; run nothing")
    options = parser.parse_args()
    for pattern in options.patterns:
        if not matching([pattern]):
            parser.error(f"no row matches {pattern}; see --list")
    return options


def matching(patterns: list[str]) -> list[Row]:
    return [row for row in ROWS if any(fnmatchcase(row.id, pattern) for pattern in patterns)]


def run(rows: list[Row], options: argparse.Namespace) -> bool:
    build = ["cargo", "build", "--release", "--bins", "--examples"]
    if not options.no_build and subprocess.call(build, cwd=REPOSITORY) != 0:
        return False
    if options.interfaces:
        return interfaces.report(rows, options.runs)
    runner = Runner(options.runs, options.ours_only, options.reuse_peers)
    sound = True
    print(report.HEADER, flush=True)
    for row in rows:
        result = runner.run(row)
        print(report.line(result), flush=True)
        sound &= not result.problems
        if not options.ours_only:
            results.save(result)
    print(report.method())
    return sound


def recall(rows: list[Row], options: argparse.Namespace) -> bool:
    stored = results.load()
    chosen = [stored[row.id] for row in rows if row.id in stored]
    if not chosen:
        sys.exit("no stored results; run the benchmark first")
    if options.report:
        print(report.HEADER, *map(report.line, chosen), report.method(), sep="\n")
    if options.chart:
        options.chart.write_text(chart.svg(chosen))
    return not any(result.problems for result in chosen)


def main() -> bool:
    options = parse()
    rows = matching(options.patterns or ["*"])
    if options.list:
        for row in rows:
            note = "  # only when named" if row.only_when_named else ""
            print(f"{row.id:<17}{row.ours}{note}")
        return True
    if options.report or options.chart:
        return recall(rows, options)
    return run([row for row in rows if options.patterns or not row.only_when_named], options)


if __name__ == "__main__":
    # Python ignores SIGPIPE, and the commands would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(0 if main() else 1)
