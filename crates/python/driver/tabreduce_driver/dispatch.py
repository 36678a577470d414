"""Takes over the standard streams, and does what the command line asks."""

from __future__ import annotations

import gc
import os
import sys
from typing import IO

from mrjob.job import MRJob
from mrjob.protocol import JSONProtocol

from . import classes, description, functions, loading, reports
from .failure import Failure, Refusal, blaming
from .settings import Settings

BUFFER_BYTES = 64 << 10
OBJECTS_PER_COLLECTION = 10_000


def main(words: list[str]) -> None:
    settings = Settings(words)
    # A table holds a list for each key. By default, the collector would scan them over and over.
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    stdin, out = _take_streams()
    try:
        with blaming("the driver"):
            _run(settings, stdin, out)
            out.flush()
            if settings.skips_bad:
                reports.skips.save(settings.reports)
    except Failure as failure:
        sys.stderr.flush()
        failure.save(settings.failure)
        # A thread may still be feeding a command, and an orderly exit would wait for it.
        os._exit(2 if isinstance(failure, Refusal) else 1)
    reports.flush_counters()


def _take_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Afterwards, whatever the job or its children print goes to stderr, and they read nothing."""
    stdin = os.fdopen(os.dup(0), "rb", BUFFER_BYTES)
    out = os.fdopen(os.dup(1), "wb", BUFFER_BYTES)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    log = os.fdopen(2, "w", 1, encoding="utf-8", errors="backslashreplace", closefd=False)
    sys.stdout = sys.stderr = log
    return stdin, out


def _run(settings: Settings, stdin: IO[bytes], out: IO[bytes]) -> None:
    path = loading.prepare(settings)
    if settings.role == "describe":
        for name, value in description.describe(path, settings):
            out.write(os.fsencode(f"\0{name}={value}"))
    elif settings.mapper:
        run = functions.run_mapper if settings.role == "mapper" else functions.run_reducer
        run(loading.load_module(path), settings, stdin, out)
    else:
        MRJob.shipped_names = settings.shipped_names
        MRJob.forced_output_protocol = JSONProtocol if settings.is_json else None
        step = classes.Step(loading.load_class(path), settings)
        (step.run_mapper if settings.role == "mapper" else step.run_reducer)(stdin, out)
