"""What a task reports: the job's counters and status on stderr, and its skipped lines in a file."""

from __future__ import annotations

import os
import time


class Skips:
    """What has become of the lines under `--skip-bad`."""

    def __init__(self) -> None:
        self.skipped = 0
        self.mapped = 0
        # The rank of the first bad line's split, and a message.
        self.first = b"", ""

    def save(self, path_start: str) -> None:
        rank, message = self.first
        fields = b"%d" % self.skipped, b"%d" % self.mapped, rank, message.encode(errors="replace")
        with open(f"{path_start}{os.getpid()}-{time.time_ns()}", "wb") as file:
            file.write(b"\0".join(fields))


skips = Skips()
_totals: dict[tuple[str, str], int] = {}
_next_flush = 0.0


def count(group: str, name: str, amount: int) -> None:
    """Adds to a counter. Totals are sent once a second, which also shows that the task is alive."""
    _totals[group, name] = _totals.get((group, name), 0) + amount
    if time.monotonic() >= _next_flush:
        flush_counters()


def flush_counters() -> None:
    global _next_flush
    for (group, name), amount in _totals.items():
        # A comma would end the field.
        fields = (str(field).replace(",", ";") for field in (group, name, int(amount)))
        _send("counter:" + ",".join(fields))
    _totals.clear()
    _next_flush = time.monotonic() + 1


def set_status(message: object) -> None:
    _send(f"status:{message}")


def _send(report: str) -> None:
    line = report.replace("\n", " ").replace("\r", " ")
    os.write(2, f"reporter:{line}\n".encode(errors="backslashreplace"))
