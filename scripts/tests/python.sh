#!/usr/bin/env bash
# tabreduce run on this machine. fixtures/python has the examples, and hadoop-python.sh uses Hadoop.
# shellcheck disable=SC2016,SC2031,SC2034,SC2317 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/tests/python-lib.bash
source "$root/scripts/tests/python-lib.bash"

# plain LINE...: writes job.py.
plain() { printf '%s\n' "$@" >job.py; }
count=('def reducer(key, values): yield key, len(values)')
listed=('def reducer(key, values): yield key, values')

setup() {
  need python3
  cp "$root/fixtures/python/word_count.py" job.py
  echo 'b a b' >in
}

run() { tabreduce run job.py "$@"; }
nothing_left() { same "$(find . "$TMPDIR" -name __pycache__ -o -name '*tabreduce-*')" ''; }
runs() { gives "$1" "$2" "setup; $3; nothing_left"; }
stops() { refuses "$1" "$2" "$3" "setup; status=0; { $4; } || status=\$?; (nothing_left) || exit 9; exit \$status"; }

# Plain functions

key_order() {
  plain 'KEYS = [None, False, True, -1e300, -10, -1.5, -1, -1e-7, 0, 1e-7, 1, 1.0, 1.5, 2, 10, 1e16, 10**16 + 1, 10**30,' \
    '  "", "\0", "\t", "A", "a", "a\n", "a b", "é", "\U0001F600", (), (9,), (9, "a"), (10,), ("a", 2), ("a\0",), (("a",),), {"a": 1}]' \
    'def mapper(_, line): return [(key, rank) for rank, key in enumerate(KEYS)][::-1]' \
    'def reducer(key, ranks):' '    assert repr(key) == repr(KEYS[ranks[0]]) and len(ranks) == 1' '    yield None, ranks[0]'
  for reducers in 1 5; do run in --reducers $reducers "$@" | diff - <(seq 0 34); done
}
runs 'keys of every type come in order' '' key_order
runs 'fields' 'a\\tb\t1\t\t2.5\ttrue\t["é", [1]]\t{"k": null}\n' \
  'plain "def mapper(_, line): yield [\"a\tb\", 1], (None, 2.5, True, [\"é\", (1,)], {\"k\": None})" "def reducer(key, values): yield key, values[0]"; run in'
runs '--json' '"a"\t1\n"b"\t2\n' 'run --json in'
runs 'a tuple and a list are one key, but 0.0 and -0.0 are two' '-0.0\t1\n0.0\t1\n1\t2\n1.0\t1\n' \
  'plain "def mapper(_, line): return [(key, 0) for key in (0.0, -0.0, (1,), [1], (1.0,))]" "${count[@]}"; run in'
runs 'keys and values are copied as they are yielded' '1\t[{"n": [1]}]\n1\t2\t[{"n": [1, 2]}]\n' \
  'plain "def mapper(_, line):" "    seen = []" "    for n in 1, 2:" "        seen.append(n)" "        yield seen, {\"n\": seen}" "${listed[@]}"; run in'
runs 'small numbers and booleans stay apart' 'a\t[1, 255]\nb\t[true, 0]\n' \
  'plain "def mapper(_, line): return zip(\"aabb\", (1, 255, True, 0))" "${listed[@]}"; run in'
runs 'stdin is called -' '-\t1\nin\t1\n' 'plain "def mapper(file, line): yield file, 1" "${count[@]}"; echo x | run - in'
runs 'a combiner is for the usual pair of functions' 'a\t1\nb\t1\na\t1\nb\t2\na\t1\nb\t1\n' \
  'printf "%s\n" "combiner = reducer" "def size(key, values): yield key, len(values)" "reducer = size" >>job.py
   run in; tabreduce run --reducer size job.py in; run in --reducer size --combiner combiner'
runs 'what a job prints goes to stderr' 'b a b\t1\n' \
  'plain "import os" "def mapper(_, line):" "    print(\"one\"); os.system(\"echo two\")" "    yield line, 1" "${count[@]}"
   run in 2>log; same "$(cat log)" "$(printf "one\ntwo")"; run -q in 2>log >/dev/null; test ! -s log'
runs 'the order of a set is the same in every run' '' \
  'plain "def mapper(_, line): yield 0, list(set(\"abcdefghijklmnop\"))" "${listed[@]}"; run in >first; run in | cmp - first'
runs 'no input' '' 'run </dev/null; mkdir none; run none'

same_on_any_cores() {
  plain 'def mapper(file, line): yield int(line) % 1000, int(line)' \
    'def reducer(key, values): yield key, (values == sorted(values), len(values))'
  mkdir many
  seq 600000 >many/a
  seq 600001 601000 | split -l 10 - many/b
  seq 0 999 | awk '{ print $1 "\ttrue\t601" }' >wanted
  for options in '--threads 1' '--threads 3' '--threads 2 --memory 4M --reducers 5'; do
    # shellcheck disable=SC2086
    run many $options | cmp - wanted
  done
  cat many/* | run --threads 3 | cmp - wanted
}
runs 'values come in input order, on any number of cores' '' same_on_any_cores
runs 'more values of one key than a line can hold' 'k\t80\tTrue\n' \
  'plain "def mapper(_, line): return ((\"k\", \"%02d\" % n * 500000) for n in range(80))" \
     "def reducer(key, values): yield key, (len(values), str(values == sorted(values)))"; run in'

encodings() {
  need iconv
  awk 'BEGIN { while (n++ < 200000) print "café été " n % 3 }' >utf8
  run utf8 >wanted
  iconv -f UTF-8 -t ISO-8859-1 utf8 >latin1
  iconv -f UTF-8 -t UTF-16 utf8 >utf16
  { printf '\357\273\277' && sed 's/$/\r/' utf8; } >windows
  run --threads 2 --encoding latin1 latin1 | cmp - wanted
  for file in utf16 windows; do run --threads 2 $file | cmp - wanted; done
}
runs 'encodings, a BOM and CRLF in files that are divided' '' encodings
stops 'text that is not UTF-8' 1 'in, line 2: .*--encoding latin1' 'printf "caf\351\n" >>in; run in'
stops 'gzip under another name' 1 'gzip data' 'gzip <in >packed; run packed'
stops 'a truncated archive' 1 'cut.gz' 'seq 90000 | gzip >all.gz; head -c 9000 all.gz >cut.gz; run cut.gz -o out || leaving test ! -e out'

runs '-o and --parts' 'a\t1\nb\t2\n_SUCCESS\npart-00000\npart-00001\na\t1\nb\t2\n' \
  'run in -o out.gz; gzip -dc out.gz; run in --parts parts --reducers 2; ls parts; test -s parts/part-00000; test -s parts/part-00001; sort parts/part-*'
stops 'the result may not replace the job' 1 'job.py' 'run in -o job.py'
runs '--skip-bad' '1\t2\n' \
  'plain "def mapper(_, line):" "    yield 1, 1" "    int(line)" "${count[@]}"; printf "1\nx\n2\n" | run --skip-bad 2>log; grep -q "skipped 1 bad line" log'
stops '--skip-bad with no good line' 1 'every line' 'plain "def mapper(_, line): yield int(line), 1" "${count[@]}"; run --skip-bad in'
stops 'the same in a printed pipeline' 1 'skipped 1 bad line; the first: in, line 1.*ValueError.*every line' \
  'plain "def mapper(_, line): yield int(line), 1" "${count[@]}"; run --skip-bad in --dry-run | bash'
runs 'a compressed file that grows while it waits is still unpacked' '1\t300001\n' '
  plain "import gzip" "def mapper(_, line):" "    if line == \"1\": open(\"b.gz\", \"ab\").write(gzip.compress(b\"\"))" \
    "    yield int(line.isdigit()), 1" "${count[@]}"
  seq 300000 >a; echo 2 | gzip >b.gz; run --threads 1 --encoding latin1 a b.gz'
stops '--reducers for a job that has none' 2 'would change nothing' 'class "def mapper(self, _, line): yield 1, 1"; run --reducers 2 in'

# Failures

fails_once() {
  plain 'def parse(line): return int(line)' 'def mapper(_, line): yield parse(line), 1' "${count[@]}"
  { seq 500000 && echo oops; } >in
  run in --threads 3 2>log || true
  same "$(grep -c -e Traceback log)" 1
  same "$(grep -c File log)" 2
  sed -n '1p;$p' log
}
runs "an exception shows the user's frames once, and the line of input" \
  "tabreduce: the mapper failed on in, line 500001: 'oops'\n  ValueError: invalid literal for int() with base 10: 'oops'\n" fails_once
stops 'an exception shows the key' 1 "reducer failed on the key 'b'.*job.py.*ZeroDivisionError" \
  'echo "def reducer(key, values): yield key, 1 / (len(values) - 2)" >>job.py; run in'
stops 'an exception in the combiner' 1 "combiner failed on the key 'b'" 'echo "def combiner(key, values): yield key, values[5]" >>job.py; run in'
stops 'a syntax error' 1 'loading job.py failed.*line 1.*SyntaxError' 'plain "def mapper(:"; run in'
stops 'a mapper that exits' 1 'SystemExit' 'plain "def mapper(_, line): raise SystemExit(0)" "${count[@]}"; run in'
stops 'a stray StopIteration' 1 'StopIteration' 'plain "def mapper(_, line): return [next(iter([]))]" "${count[@]}"; run in'
stops 'a crash' 1 'job.py.*signal 9' 'plain "import os" "def mapper(_, line): os.kill(os.getpid(), 9)" "${count[@]}"; run in'
stops 'something that is no pair' 1 'line 1.*yield key, value' 'plain "def mapper(_, line): yield line" "${count[@]}"; run in'
stops 'a value that JSON cannot hold' 1 'line 1.*set is not JSON' 'plain "def mapper(_, line): yield 1, {2}" "${count[@]}"; run in'
stops 'a missing function' 2 'no function absent' 'run --mapper absent in'
stops 'a missing job' 2 'absent.py' 'tabreduce run absent.py in'
stops 'a missing Python' 1 'absent.*--python' 'run --python absent in'
stops 'a property that would change the result' 2 'stream.non.zero' 'run -D stream.non.zero.exit.is.failure=false in'

# mrjob classes

for feature in $(features); do
  runs "as real mrjob: ${feature//_/ }" '' 'like_mrjob "$feature"; run "${arguments[@]}" -q --dry-run >job.sh; bash job.sh 2>log | cmp - ours'
done

runs 'real mrjob on the path is not used' '"a"\t1\n"b"\t2\n' \
  'mkdir -p site/mrjob; echo "raise Exception" >site/mrjob/__init__.py; class "${words[@]}" "${add[@]}"; PYTHONPATH=site run in'
runs 'the class that the main block runs' '"a"\t1\n"b"\t2\n' \
  'class "${words[@]}" "${add[@]}"; sed -i.old "s/^if __name__/class Other(Job): reducer = None\\
&/" job.py; run in'
runs 'counters and status' 'tabreduce: map task 0 (in from byte 0): half\ntabreduce: counters:\n  G\n    a;b=6\n' \
  'class "def mapper(self, _, line):" "    for _ in range(3): self.increment_counter(\"G\", \"a,b\", 2)" "    self.set_status(\"half\")"
   run in 2>&1; run -q in 2>&1'
runs 'a final hook has one reducer unless told otherwise' '1\n3\n' \
  'class "${words[@]}" "def reducer(self, key, values): pass" "def reducer_final(self): yield 0, 0"; seq 200000 >in
   run --threads 3 in | grep -c .; run --reducers 3 in | grep -c .'
runs 'a final hook runs when there are no pairs' '"lines"\t0\n' \
  'class "def mapper(self, _, line): pass" "def reducer_final(self): yield \"lines\", 0"; run in'
runs "the job's option outranks ours" '"x"\t"y"\n' \
  'class "def configure_args(self): self.add_passthru_arg(\"--memory\"); self.add_passthru_arg(\"--check\")" \
     "def mapper(self, _, line): yield self.options.memory, self.options.check"; run --memory x --threads 2 --check=y in'
runs "--help lists the job's options" '--damping\n' 'tabreduce run "$root/fixtures/python/pagerank.py" --help | grep -o -e --damping'
runs "the job's own comparator" '"k"\t[10, 9, -2]\n' 'own_comparator; run in'
runs 'a result of several lines is merged in order' 'a\n1\nb\n2\n' \
  'class "OUTPUT_PROTOCOL = RawValueProtocol" "${words[@]}" "def reducer(self, key, values): yield None, \"%s\n%d\" % (key, sum(values))"
   run --reducers 2 in'
runs 'a pre-filter that finds nothing' '' 'class "${words[@]}" "def mapper_pre_filter(self): return \"grep z\""; run in'
stops 'a command that fails' 1 'command .false. failed' 'class "def reducer_cmd(self): return \"false\""; run in'
stops 'a line that the protocol cannot read' 1 "in, line 1: 'b a b'.*JSONDecodeError" 'class "INPUT_PROTOCOL = JSONValueProtocol" "${words[@]}"; run in'
stops 'a part of mrjob that we lack' 1 'mrjob.emr.*not supported' 'class "import mrjob.emr"; run in'

while IFS='|' read -r name line options; do
  stops "refused: $name" 2 "$name" "class \"\${words[@]}\" '$line'; run in $options"
done <<'END'
SparkStep|def steps(self): return [SparkStep(spark=print)]
JarStep|def steps(self): return [JarStep("a.jar")]
Spark steps|def spark(self, source, target): pass
mapper_raw|def mapper_raw(self, path, uri): pass
HADOOP_INPUT_FORMAT|HADOOP_INPUT_FORMAT = "org.example.Format"
ARCHIVES|ARCHIVES = ["a.zip"]
map_pairs|def map_pairs(self, pairs, step_num=0): pass
-r emr|pass|-r emr
--region|pass|--region us
--mapper|pass|--mapper other
END

# --check and --explain

runs '--check passes a sound job with a module and a file' 'how often the combiner runs\n' \
  'mkdir -p src/tools; echo "factor = 2" >src/tools/numbers.py; echo 3 >three
   plain "from tools.numbers import factor" "def mapper(_, line): yield line, factor * int(open(\"three\").read())" \
     "def reducer(key, values): yield key, sum(values)" "combiner = reducer"
   mv job.py src; tabreduce run src/job.py --check --files three in | grep -o "how often.*"'
runs '--check passes a top ten in a final hook' '' \
  'make_text; class "${words[@]}" "${top_ten[@]}"; run --check text/a.txt >verdict; grep -q "was the same" verdict'
stops '--check: a file that is not shipped' 1 'not shipped.*FileNotFoundError.*--files' \
  'echo "open(\"in\")" >>job.py; run --check in'
stops '--check: a header' 1 'how the input is split' \
  'class "def mapper_init(self): self.seen = 0" "def mapper(self, _, line):" "    self.seen += 1" "    if self.seen > 1: yield line, 1"
   seq 9 | run --check'
stops '--check: the first value' 1 "order of a key's values" \
  'plain "def mapper(_, line): yield 0, line" "def reducer(key, values): yield key, values[0]"; seq 3 | run --check'
stops '--check: state across keys' 1 'number of reducers.*--reducers 1' \
  'printf "%s\n" "seen = []" "def reducer(key, values):" "    seen.append(key)" "    yield key, len(seen)" >>job.py; run --check in'
stops '--check: a combiner that counts' 1 'how often the combiner runs' 'printf "%s\n" "${count[@]}" "combiner = reducer" >>job.py; run --check in'

explained="== map (the mapper yields pairs, in input order): 3 lines\n'b'\t1\n'a'\t1\n'b'\t1\n
== shuffle (the pairs are sorted, so each key's values meet): 2 lines\n'a'\t[1]\n'b'\t[1, 1]\n\n"
runs '--explain' "$explained== reduce (the reducer finishes each key): 2 lines\na\t1\nb\t2\n\n" 'run --explain in'
runs '--explain before a failure' "${explained//):/), until the job failed:}" 'echo "def reducer(key, values): 1 / 0" >>job.py; run --explain in 2>log | head -n 9 || grep -q ZeroDivision log'
runs '--dry-run with -o and --parts' 'a\t1\nb\t2\na\t1\nb\t2\n' \
  'run --dry-run in -o out | bash; run --dry-run in --parts parts | bash; cat out parts/part-00000'

# Memory

# Each driver notes its own peak when it exits.
within_bound() {
  [[ -f /proc/self/status ]] || unable 'this system has no /proc'
  printf '%s\n' 'import atexit' "atexit.register(lambda: open('$PWD/peaks', 'a').write(open('/proc/self/status').read()))" | cat - job.py >peak.py
  tabreduce run peak.py in --memory 64M --threads 1 | tail -n 1
  awk '/^VmHWM/ { seen++; if ($2 > 50000) { print $2 " KB"; exit 1 } } END { exit seen < 3 }' peaks >&2
}
runs 'memory: many keys from one line' '499999\t1\n' 'plain "def mapper(_, line): return ((n, 0.5) for n in range(500000))" "${count[@]}"; within_bound'
runs 'memory: one key with many large values' '0\t20000\n' \
  'class "def mapper(self, _, line): return ((0, [str(n) * 1000]) for n in range(20000))" \
     "def reducer(self, key, values): yield key, sum(1 for _ in values)"; within_bound'

# The oldest and the newest Python

other_python() {
  local python
  python=$(PYENV_VERSION=$1 "python$1" -c 'import sys; print(sys.executable)' 2>/dev/null) || unable "Python $1 is not installed"
  key_order --python "$python"
  for feature in hooks commands arguments_and_files pagerank; do
    make_text
    "feature_$feature"
    run -q "${arguments[@]}" >wanted
    run -q "${arguments[@]}" --python "$python" | cmp - wanted
    rm -r text
  done
}
for version in 3.8 3.13; do runs "Python $version" '' 'other_python "$version"'; done
