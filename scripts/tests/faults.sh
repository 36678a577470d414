#!/usr/bin/env bash
# Limits, memory bounds and faults of the machine, against the real binaries.
# shellcheck disable=SC2016,SC2031,SC2317,SC2329 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"

# Ample for each test here, and far too little for quadratic work.
time_limit=120

# lines COUNT FORMAT: a line for each number below COUNT. BSD's seq would write 1e+06.
lines() { awk -v count="$1" -v format="$2" 'BEGIN { while (n < count) printf format "\n", n++ }'; }

# run_of COUNT CHARACTER
run_of() { head -c "$1" /dev/zero | tr '\0' "$2"; }

# endless PREFIX: a record that never ends, so that only an early refusal can pass.
endless() { printf '%b' "$1" && { tr '\0' x </dev/zero || true; } 2>/dev/null; }

# Prints the number of lines and the sum of their last fields.
tally() { awk '{ sum += $NF } END { printf "%d %.0f\n", NR, sum }'; }

holds() { same "$(cd "$1" && find . -mindepth 1 -maxdepth 1 | cut -c 3- | sort | xargs)" "${*:2}"; }

### Memory

gnu_time=''
for program in time gtime; do
  if env "$program" -f %M true >/dev/null 2>&1; then gnu_time=$program; fi
done

# within MEGABYTES COMMAND...: gives the command that budget, and checks its peak memory.
within() {
  local peak bound=$(($1 * 1280 + 16384)) report
  report=$(mktemp "$PWD/peak.XXXXXX")
  "$gnu_time" -f %M -o "$report" "${@:2}" --memory "$1M"
  peak=$(cat "$report")
  [[ $peak -le $bound ]] || fail "${*:2}: a peak of $peak KB, over the bound of $bound KB"
}

bounded() {
  if [[ -n $gnu_time ]]; then gives "memory: $1" "$2" "$3"; else skip "memory: $1" 'GNU time is not installed'; fi
}

bounded 'many keys' '5000000 5000000\n' \
  'lines 5000000 key%d | within 32 tabreduce wc | tally'
bounded 'many long keys on eight threads' '1000000 1000000\n' \
  'lines 1000000 %0100d >in; within 32 tabreduce wc in --threads 8 | tally'
bounded 'kept rows on sixteen threads' '2000000 2000000\n' \
  'lines 2000000 "row%030d\t1" >in; within 64 tabreduce group --by 1 --rows --sum 2 in --threads 16 | tally'
bounded 'keys of a megabyte each' '100 100\n' \
  'for n in $(seq 100); do head -c 1000000 /dev/zero | tr "\0" x; echo "$n"; done | within 8 tabreduce wc --threads 1 | tally'
bounded 'many keys in a pipeline' '3000000 3000000\n' \
  'lines 3000000 key%d | within 16 wc-mapper --combine | within 16 wc-reducer | tally'
bounded 'a ranking of every key' '3000000 3000000\n' \
  'lines 3000000 key%d | within 32 tabreduce wc --top all | tally'
bounded 'one word in five million documents' '5000000\n' \
  'lines 5000000 "[\"%d\", \"word\"]" | within 32 tabreduce index | tr , "\n" | grep -c .'
bounded 'tf-idf of one word in two million documents' '2000000 0\n' \
  'lines 2000000 "[\"%d\", \"word\"]" | within 32 tabreduce tfidf | tally'
bounded 'the median of one huge group' 'k\t2499999.5\t5000000\n' \
  'lines 5000000 "k\t%d" | within 32 tabreduce group --by 1 --median 2 --distinct 2'

hot_key() {
  lines 3000000 'k\trow%020d' >many.tsv
  printf 'k\ta\nk\tb\n' >two.tsv
  within 32 tabreduce join --on 1 "$@" | grep -c .
}
bounded 'a join key with millions of left rows' '6000000\n' 'hot_key many.tsv two.tsv'
bounded 'a join key with millions of right rows' '6000000\n' 'hot_key two.tsv many.tsv'

one_line() {
  awk 'BEGIN { while (n++ < 20000000) printf "word " }' >in
  within 16 "$@" in
}
bounded 'wc on a line of 100 MB' 'word\t20000000\n' 'one_line tabreduce wc'
bounded 'wc-mapper on a line of 100 MB' 'word\t20000000\n' 'ulimit -d 65536; one_line wc-mapper --combine'
bounded 'n-grams on a line of 100 MB' 'word word word\t19999998\n' 'one_line tabreduce wc --ngram 3'
bounded 'Unicode words on a line of 100 MB' 'word\t20000000\n' 'one_line tabreduce wc --words unicode'
bounded 'stats on a line of 100 MB' 'chars\t100000000\nlines\t1\nwords\t20000000\n' 'one_line tabreduce stats'
bounded 'avg on a line of 100 MB' 'avg\t20000000\n' 'one_line tabreduce avg'
bounded 'length on a line of 100 MB' '4\t20000000\n' 'one_line tabreduce length'
bounded 'index on a line of 100 MB' 'word\t["in"]\n' 'one_line tabreduce index --files'

### Limits

# A refusal must come at once: within 512 MB and 20 seconds of processor time.
capped() (
  ulimit -d 524288 -t 20
  exec "$@" --threads 2
)

refuses 'an endless word' 1 '64 MiB' 'endless "a " | capped tabreduce wc'
refuses 'an endless word in a mapper' 1 '64 MiB' 'endless "" | capped wc-mapper'
# Escapes can make a mapper's line longer than its record, so a reducer allows more.
refuses 'an endless line in a reducer' 1 'limit of [0-9]+ MiB' 'endless "a\t1\n" | capped wc-reducer'
refuses 'an endless row' 1 'line 2.*64 MiB' 'endless "a\t1\nb\t" | capped tabreduce group --by 1 --count'
refuses 'an endless document' 1 '64 MiB' 'endless "[\"1\", \"" | capped tabreduce index'
refuses 'an endless quoted field' 1 'quote|64 MiB' \
  '{ printf "k,v\n\"a"; yes || true; } | capped tabreduce group --format csv --by k --count'
refuses 'a word just over 64 MiB' 1 '64 MiB' 'run_of 67108865 x >in; capped tabreduce length in'
gives 'a word of 64 MiB' '67108864\t1\n' 'run_of 67108864 x >in; tabreduce length in'

# nested DEPTH: a record that is so deep, itself included.
nested() { echo "{\"k\": \"a\", \"x\": $(run_of $(($1 - 1)) '[')$(run_of $(($1 - 1)) ']')}"; }
gives 'JSON 128 deep' 'a\t1\n' 'nested 128 | capped tabreduce group --format jsonl --by k --count'
for depth in 129 1000000; do
  refuses "JSON $depth deep" 1 'line 1.*128' 'nested $depth | capped tabreduce group --format jsonl --by k --count'
done

for number in 1e999999999 1e-999999999 1e99999999999999999999; do
  for job in 'group --sum 4' 'group --median 4' top matrix; do
    refuses "$number in $job" 1 'line 1.*range' 'printf "a\t0\t0\t$number\n" | capped tabreduce $job'
  done
done
refuses 'a number of ten million digits' 1 'line 1.*range' 'run_of 10000000 7 | capped tabreduce group --sum 1'

### Disks and files

# on_small_disk CODE: runs the code with ./disk, a file system of 1 MB that only it can see.
on_small_disk() {
  local mount='mount -t tmpfs -o size=1m tmpfs disk'
  mkdir disk
  unshare -rm sh -c "$mount" 2>/dev/null || unable 'cannot mount a file system in a namespace'
  lines 500000 key%d >in
  unshare -rm sh -c "$mount && { $1; }"
}

full_disk() {
  on_small_disk "echo old >disk/out; $1; echo \$?; ls -A disk; cat disk/out" 2>errors
  grep -q 'No space' errors || fail "$(cat errors)"
}
gives 'a full disk under the spill folder' '1\nout\nold\n' \
  'full_disk "TMPDIR=disk tabreduce wc in --memory 1M"; grep -q disk errors'
gives 'a full disk between two steps' '1\nout\nold\n' \
  'full_disk "TMPDIR=disk tabreduce wc in --memory 1M --top 1"'
gives 'a full disk under the result' '1\nout\nold\n' 'full_disk "tabreduce wc in -o disk/out"'
gives 'a full disk under the parts' '1\nout\nold\n' 'full_disk "tabreduce wc in --parts disk/parts --reducers 3"'
refuses 'a full disk under stdout' 1 'No space' 'on_small_disk "tabreduce wc in >disk/out"'
refuses 'a missing spill folder' 1 'nowhere' 'lines 500000 key%d >in; TMPDIR=nowhere tabreduce wc in --memory 1M'

# Root reads everything, unless it gives up that right.
obeying_permissions() {
  local drop=(setpriv '--bounding-set=-dac_override,-dac_read_search' --inh-caps=-all)
  [[ $(id -u) == 0 ]] || drop=(env)
  "${drop[@]}" true 2>/dev/null || unable 'root cannot drop its rights here'
  "${drop[@]}" "$@"
}

locked() {
  local status=0
  mkdir -p in/folder
  echo a | tee in/open in/file >in/folder/file
  chmod 0 "$1"
  obeying_permissions tabreduce wc in -o out || status=$?
  chmod 700 "$1"
  [[ ! -e out ]] || return 0
  return $status
}
refuses 'an unreadable file' 1 'in/file.*denied' 'locked in/file'
refuses 'an unreadable folder' 1 'in/folder.*denied' 'locked in/folder'
refuses 'a folder as stdin' 1 'stdin' 'wc-mapper <.'

cut_archive() {
  local size length
  need "$1"
  lines 200000 %d | "$1" >whole
  size=$(wc -c <whole)
  for length in 3 $((size / 2)) $((size - 1)); do
    head -c "$length" whole >"in.$2"
    tabreduce wc "in.$2" -o out 2>errors || echo $?
    grep -q "in.$2" errors
  done
  holds . errors "in.$2" whole
}
gives 'a truncated gzip file' '1\n1\n1\n' 'cut_archive gzip gz'
gives 'a truncated bzip2 file' '1\n1\n1\n' 'cut_archive bzip2 bz2'
gives 'a truncated zstd file' '1\n1\n1\n' 'cut_archive zstd zst'

refuses 'a link to a folder above' 1 'in/deep/up.*loop|loop.*in/deep/up' \
  'mkdir -p in/deep; echo a >in/file; ln -s .. in/deep/up; tabreduce wc in'
refuses 'a link to itself' 1 'in/self' 'mkdir in; ln -s self in/self; tabreduce wc in'

# Hard links are much quicker to make and remove than files.
many_files() {
  local folder
  mkdir seed in
  lines 1000 'word %d' | split -l 1 -a 3 - seed/
  for folder in in/{1..100}; do
    mkdir "$folder"
    ln seed/* "$folder"
  done
  ulimit -n 256
  tabreduce wc in | tally
  tabreduce index --files in | tail -n 1 | tr , '\n' | grep -c .
}
gives '100,000 files with 256 descriptors' '1001 200000\n100000\n' many_files

# Three million keys take some 100 MB, which is over a thousand times the budget.
many_spills() {
  lines 3000000 key%d >in
  ulimit -n 256
  tabreduce wc in --memory 64K "$@" | tally
}
gives 'thousands of spills with 256 descriptors' '3000000 3000000\n' many_spills
gives 'thousands of spills on 64 threads' '3000000 3000000\n' 'many_spills --threads 64'
gives '1,000 parts with 256 descriptors' '5000 5000\n' \
  'ulimit -n 256; lines 5000 %d | tabreduce wc --parts out --reducers 1000; cat out/part-* | tally'

own_files() {
  mkdir in
  lines 500000 key%d >in/keys
  TMPDIR=in tabreduce wc in --memory 1M "$@"
}
gives 'spills and a result inside the input folder' '500000 500000\n' \
  'own_files --top all -o in/result; holds in keys result; tally <in/result'
gives 'parts inside the input folder' '500000 500000\n' \
  'own_files --parts in/parts --reducers 2; holds in keys parts; cat in/parts/part-* | tally'
gives 'stdout inside the input folder' '500000 500000\n' \
  'mkdir in; lines 500000 key%d >in/keys; wc-mapper in >in/pairs; tally <in/pairs'

### Signals

# interrupt SIGNAL COMMAND...: the command's input stays open, so it cannot have finished. It
# has taken in far more than a pipe holds, so it has spilled, or written part of its result.
interrupt() {
  local status=0 number
  mkfifo input
  mkdir results
  echo old >results/out
  # Without job control, a command in the background ignores SIGINT.
  set -m
  "${@:2}" --memory 1M <input &
  set +m
  exec 3>input
  lines 1000000 'key%07d\t1' >&3
  kill -s "$1" $!
  wait $! || status=$?
  number=$(kill -l "$1")
  same $status $((128 + number))
  same "$(cat results/out)" old
  holds "$TMPDIR"
  # Nothing can tidy up after SIGKILL, but what is left must be hidden from readers.
  [[ $1 != KILL ]] || rm -rf results/.[!.]*
  holds results out
}

for signal in INT TERM KILL; do
  passes "SIG$signal while spilling" 'interrupt $signal tabreduce wc -o results/out'
  passes "SIG$signal in a job of two steps" 'interrupt $signal tabreduce wc --top 3 --parts results/parts'
  passes "SIG$signal while writing a file" 'interrupt $signal wc-reducer --grouped -o results/out'
  passes "SIG$signal while writing parts" 'interrupt $signal wc-reducer --grouped --parts results/parts --reducers 2'
done

### Hostile keys

# "Aa" and "BB" hash alike in Java, and so do all words made of twenty of them.
colliding() {
  awk 'BEGIN {
    for (n = 0; n < 2 ^ 20; n++) {
      word = ""
      for (bit = 1; bit < 2 ^ 20; bit *= 2) word = word (int(n / bit) % 2 ? "Aa" : "BB")
      print word
    }
  }'
}
gives "keys that collide in Hadoop's hash" '1048576 1048576\n' \
  'colliding | tabreduce wc --parts out --reducers 3; cat out/part-* | tally'
gives 'keys that differ only in the middle' '1000000 1000000\n' \
  'lines 1000000 "$(run_of 60 x)%07d$(run_of 60 x)" | tabreduce wc | tally'
gives "keys in the table's own order" '4000000 4000000\n' \
  'lines 4000000 %d | wc-mapper --combine --memory 1G | wc-reducer --combiner --memory 1G | wc-reducer --memory 1G | tally'

### The progress bar

# on_terminal [REDIRECTION]: prints what a slow job shows on a terminal.
on_terminal() {
  local job='{ seq 300000; sleep 2; seq 300000; sleep 1; } | tabreduce wc -o out'
  need python3
  TERM=xterm python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' sh -c "stty rows 24 cols 80; $job $*"
}

gives 'a terminal shows progress' '300000 600000\n' \
  'on_terminal >screen; grep -aq "iB" screen; tally <out'
gives 'a file shows no progress' '300000 600000\n' \
  'on_terminal "2>errors"; cat errors; tally <out'
