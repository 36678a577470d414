#!/usr/bin/env bash
# Runs each fixtures/GROUP/CASE through the real binaries. A case's folder holds:
#
#   command.sh  shell code, which may use the helpers of lib.sh
#   expected    what it must print, or else
#   refusal     its exit status and, on a second line, a regex that its message must match
#
# All else there is input. The command runs in a folder with a copy of that input, of the files
# directly in GROUP, and of sample.txt.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"

copy_input() {
  cp "$root/fixtures/sample.txt" .
  find "${folder%/*}" -maxdepth 1 -type f -exec cp {} . \;
  cp -R "$folder/." .
  rm -f command.sh expected refusal
}

for folder in "$root"/fixtures/*/*/; do
  folder=${folder%/}
  name=${folder#"$root/fixtures/"}
  [[ $name != streaming/* ]] || continue
  code="copy_input; $(cat "$folder/command.sh")" || fail "$name has no command"
  if [[ -f $folder/refusal ]]; then
    { read -r wanted && read -r pattern; } <"$folder/refusal" || fail "$name: the refusal needs two lines"
    refuses "$name" "$wanted" "$pattern" "$code"
  else
    gives_file "$name" "$folder/expected" "$code"
  fi
done
