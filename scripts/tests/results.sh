#!/usr/bin/env bash
# Where a result goes: -o and --parts, in a real run and in a printed script, and under limits.
# shellcheck disable=SC2016,SC2031,SC2317,SC2329 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"

time_limit=60
counts='a\t2\nb\t1\n'

holds() { same "$(find . -mindepth 1 -maxdepth 1 | cut -c 3- | sort | xargs)" "$*"; }

### Each kind of target, by each way of running

directly() { tabreduce "$@"; }
by_script() {
  local script
  script=$(tabreduce "$@" --dry-run)
  bash -c "$script"
}

count() {
  echo a b a >in
  "$way" wc in "$@"
}

through_a_pipe() {
  mkfifo pipe
  cat pipe >got &
  count -o pipe
  wait $!
  test -p pipe
  cat got
}

# The shell's > leaves the descriptor at the start of the file, where a second open would not.
at_the_descriptor() {
  printf '0123456789abcde\n' >log
  { printf '>' >&3 && count -o /dev/fd/3 && printf '<' >&3; } 3<>log
  cat log
}

compressed() {
  need "$1"
  count -o "out.$2"
  "$1" -dc "out.$2"
}

for way in directly by_script; do
  gives "$way: a link stays a link" "$counts" 'mkdir d; echo old >d/real; ln -s real d/link; count -o d/link; test -L d/link; cat d/real'
  gives "$way: links that lead to no file yet" "$counts" 'mkdir d; ln -s ../real d/two; ln -s d/two one; count -o one; test -L one; cat real'
  refuses "$way: a loop of links" 1 'loop.*links' 'ln -s loop loop; count -o loop'
  gives "$way: a named pipe" "$counts" through_a_pipe
  gives "$way: stdout by name" "first\n${counts}last\n" '{ echo first; count -o /dev/stdout; echo last; } >log; cat log'
  gives "$way: a link to stderr" "first\n${counts}last\n" 'ln -s /dev/stderr link; { echo first >&2; count -o link; echo last >&2; } 2>log; cat log'
  gives "$way: a descriptor's position" ">$counts<abcde\n" at_the_descriptor
  refuses "$way: a descriptor that is not open" 1 'descriptor 4 is not open' 'count -o /dev/fd/4 4>&-'
  refuses "$way: a descriptor for reading" 1 'descriptor 3 is not open for writing' 'echo old >old; count -o /dev/fd/3 3<old'
  gives "$way: the old file's permissions" '-rw-r-----\n' 'touch out; chmod 640 out; count -o out; find out -exec ls -l {} + | cut -c 1-10'
  gives "$way: gzip" "$counts" 'compressed gzip gz'
  gives "$way: bzip2" "$counts" 'compressed bzip2 bz2'
  gives "$way: zstd" "$counts" 'compressed zstd zst'
  gives "$way: an empty result, compressed" '' 'touch in; $way wc in -o out.gz; gzip -dc out.gz'
  gives "$way: compressed CSV" 'word,count\na,2\nb,1\n' 'count -o out.csv.gz; gzip -dc out.csv.gz'
  gives "$way: parts" '_SUCCESS\npart-00000\npart-00001\na\t2\n-\nb\t1\n' \
    'count --parts new/out --reducers 2; cd new/out; ls; cat part-00000; echo -; cat part-00001'
done

way=directly
refuses 'a write-protected file' 1 'out.*denied' 'echo old >out; chmod 444 out; count -o out || leaving grep -q old out'
refuses 'a folder as the file' 1 'directory' 'count -o new/'
refuses 'an archive that cannot be written' 1 'out.xz.*not written' 'count -o out.xz'

### What only a printed script can get wrong

passes 'printing opens no pipe' 'mkfifo pipe; count --dry-run -o pipe >script; holds in pipe script'
passes 'printing makes no folder' 'count --dry-run --parts new/out >script; holds in script'
refuses 'a script that is run twice' 1 'out already exists' 'count --dry-run --parts out >script; bash script; bash script'
refuses 'a script whose result has become an input' 1 'among the inputs' \
  'mkdir d; echo a >d/in; tabreduce wc d -o d/out --dry-run >script; bash script; bash script'
refuses 'a script for stdout whose mapper fails' 1 'in' 'count --dry-run >script; rm in; bash script'
refuses 'a script for parts whose mapper fails' 1 'no result' \
  'count --dry-run --parts out >script; rm in; bash script || leaving holds script'
refuses 'a write-protected file, once the script is printed' 1 'out.*denied' \
  'count --dry-run -o out >script; touch out; chmod 444 out; bash script'
passes 'a script divides megabytes into the same parts' \
  'seq 400000 >in; for way in directly by_script; do $way wc in --parts $way --reducers 5; done; diff -r directly by_script'
passes 'a script draws a chart' 'same "$(way=by_script count --chart)" "$(count --chart)"'

### Errors that come late

only_old_out() { holds in out && grep -q old out; }

# failing CALL: runs a job in which that system call fails, for the draft alone if it is close.
failing() {
  need cc
  [[ $(uname) == Linux ]] || unable 'the test needs LD_PRELOAD'
  cc -shared -fPIC -o "$TMPDIR/fault.so" -D"FAIL_$1" "$root/scripts/tests/late-fault.c"
  echo a >in
  echo old >out
  LD_PRELOAD=$TMPDIR/fault.so tabreduce wc in "${@:2}" || leaving only_old_out
}
for call in SYNC CLOSE; do
  refuses "an error at $call of a file" 1 'writing out.*quota' 'failing $call -o out'
  refuses "an error at $call of a part" 1 'writing parts.*quota' 'failing $call --parts parts'
done

### Limits

# limited OPTION VALUE...: under each value of one limit, a job gives its result or leaves nothing.
limited() {
  local value target status
  seq 60000 >in
  tabreduce wc in >wanted
  for value in "${@:2}"; do
    for target in -o --parts; do
      status=0
      # shellcheck disable=SC2086 # $budget is an option and its value, or nothing.
      (ulimit "$1" "$value" && exec tabreduce wc in "$target" out ${budget:-}) 2>>errors || status=$?
      if [[ $status == 0 ]]; then
        find out -type f -exec cat {} + | cmp - wanted
        rm -r out
      fi
      echo "$status" >>statuses
      holds errors in statuses wanted
    done
  done
  cat errors >&2
  sort -u statuses | xargs
}
gives 'a limit on file size' '0 1\n' 'limited -f 100 100000; grep -q "writing out.*too large" errors'
gives 'a limit on the size of spills' '1\n' 'budget="--memory 256K" limited -f 100; grep -q "spilling.*too large" errors'
gives 'a limit on descriptors' '0 1\n' 'limited -n 4 5 6 7 8 9 10 11 64'

out_of_memory() {
  [[ $(uname) == Linux ]] || unable 'only Linux enforces ulimit -v'
  local status=0
  { seq 90000000 || true; } | (ulimit -v 120000 && exec tabreduce wc --memory 8G --threads 2 "$@") || status=$?
  holds
  return $status
}
refuses 'no memory left, with a file' 1 'out of memory' 'out_of_memory -o out'
refuses 'no memory left, with parts' 1 'out of memory' 'out_of_memory --parts out --reducers 3'
gives 'the default budget heeds a limit on address space' '3000000\n' \
  'seq 3000000 | (ulimit -v 120000 && exec tabreduce wc --threads 2) | grep -c .'

# Root may start any number of threads, so the job runs as a user who has no other process.
without_threads() {
  local become=(setpriv --reuid=54321 --regid=54321 --clear-groups) status=0
  "${become[@]}" true 2>/dev/null || unable 'cannot become another user here'
  cp "$(type -P tabreduce)" .
  chmod 777 .
  chmod o+x "$scratch"
  echo a | "${become[@]}" prlimit --nproc=1 ./tabreduce wc "$@" || status=$?
  holds tabreduce
  return $status
}
refuses 'no threads left, with a file' 1 'cannot start a thread' 'without_threads -o out'
refuses 'no threads left, with parts' 1 'cannot start a thread' 'without_threads --parts out'

### Signals

# The signal comes as soon as the draft appears, while thousands of part files are being made.
at_start_up() {
  local status=0
  mkfifo input
  exec 3<>input
  tabreduce wc "${@:2}" <input &
  until compgen -G '.tabreduce-*' >/dev/null; do kill -0 $!; done
  kill -s "$1" $!
  wait $! || status=$?
  same $status $((128 + $(kill -l "$1")))
  holds input
}
for signal in TERM HUP USR1 XCPU ABRT; do
  passes "SIG$signal as a file is started" 'ulimit -c 0; at_start_up $signal -o out'
  passes "SIG$signal as parts are started" 'ulimit -c 0; at_start_up $signal --parts out --reducers 5000'
done

### Memory

# peak_below MEGABYTES COMMAND...
peak_below() {
  env time -f %M true 2>/dev/null || unable 'GNU time is not installed'
  env time -f %M -o peak "${@:2}"
  [[ $(cat peak) -lt $(($1 * 1024)) ]] || fail "a peak of $(cat peak) KB"
}
gives '--explain of a join that grows' '... and 3999960 more\n' \
  '{ echo k,v; seq -f x,%g 2000; } >in.csv; peak_below 36 tabreduce join --on k in.csv in.csv --memory 16M --explain | grep . | tail -n 1'
gives 'a table of 40 MB' '400001\n' \
  'seq -f %0100g 400000 | peak_below 36 tabreduce wc --memory 16M --to table | grep -c .'
gives 'a table with a cell of 40 MB' '400000\n' \
  'seq -f %0100g 400000 | peak_below 36 tabreduce length --list --memory 16M --to table | tr , "\n" | grep -c 0000'

# A printed pipeline reviews what a real run does.

refuses 'a script whose every record is bad' 1 'skipped 1 bad record; the first.*every record was bad' \
  'echo x >in; tabreduce group --sum 1 --skip-bad in -o out --dry-run | bash || leaving holds in'
gives 'one in which some are good' '1\n' 'printf "1\nx\n" >in; tabreduce group --sum 1 --skip-bad in --dry-run | bash'
for how in '' '--dry-run | bash'; do
  refuses "a join with a side that is all bad $how" 1 'every record was bad' \
    'printf "k,a\n1,2\n" >l.csv; printf "k,b\n1,2,3\n" >r.csv; eval "tabreduce join --left --on k --skip-bad l.csv r.csv $how"'
done

# Paths that are not on this machine, and options that would be ignored.

while IFS='|' read -r message command; do
  refuses "$command" 2 "$message" 'echo a >in; eval "$command" || leaving holds in'
done <<'CASES'
not a path on this machine.*--hadoop|tabreduce wc hdfs://node/in
not a path on this machine.*--hadoop|tabreduce join --on 1 in s3a://bucket/in
not a path on this machine.*hadoop fs -cat|wc-mapper hdfs:///in
not a path on this machine.*--hadoop|tabreduce run "$root/fixtures/python/word_count.py" hdfs:///in
not a path on this machine.*--parts|tabreduce wc in -o hdfs:///out
not a path on this machine.*--parts|tabreduce wc in -o hdfs:///out --dry-run
not a path on this machine.*--hadoop|tabreduce wc in --parts hdfs:///out
not a path on this machine.*hadoop fs -get|tabreduce wc in --stopwords hdfs:///words
not a path on this machine.*curl|tabreduce wc https://example.invalid/in
--column-name needs|tabreduce wc in --column-name a --column-name b
--column-name needs|tabreduce wc in --json --column-name a --column-name b
--column-name needs|wc-reducer in --column-name a --column-name b
--reducers would change nothing|tabreduce wc in --reducers 2 -o out
--reducers would change nothing|wc-reducer in --reducers 2
CASES
gives 'a local folder may have the name of a scheme' 'a\t1\n' 'mkdir hdfs:; echo a >hdfs:/in; tabreduce wc hdfs:/in'
