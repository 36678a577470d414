#!/usr/bin/env bash
# Builds tabreduce if need be, then runs it. With no arguments, counts the words of a sample.
set -euo pipefail

root=$(CDPATH='' cd -P -- "$(dirname -- "$0")" && pwd)
PATH=$PATH:${CARGO_HOME:-${HOME:-}/.cargo}/bin
command -v cargo >/dev/null || { echo "run.sh: Rust is needed; see https://rustup.rs" >&2 && exit 1; }

[[ $# -gt 0 ]] || set -- wc "$root/fixtures/sample.txt"

# A cluster's nodes may have an older C library than this machine, so they get a static build.
kind=native
for word in "$@"; do
  [[ $word != --hadoop || $(uname) != Linux ]] || kind=static
done

bin=$("$root/scripts/build.sh" "$kind")
exec "$bin/tabreduce" "$@"
