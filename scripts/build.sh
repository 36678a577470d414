#!/usr/bin/env bash
# Usage: scripts/build.sh native|static [TARGET]
# Builds every binary and prints the folder that holds them.
set -euo pipefail

root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/.." && pwd)
cargo=(cargo build --release --locked --manifest-path "$root/Cargo.toml" --target-dir "$root/target")
bin=$root/target/release

case ${1-} in
  native) ;;
  static)
    # Only with an explicit target does the flag spare the macros, which cannot be static.
    host=$(rustc -vV | sed -n 's/^host: //p')
    target=${2:-$host}
    cargo+=(--target "$target")
    bin=$root/target/$target/release
    if [[ $target != "$host" ]] && linker=$(command -v "${target/-unknown/}-gcc"); then
      cargo+=(--config "target.$target.linker='$linker'")
    fi
    export RUSTFLAGS="${RUSTFLAGS-} -C target-feature=+crt-static"
    ;;
  *) echo "usage: scripts/build.sh native|static [TARGET]" >&2 && exit 2 ;;
esac

if [[ -x $bin/tabreduce ]]; then cargo+=(--quiet); else echo "Building tabreduce; this happens once." >&2; fi
"${cargo[@]}" </dev/null >&2
echo "$bin"
