"""Tells tabreduce what it needs to plan a job, as pairs of a name and a value."""

from __future__ import annotations

import os
import sys
from typing import Any, Container, Iterator, Tuple

from mrjob import protocol
from mrjob.job import MRJob
from mrjob.step import MRStep

from . import loading
from .failure import Refusal, blaming
from .settings import Settings

Facts = Iterator[Tuple[str, str]]

# tabreduce does the work of these methods itself, so it cannot heed a job's own.
RUNNER_METHODS = (
    "execute run_job run_mapper run_combiner run_reducer map_pairs combine_pairs reduce_pairs"
)
UNSUPPORTED_SETTINGS = "archives libjars hadoop_input_format hadoop_output_format"


class Word(str):
    """A word of the command line, which can be told from an equal one by its identity."""


def describe(path: str, settings: Settings) -> Facts:
    yield "interpreter", sys.executable
    module = loading.load_module(path)
    if loading.job_classes(module):
        job_class = loading.load_class(path)
        with blaming(f"setting up {job_class.__name__}"):
            yield from _describe_class(job_class, os.path.dirname(path), settings)
    else:
        yield from (("function", name) for name, item in vars(module).items() if callable(item))
        yield from (("our-word", word) for word in settings.arguments)
    yield from _modules_beside(path)


def _describe_class(job_class: type[MRJob], folder: str, settings: Settings) -> Facts:
    for name in RUNNER_METHODS.split():
        if hasattr(job_class, name):
            raise Refusal(f"a job's own {name}() is not supported")
    parser = job_class.parser_alone()
    yield "help", parser.format_help()
    ours, theirs = _divide(settings.arguments, settings.own_options, parser.option_names)
    yield from (("our-word", word) for word in ours)
    if "--help" in ours or "-h" in ours:
        return
    job = job_class([*theirs])
    inputs = {id(word) for word in job.options.args}
    yield from (("input", word) for word in theirs if id(word) in inputs)
    yield from (("argument", word) for word in theirs if id(word) not in inputs)
    yield from (("file-argument", path) for path in job.file_arguments)
    for name in UNSUPPORTED_SETTINGS.split():
        if getattr(job, name)():
            raise Refusal(f"{name.upper()} is not supported")
    for method, listed in ("files", job.files()), ("dirs", job.dirs()):
        # FILES and DIRS are relative to the script, but a job's own methods to the caller's folder.
        base = folder if getattr(job_class, method) is getattr(MRJob, method) else ""
        for path in [listed] if isinstance(listed, str) else listed or ():
            yield "file", os.path.join(base, os.path.expanduser(os.path.expandvars(path)))
    if job.sort_values():
        yield "sorts-values", ""
    yield from _properties({"mapred.partitioner.class": job.partitioner(), **job.jobconf()})
    steps = job.steps()
    if not steps:
        raise Refusal(f"{job_class.__name__} has no mapper, no reducer and no steps")
    for number, step in enumerate(steps):
        yield from _describe_step(job, number, step)


def _describe_step(job: MRJob, number: int, step: MRStep) -> Facts:
    yield "step", ""
    yield from ((role, "") for role in ("combiner", "reducer") if step.has(role, number))
    # These reducers see across keys, or may find a key elsewhere than before the first tab.
    parts = ("reducer_init", "reducer_final", "reducer_cmd", "reducer_pre_filter")
    read, _ = job.pick_protocols(number, "reducer")
    if any(map(step.defines, parts)) or not protocol.starts_with_key(read):
        yield "sees-all-keys", ""
    yield from _properties(step.jobconf)


def _properties(jobconf: dict[str, Any]) -> Facts:
    for name, value in jobconf.items():
        if value is not None:
            yield "property", f"{name}={str(value).lower() if isinstance(value, bool) else value}"


def _divide(
    words: list[str], our_options: list[str], their_options: Container[str]
) -> tuple[list[str], list[Word]]:
    """Takes tabreduce's options out of a command line. If both have an option, it is the job's."""
    ours: list[str] = []
    theirs: list[Word] = []
    remaining = iter(words)
    for word in remaining:
        name = word.partition("=")[0] if word.startswith("--") else word[:2]
        takes_value = name + "=" in our_options
        if word == "--":
            theirs += map(Word, [word, *remaining])
        elif (
            name in their_options
            or word in their_options
            or not (takes_value or name in our_options)
        ):
            theirs.append(Word(word))
        else:
            ours.append(word)
            if takes_value and word == name:
                ours += [value for value in [next(remaining, None)] if value is not None]
    return ours, theirs


def _modules_beside(path: str) -> Facts:
    """The modules and packages in the job's folder, and any other folder there that it imported."""
    folder = os.path.dirname(path)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name, extension = os.path.splitext(entry.name)
        if entry.path == path or not name.isidentifier() or name == "mrjob":
            continue
        if entry.is_dir():
            is_imported = entry.path in getattr(sys.modules.get(entry.name), "__path__", ())
            is_module = is_imported or os.path.isfile(os.path.join(entry.path, "__init__.py"))
        else:
            is_module = extension == ".py" and entry.is_file()
        if is_module and os.access(entry.path, os.R_OK):
            yield "module", entry.path
