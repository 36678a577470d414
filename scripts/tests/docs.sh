#!/usr/bin/env bash
# Runs the examples in the README, the docs and every --help.
# shellcheck disable=SC2016,SC2317 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"

# A page's console blocks are one transcript: commands after "$ ", and what they print.
replay() {
  local line
  ln -s "$root/fixtures" .
  export PATH=$PATH:$BIN_DIR/examples
  blocks console "$1" >"$scratch/transcript"
  grep '^\$ ' "$scratch/transcript" | while IFS= read -r line; do
    printf '%s\n' "$line"
    bash -c "${line#'$ '}" </dev/null 2>&1 || true
  done | diff "$scratch/transcript" - >&2
}

for page in "$root/README.md" "$root"/docs/*.md; do
  [[ -z $(blocks console "$page") ]] || passes "${page##*/}" 'replay "$page"'
done

for example in "$root"/crates/tabreduce/examples/*.rs; do
  passes "the guide shows ${example##*/}" '[[ $(blocks rust "$root/docs/library.md") == *"$(cat "$example")"* ]] || fail stale'
done

links() {
  local page link
  for page in "$root/README.md" "$root"/docs/*.md; do
    sed -nE 's/.*\]\(([^):#]+)[)#].*/\1/p' "$page" | while read -r link; do
      [[ -e ${page%/*}/$link ]] || fail "$page links to $link"
    done
  done
}
passes 'links lead somewhere' links

help_example() {
  "$@" --help | sed -n '/^Example:$/,$p' | tail -n +2 >example
  bash -eo pipefail example >printed
  [[ -s printed ]] || fail "the example printed nothing"
}

for source in "$root"/crates/cli/src/bin/*.rs; do
  program=$(basename "$source" .rs)
  passes "$program --help" 'help_example "$program"'
done
for job in $(tabreduce --help | awk '/^  [a-z]+  / && $1 != "help" { print $1 }'); do
  passes "tabreduce $job --help" 'help_example tabreduce "$job"'
done
