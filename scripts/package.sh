#!/usr/bin/env bash
# Usage: scripts/package.sh [TARGET]
# Builds a release archive of static programs, man pages and completions, and prints its path.
set -euo pipefail

CDPATH='' cd -- "$(dirname -- "$0")/.."
[[ $(uname) == Linux ]] || { echo "package.sh: static programs can be built only on Linux" >&2 && exit 1; }

bin=$(scripts/build.sh static "$@")
target=$(basename "${bin%/release}")
name=tabreduce-$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-$target
stage=target/$name

rm -rf "$stage"
mkdir -p "$stage/bin"
for source in crates/cli/src/bin/*.rs; do
  cp "$bin/$(basename "$source" .rs)" "$stage/bin"
done
"$(command -v "${target/-unknown/}-strip" || echo strip)" "$stage"/bin/*
cargo run --quiet --release --locked --example manuals -- "$stage/share"
cp -R README.md CHANGELOG.md LICENSE docs "$stage"
tar -czf "$stage.tar.gz" -C target --owner=0 --group=0 "$name"
rm -r "$stage"
echo "$PWD/$stage.tar.gz"
