#!/usr/bin/env bash
# The fixtures on other processors, under qemu-user. For aarch64, Rust must have the target
# aarch64-unknown-linux-gnu, and aarch64-linux-gnu-gcc must be installed.
# shellcheck disable=SC2016,SC2317 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"
time_limit=1800

# fixtures_under TARGET EMULATOR...
fixtures_under() {
  local bin source program
  need "$2"
  [[ -d $(rustc --print target-libdir --target "$1") ]] || unable "Rust lacks the target $1"
  bin=$("$root/scripts/build.sh" static "$1")
  for source in "$root"/crates/cli/src/bin/*.rs; do
    program=$(basename "$source" .rs)
    # A printed pipeline names the foreign programs by their paths, and must use these instead.
    cat >"$program" <<WRAPPER
#!/usr/bin/env bash
[[ " \$* " == *" --dry-run "* ]] || exec ${*:2} "$bin/$program" "\$@"
set -o pipefail
${*:2} "$bin/$program" "\$@" | sed "s|$bin/||g"
WRAPPER
    chmod +x "$program"
  done
  ONLY='' BIN_DIR=$PWD "$root/scripts/tests/fixtures.sh" >&2
}

passes 'x86-64 with only SSE2' 'fixtures_under x86_64-unknown-linux-gnu qemu-x86_64 -cpu qemu64'
passes 'aarch64' 'need aarch64-linux-gnu-gcc; fixtures_under aarch64-unknown-linux-gnu qemu-aarch64'
