#!/usr/bin/env bash
# tabreduce JOB --hadoop, on real Hadoop in its local mode.
# shellcheck disable=SC2016,SC2031,SC2317 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/tests/hadoop-lib.bash
source "$root/scripts/tests/hadoop-lib.bash"
use_local_mode

only_these() { same "$(find . -mindepth 1 -maxdepth 1 | sort | tr '\n' ' ')" "$(printf './%s ' "$@")"; }

# The jobs that are left out by default differ from these only in their mappers and reducers.
for job in "${every_job[@]}"; do
  [[ ${ALL_HADOOP_TESTS-} == 1 || $job =~ ^(wc\ --|index\ --|group|join|tfidf) ]] || continue
  passes "$job" 'make_inputs; as_local_line "$job"'
done

parts() {
  make_inputs
  tabreduce wc books --parts local --reducers 3
  tabreduce wc books --parts remote --reducers 3 --hadoop 2>log
  diff -r -x '.*' local remote
  grep -q 'Mapper records read=1628' log
  grep -q "Reducer records written=$(cat local/part-* | wc -l | tr -d ' ')" log
  grep -q '^tabreduce: running job_local' log
  (($(wc -l <log) < 10)) || fail "$(cat log)"
  same "$(ls -A "$TMPDIR")" ''
}
passes 'part files, and a short account with the counters' parts

named_parts() {
  printf 'k,v\n"two\nlines",1\n=1+1,2\n' >in.csv
  tabreduce group --by k --sum v in.csv --to csv --reducers 4 --parts local
  tabreduce group --by k --sum v in.csv --to csv --reducers 4 --parts remote --hadoop 2>log
  diff -r -x '.*' local remote
  grep -q 'apostrophe before 1 cell' log
  as_local group --by k --sum v in.csv --to csv
}
passes 'a named result has its header, even in an empty part' named_parts

no_tab() {
  printf '1\n2\n' >in
  tabreduce group --sum 1 in --hadoop -o out 2>/dev/null
  cat out
  only_these in out
}
gives 'a line with no tab gains none, and no staging is left' '3\n' no_tab

odd_options() {
  printf '%s\n' "say \"it's\" \${HOME} \\ 5% a" "say \"it's\" \${HOME} \\ 5% b" >'in put'
  as_local group --regex "say \"it's\" \\\$\\{HOME} \\\\ 5% (?<x>.)|\${0}" --by x --count 'in put'
  mkdir 'side files'
  echo say >'side files/stop, #1%'
  as_local wc --stopwords 'side files/stop, #1%' 'in put'
}
passes 'options and side files arrive intact' odd_options

pasted() {
  make_inputs
  tabreduce join --on city cities.csv temps >wanted 2>note
  tabreduce join --on city cities.csv temps --hadoop --upload --reducers 2 --dry-run -o got >script
  bash script 2>log
  cmp wanted got
  same "$(grep 'no partner' log)" "$(cat note)"
  [[ -z $(find . -name '.tabreduce*') ]]
}
passes 'the commands of --dry-run work when pasted' pasted

passes 'uploaded files keep their ids' 'make_inputs; hadoop_options=(--upload); as_local index --files books/old books/a.txt'
thorough gives 'stdin can be uploaded' 'a\t2\n' 'echo a a | tabreduce wc --hadoop --upload 2>/dev/null'
thorough passes 'a file joined with itself' 'make_inputs; as_local join --on 2 --right-on 1 scores.tsv scores.tsv --left'

# A wrapper such as a distribution's /usr/bin/hadoop, with the jar in JAR_FOLDER beside it.
finds_jar() {
  mkdir -p usr/bin "usr/$1" links
  printf '#!/bin/sh\n' >usr/bin/hadoop
  chmod +x usr/bin/hadoop
  ln -s ../usr/bin/hadoop links
  touch "usr/$1/hadoop-streaming-3.3.6.jar"
  env -u STREAM PATH="$PWD/links:$PATH" tabreduce wc --hadoop --dry-run in | grep -F "usr/$1/hadoop-streaming-3.3.6.jar"
}
for folder in lib/hadoop-mapreduce lib/hadoop share/hadoop/tools/lib; do
  passes "the jar in $folder" 'finds_jar "$folder"'
done
passes 'a pattern in $STREAM' 'echo a >in; STREAM="${STREAM%/*}/hadoop-streaming-*.jar" tabreduce wc --hadoop --dry-run in | grep -F "$STREAM"'

reducers() {
  dd of=in bs=1 seek=$((5 << 30)) </dev/null 2>/dev/null
  tabreduce wc --top 3 --hadoop --dry-run in --parts out | grep -Eo '(job.reduces|minsize)=[0-9]*'
}
gives 'splits and reducers suit the input, unless they show as parts' 'job.reduces=5\nminsize=268435456\njob.reduces=1\n' reducers

multiline() { awk -v plain="$1" 'BEGIN { print "k,v"; while (n++ < plain) print "c,1"; while (m++ < 9000) print "\"a\nb,2\nc\",1" }' >in.csv; }
passes 'line breaks in quotes keep a file whole' 'multiline 0; as_local group --by k --sum v in.csv'
refuses 'or, if they come late, stop even --skip-bad' 1 'whole-files' \
  'multiline 20000; tabreduce group --by k --sum v in.csv --skip-bad --hadoop -D fs.local.block.size=20000'
thorough passes 'and --whole-files then works' 'multiline 20000; hadoop_options=(--whole-files); as_local group --by k --sum v in.csv'

thorough refuses 'UTF-16' 1 'failed: .*UTF-16' 'echo a b | iconv -f UTF-8 -t UTF-16 >in; tabreduce wc --hadoop in'
thorough refuses '.zst without the native library' 1 'failed: .*native library' 'need zstd; echo a | zstd >in.zst; tabreduce wc --hadoop in.zst'
for property in mapreduce.job.reduces=0 stream.non.zero.exit.is.failure=false mapreduce.map.failures.maxpercent=5; do
  refuses "$property" 2 'would change' 'tabreduce wc --hadoop in -D "$property"'
done
refuses 'a missing input' 1 'failed: .*nowhere' 'tabreduce wc --hadoop nowhere'

# The job's id and counters come from a log that this would silence.
export HADOOP_ROOT_LOGGER=WARN,console

misspelt() {
  echo '{"city": 1}' >in.jsonl
  tabreduce group --by town --count --hadoop in.jsonl --parts out || leaving test ! -e out
}
refuses 'a JSON field that no record has' 1 'no record has a field "town"' misspelt
refuses 'one that only the other side of a join has' 1 'no record has a field "id"' \
  'echo "{\"id\": 1}" >l.jsonl; echo "{\"key\": 1}" >r.jsonl; tabreduce join --on id --hadoop l.jsonl r.jsonl'
long=a_name_that_is_longer_than_a_counter_can_show_in_its_own_name_
refuses 'one that starts as another does' 1 "no record has a field \"${long}2\"" \
  'echo "{\"${long}1\": 1}" >in.jsonl; tabreduce group --by "${long}1,${long}2" --count --hadoop in.jsonl'

# as_script ARGUMENT...: runs the printed script, which must leave nothing if it fails.
as_script() {
  tabreduce "$@" --hadoop --dry-run >script
  bash script || leaving only_these in.jsonl script
}
refuses 'a printed script reviews the fields' 1 'no record has a field "town"' \
  'echo "{\"city\": 1}" >in.jsonl; as_script group --by town --count in.jsonl --parts out'
refuses 'and the skipped records, before its next step' 1 'skipped 1 bad record;.*every record was bad' \
  'echo "{\"n\": \"x\"}" >in.jsonl; as_script group --by n --sum n --top 1 --skip-bad in.jsonl -o out'
thorough refuses 'and removes the folder of a job that fails' 1 'is not a number' \
  'echo "{\"n\": \"x\"}" >in.jsonl; as_script group --sum n in.jsonl --parts out'

lenient_site() {
  cp -R "$HADOOP_CONF_DIR" conf
  sed 's|</configuration>|<property><name>stream.non.zero.exit.is.failure</name><value>false</value></property>&|' \
    "$HADOOP_CONF_DIR/mapred-site.xml" >conf/mapred-site.xml
  export HADOOP_CONF_DIR=$TMPDIR/conf
  mv conf "$TMPDIR"
}

bad_record() {
  local status=0
  lenient_site
  printf 'a\t1\na\tlots\n' >in
  tabreduce group --by 1 --sum 2 in --hadoop --parts out 2>log || status=$?
  same $status 1
  tail -n 1 log | grep -q 'failed: .*in, line 2: .*"lots" is not a number'
  grep -q 'subprocess failed' "$(sed -n 's/.*whole log is in //p' log)"
  only_these in log
}
passes 'a bad record fails the job, even where the site lets tasks fail, and leaves only a log' bad_record

later_step_fails() {
  printf 'a\tx\n' >in
  if tabreduce group --by 1 --collect 2 --top 1 in --hadoop -o out 2>/dev/null; then fail "a list was ranked"; fi
  only_these in
}
thorough passes 'a later step that fails leaves nothing' later_step_fails

existing() {
  echo a >in
  mkdir 'my job_1'
  touch 'my job_1/part-00000'
  tabreduce wc in --hadoop --parts 'my job_1' --dry-run >script
  # A review that cannot even start has no result of its own to take back.
  if sed 's/ wc-reducer$/ another-reducer/' script | bash; then fail "the script overwrote it"; fi
  grep -q ' wc-reducer$' script
  if tabreduce wc in --hadoop --parts 'my job_1' 2>log; then fail "it was overwritten"; fi
  grep -q 'failed: .*already exists' log
  test -f 'my job_1/part-00000'
}
passes 'an existing folder is refused and kept' existing

# with_tasks MAPPER REDUCER: a job of two reducers into ./out, whose tasks run these shell commands.
with_tasks() {
  printf '%s\n' a b c d >in
  printf '#!/bin/sh\n%s\ncat\n' "$1" >map.sh
  printf '#!/bin/sh\ncat\n[ "$mapreduce_task_partition" = 0 ] || { %s; }\n' "$2" >reduce.sh
  chmod +x ./*.sh
  exec tabreduce stream --hadoop -input in -output out -mapper "$PWD/map.sh" -reducer "$PWD/reduce.sh" -numReduceTasks 2
}
has_only_theirs() { [[ $(ls -A out) == part-00000 && $(cat out/part-00000) == theirs ]]; }
refuses "a job that fails leaves another's result in its folder alone" 1 'out is kept' \
  '(with_tasks "echo theirs >$PWD/out/part-00000" "exit 1") || leaving has_only_theirs'

ended_halfway() {
  with_tasks : "touch $PWD/halfway; sleep 100" &
  until [[ -f halfway ]]; do sleep 0.1; done
  kill -TERM $!
  wait $! || same $? 143
  only_these halfway in map.sh reduce.sh
}
passes 'one that is ended between two reducers leaves no folder' ended_halfway
