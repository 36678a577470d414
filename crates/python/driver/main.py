"""Starts the driver of `tabreduce run`: `main.py NAME=VALUE... -- JOB_ARGUMENT...`."""

import sys

# This file must parse on any Python, so that an old one gets a message and no syntax error.
if sys.version_info[:2] < (3, 8):  # noqa: UP036
    sys.exit("tabreduce run needs Python 3.8 or later; name one with --python")

# The driver lies in a temporary folder, where compiled modules speed up the later tasks. The job's
# own folder is left clean.
sys.dont_write_bytecode = False
from tabreduce_driver.dispatch import main  # noqa: E402

sys.dont_write_bytecode = True
main(sys.argv[1:])
