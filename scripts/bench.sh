#!/usr/bin/env bash
# Times tabreduce against its peers and compares their outputs. See --help.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.cache/bench/venv
requirements=$root/scripts/bench/requirements.txt

# The copy is made last, so an interrupted install is tried again.
if ! cmp -s "$requirements" "$venv/requirements.txt"; then
    echo "installing the peers" >&2
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" >&2
    cp "$requirements" "$venv/"
fi

exec "$venv/bin/python" "$root/scripts/bench/main.py" "$@"
