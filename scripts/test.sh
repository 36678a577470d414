#!/usr/bin/env bash
# The one test command.
set -uo pipefail

usage() {
  cat <<'TEXT'
usage: scripts/test.sh [--cluster] [SUITE...]

Builds, then runs the suites named, or else all but those called slow-*.
A suite is "cargo", for cargo's tests, or the name of a script in scripts/tests.

  --cluster  run every test of the cluster suite, not just its short one

ONLY=REGEX picks the tests of the shell suites by name.
The Hadoop suites need Java and Maven. Without them they are skipped, or fail if CI=true.
TEXT
}

CDPATH='' cd -- "$(dirname -- "$0")/.." || exit
suites=()
for argument; do
  case $argument in
    --cluster) export ALL_CLUSTER_TESTS=1 ;;
    -h | --help) usage && exit ;;
    *)
      name=$(basename -- "$argument" .sh)
      if [[ $name != cargo && ($name == lib || ! -f scripts/tests/$name.sh) ]]; then
        echo "test.sh: there is no suite called $argument" >&2
        usage >&2
        exit 2
      fi
      suites+=("$name")
      ;;
  esac
done
if [[ ${#suites[@]} == 0 ]]; then
  suites=(cargo)
  for file in scripts/tests/*.sh; do
    name=$(basename "$file" .sh)
    [[ $name == lib || $name == slow-* ]] || suites+=("$name")
  done
fi

has_hadoop_tools() { "${JAVA_HOME:+$JAVA_HOME/bin/}java" -version && command -v mvn; } >/dev/null 2>&1

run_suite() {
  if [[ $1 == cargo ]]; then
    cargo test --locked
  elif [[ $1 != hadoop-* && $1 != cluster ]] || has_hadoop_tools; then
    bash "scripts/tests/$1.sh"
  elif [[ ${CI:-} == true ]]; then
    echo "FAIL $1: the suite needs Java and Maven, and CI must not skip it"
    return 1
  else
    echo "SKIP $1: the whole suite, which needs Java and Maven"
    echo "$1: 0 passed, 0 failed, 1 skipped"
  fi
}

# Adds up the closing lines of a suite or of cargo.
totals() {
  awk '/^([a-z0-9-]+:|test result: [a-zA-Z]+\.) [0-9]+ passed[,;] [0-9]+ failed/ {
    gsub(/[,;]/, "")
    for (i = 2; i <= NF; i++) count[$i] += $(i - 1)
  } END { print count["passed"] + 0, count["failed"] + 0, count["skipped"] + count["ignored"] }' "$1"
}

cargo build --release --locked --bins --examples || exit
export BIN_DIR=${BIN_DIR:-${CARGO_TARGET_DIR:-target}/release}

log=$(mktemp) || exit
trap 'rm -f "$log"' EXIT
trap 'exit 130' INT
passed=0 failed=0 skipped=0 failing=''
for suite in "${suites[@]}"; do
  echo "== $suite"
  run_suite "$suite" | tee "$log"
  status=$?
  read -r passes failures skips <<<"$(totals "$log")"
  # A suite that broke down before its closing line still counts.
  [[ $status == 0 || $failures != 0 ]] || failures=1
  [[ $failures == 0 ]] || failing+=" $suite"
  passed=$((passed + passes)) failed=$((failed + failures)) skipped=$((skipped + skips))
done

[[ -z $failing ]] || echo "Suites with failures:$failing"
echo "$passed passed, $failed failed, $skipped skipped"
[[ $failed == 0 ]]
