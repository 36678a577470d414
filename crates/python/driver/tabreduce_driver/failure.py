"""Turns an exception into one message, with the user's own traceback and the place in the input."""

from __future__ import annotations

import os
from contextlib import contextmanager
from typing import Callable, Iterator

DRIVER_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
MOST_SHOWN_CHARACTERS = 200


class Failure(BaseException):
    """A finished message. It is no Exception, so that a job's own handlers let it pass."""

    def save(self, path: str) -> None:
        """Several tasks may fail at once, and may be killed, so the file appears in one step."""
        draft = f"{path}.{os.getpid()}"
        with open(draft, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(str(self))
        os.replace(draft, path)


class Refusal(Failure):
    """The job or its command line asks for something that is not supported."""


def excerpt(value: object) -> str:
    text = repr(value.decode(errors="replace") if isinstance(value, bytes) else value)
    return text if len(text) <= MOST_SHOWN_CHARACTERS else text[:MOST_SHOWN_CHARACTERS] + "..."


@contextmanager
def blaming(what: str, place: Callable[[], str] = str) -> Iterator[None]:
    """Reports any exception as a failure of `what`. A call of sys.exit is a failure too."""
    try:
        yield
    except Failure:
        raise
    except BaseException as error:
        summary = f"{what} failed {place()}".rstrip()
        raise Failure(f"{summary}\n{explain(error)}") from None


def explain(error: BaseException) -> str:
    # Most runs never need this module, which is slow to load.
    import traceback

    report = traceback.TracebackException.from_exception(error)
    was_raised_here = bool(report.stack) and report.stack[-1].filename.startswith(DRIVER_FOLDER)
    link: traceback.TracebackException | None = report
    while link:
        hidden = (DRIVER_FOLDER, "<frozen ", contextmanager.__code__.co_filename)
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(hidden)]
        link = link.__cause__ or link.__context__
    text = "".join(report.format()).rstrip()
    if was_raised_here and not report.stack and "unpack" in str(error):
        text += "\nYield two things at a time, as in: yield key, value"
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "mrjob":
        text += "\nThis part of mrjob is not supported."
    return text
