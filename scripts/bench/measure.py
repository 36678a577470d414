"""Times one command and takes its peak memory."""

import hashlib
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import chdir
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import debian
from cache import INPUTS, OUTPUTS, REPOSITORY, SOURCES, remove

# A command slower than this runs once.
SLOW_SECONDS = 5
# A command faster than this is timed many times, with no wrapper around it.
BRIEF_SECONDS = 0.03
BRIEF_RUNS = 300

RELEASE = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
PROGRAMS = [RELEASE, RELEASE / "examples", Path(sys.executable).parent, *os.get_exec_path()]
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"},
    "PATH": os.pathsep.join(map(str, PROGRAMS)),
    "PYTHONPATH": str(SOURCES),
    "LC_ALL": "C",
}


class Failure(Exception):
    """A command could not run, or ended with an error."""


@dataclass
class Timing:
    times: list[float]
    peak_mib: float

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


class Command:
    """A command line from a row, with a folder for its output, log and timing."""

    def __init__(self, line: str) -> None:
        self.line = line
        self.folder = OUTPUTS / hashlib.sha256(line.encode()).hexdigest()[:12]
        self.output = self.folder / "output"
        self.record = self.folder / "timing.json"
        self.timing = Timing([], 0)
        self.recalled = False

    def recall(self) -> None:
        """Takes over the timing and output of an earlier benchmark, if there is one."""
        if not self.timing.times and self.record.exists():
            self.timing = Timing(**json.loads(self.record.read_text()))
            self.recalled = True

    def measure(self, runs: int, brief_runs: int = BRIEF_RUNS) -> None:
        """Runs until there are `runs` timings, or as many as the command's speed calls for."""
        if self.recalled:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        self.record.unlink(missing_ok=True)
        times = self.timing.times
        while not times or (len(times) < runs and self.timing.seconds <= SLOW_SECONDS):
            self.run_with_peak()
        # An engine reports its own time, and hundreds of its imports would take minutes.
        brief = self.timing.seconds < BRIEF_SECONDS and "peer_" not in self.line
        if brief and len(times) < brief_runs:
            arguments = self.arguments()
            times[:] = [self.run(arguments) for _ in range(brief_runs)]
        self.record.write_text(json.dumps(asdict(self.timing)))

    def run_with_peak(self) -> None:
        # A child of this process would inherit its peak; a child of GNU time starts small.
        peak = self.folder / "peak"
        wrapper = [gnu_time(), "--format=%M", f"--output={peak}"]
        self.timing.times.append(self.run(wrapper + self.arguments()))
        self.timing.peak_mib = max(self.timing.peak_mib, int(peak.read_text()) / 1024)

    def arguments(self) -> list[str]:
        line = self.line.replace("OUT", shlex.quote(os.path.relpath(self.output, INPUTS)))
        program, *rest = words = shlex.split(line)
        if {"hadoop", "--hadoop"} & set(words):
            return ["bash", "-c", f"{hadoop_setup()}\n{line}"]
        if {"|", "<"} & set(words):
            return ["bash", "-o", "pipefail", "-c", line]
        # Found beforehand, so that the search of PATH is not timed.
        found = shutil.which(program, path=ENVIRONMENT["PATH"])
        if not found:
            raise Failure(f"{program} not found")
        return [found, *rest]

    def run(self, arguments: list[str]) -> float:
        remove(self.output)
        log = self.folder / "stderr"
        target = self.folder / "stdout" if "OUT" in self.line else self.output
        with chdir(INPUTS), target.open("wb") as stdout, log.open("wb") as stderr:
            streams = [
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                (os.POSIX_SPAWN_DUP2, stdout.fileno(), 1),
                (os.POSIX_SPAWN_DUP2, stderr.fileno(), 2),
            ]
            # What `subprocess` adds to each run would blur the start-up rows.
            start = time.perf_counter()
            child = os.posix_spawnp(arguments[0], arguments, ENVIRONMENT, file_actions=streams)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            seconds = time.perf_counter() - start
        said = log.read_text(errors="replace").strip()
        if status != 0:
            raise Failure(f"exit {status}: {said[-160:]}")
        if not self.output.exists():
            raise Failure("no output")
        inside = re.search(r"^seconds: (\S+)$", said, re.MULTILINE)
        return float(inside[1]) if inside else seconds


@cache
def gnu_time() -> str:
    return shutil.which("time") or str(debian.package("time") / "usr/bin/time")


@cache
def hadoop_setup() -> str:
    try:
        script = REPOSITORY / "scripts" / "hadoop.sh"
        return subprocess.check_output([script, "env", "--local"], text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise Failure("scripts/hadoop.sh could not set up Hadoop") from error
