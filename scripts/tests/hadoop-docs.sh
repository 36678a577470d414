#!/usr/bin/env bash
# Runs the docs' Hadoop commands, in local mode, which needs no cluster to be started.
# shellcheck disable=SC2016 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/tests/hadoop-lib.bash
source "$root/scripts/tests/hadoop-lib.bash"
use_local_mode

for page in tutorial cluster; do
  passes "$page.md" '
    ln -s "$root/fixtures" .
    blocks sh "$root/docs/$page.md" | grep -v scripts/hadoop.sh >commands
    bash -eo pipefail commands'
done
