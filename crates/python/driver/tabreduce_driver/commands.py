"""Passes lines through an mrjob step's command or pre-filter."""

from __future__ import annotations

from contextlib import suppress
from typing import Iterable, Iterator

from .failure import Failure


def through_command(command: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """As on Hadoop, no shell reads the command, and it must succeed."""
    import shlex

    return _pipe(command, shlex.split(command), blocks, good_statuses=(0,))


def through_filter(command: str, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A shell reads a pre-filter. It may exit with 1, as grep does when it finds nothing."""
    return _pipe(command, ["sh", "-c", command], blocks, good_statuses=(0, 1))


def _pipe(
    command: str, words: list[str], blocks: Iterable[bytes], good_statuses: tuple[int, ...]
) -> Iterator[bytes]:
    # Few jobs need these modules, which are slow to load.
    import subprocess
    import threading

    try:
        process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise Failure(f"the command `{command}` cannot be started: {error.strerror}") from None
    errors: list[BaseException] = []

    def feed() -> None:
        assert process.stdin
        try:
            # A command such as head need not read everything.
            with suppress(BrokenPipeError), process.stdin:
                for block in blocks:
                    process.stdin.write(block)
        except BaseException as error:
            errors.append(error)

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    assert process.stdout
    for line in process.stdout:
        yield line.rstrip(b"\r\n")
    feeder.join()
    if errors:
        raise errors[0]
    if process.wait() not in good_statuses:
        raise Failure(f"the command `{command}` failed with exit status {process.returncode}")
