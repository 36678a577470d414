#!/usr/bin/env bash
# Static binaries on real HDFS and YARN. ALL_CLUSTER_TESTS=1 runs more than the first test.
# shellcheck disable=SC2016,SC2317 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/tests/hadoop-lib.bash
source "$root/scripts/tests/hadoop-lib.bash"

if [[ $("$root/scripts/hadoop.sh" env) == "$("$root/scripts/hadoop.sh" env --local)" ]]; then
  cleanup() { "$root/scripts/hadoop.sh" stop; }
  "$root/scripts/hadoop.sh" start || exit
fi
eval "$("$root/scripts/hadoop.sh" env)"

# Each test has a folder of its own on HDFS, as its user's home.
at_home() {
  HADOOP_USER_NAME=$(id -un)
  home=/tmp/tabreduce-test-$$-$RANDOM
  hadoop_options+=(-D "dfs.user.home.dir.prefix=$home")
  home+=/$HADOOP_USER_NAME
  trap 'hadoop fs -rm -r -skipTrash "${home%/*}" >/dev/null' EXIT
  hadoop fs -mkdir -p "$home"
  hadoop fs -put ./* "$home"
}

on_cluster() { tabreduce "$@" --hadoop "${hadoop_options[@]}"; }

one_job() {
  make_inputs
  at_home
  as_local_line "$1"
  grep -q 'Submitted application' hadoop.log
  grep -q 'Mapper records read=[1-9]' hadoop.log
  same "$(hadoop fs -ls "$home" | sed -n '/[.]tabreduce-/p')" ''
}

passes 'group, with headers in several splits' 'one_job "${every_job[8]}"'
[[ ${ALL_CLUSTER_TESTS-} == 1 ]] || exit 0

[[ $(uname) != Linux ]] || hadoop_options=(--bin-dir "$("$root/scripts/build.sh" static)") || exit

for job in "${every_job[@]}"; do
  passes "$job" 'one_job "$job"'
done

python_steps() {
  make_inputs
  at_home
  # The last step has no reducer, so the order of its lines follows the splits.
  local job=(run "$root/fixtures/python/pagerank.py" --iterations 2 books/a.txt)
  on_cluster "${job[@]}" --reducers 2 2>log | sort | cmp - <(tabreduce "${job[@]}" | sort) >&2
  same "$(grep -c 'running job_[0-9]' log)" 3
}
passes 'a Python job of three steps' python_steps

no_host() {
  make_inputs
  at_home
  on_cluster index --files "hdfs://$home/books" | cmp - <(tabreduce index --files books)
  on_cluster join --on city "hdfs://$home/cities.csv" 'temps/*' | cmp - <(tabreduce join --on city cities.csv temps)
}
passes 'hdfs:/// paths' no_host

names() {
  mkdir in
  echo a | tee in/ä.txt >in/ö.txt
  LC_ALL=C.UTF-8 at_home
  on_cluster index --files in | cmp - <(tabreduce index --files in)
  on_cluster index --files in -D mapreduce.map.java.opts=-Dfile.encoding=ANSI_X3.4-1968 -D mapreduce.map.maxattempts=2 || exit 7
}
refuses 'names that are not ASCII are right, or refused' 7 'failed: .*file.encoding=UTF-8' names

packed() {
  mkdir in
  for number in {1..6}; do printf 'k,v\na,%d\n' "$number" >"in/$number.csv"; done
  at_home
  as_local group --by k --sum v in
  same "$(splits)" 1
  printf 'k,v\na,1\na,lots\n' | hadoop fs -put - "$home/in/0.csv"
  on_cluster group --by k --sum v in -D mapreduce.map.maxattempts=2 || exit 7
}
refuses 'small files are packed, and a bad one is named' 7 'failed: hdfs:[^ ]*/in/0.csv, line 3' packed

bad_record() {
  printf 'a\t1\na\tlots\n' >in
  at_home
  on_cluster group --by 1 --sum 2 in -D mapreduce.map.maxattempts=2 -D mapreduce.job.maps=1
}
refuses 'a bad record shows our message' 1 'failed: hdfs:.*in, line 2: .*"lots" is not a number' bad_record

foreign_build() {
  mkdir bin
  # The start of an ELF file for a machine that does not exist.
  printf '\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\2\0\377\377' >bin/tabreduce
  echo a >in
  hadoop_options=(--bin-dir "$PWD/bin")
  at_home
  on_cluster wc in -D mapreduce.map.maxattempts=2 -D mapreduce.job.maps=1
}
refuses 'binaries that the nodes cannot run' 1 'failed: .*--bin-dir' foreign_build

# Prints the process id of a mapper that this job's containers started.
await_mapper() {
  local id
  until id=$(sed -n 's/.*running job\(_[0-9_]*\).*/application\1/p' log) && [[ -n $id ]]; do sleep 0.1; done
  until pgrep -f "^/.*/$id/.* hadoop-map " | head -n 1 | grep .; do sleep 0.05; done
}

many_keys() {
  seq 12000000 >in
  at_home
  touch log
  on_cluster wc in --reducers 2 -o got 2>log &
  kill -KILL "$(await_mapper)"
  wait $!
  tabreduce wc in | cmp - got
  grep -q 'Failed map tasks=1' log
}
passes 'twelve million keys in default containers, with a mapper killed' many_keys

# A map's output of this size is fetched into the reducer's heap, and there is more than that holds.
large_join() {
  awk 'BEGIN { while (n++ < 5000000) printf "%d\t%090d\n", n, n }' | tee left >right
  at_home
  on_cluster join --on 1 left right -D mapreduce.job.maps=12 -D mapreduce.reduce.maxattempts=1 -o got
  tabreduce join --on 1 left right | cmp - got
}
passes "a join of a gigabyte fits its reducer's default container" large_join

interrupted() {
  local id status=0
  seq 12000000 >in
  at_home
  touch log
  # Without job control, the shell would have the job ignore SIGINT.
  set -m
  HADOOP_ROOT_LOGGER=WARN,console tabreduce wc in --hadoop "${hadoop_options[@]}" -o got 2>log &
  set +m
  await_mapper >/dev/null
  kill -INT $!
  wait $! || status=$?
  same $status 130
  id=$(grep -o 'application_[0-9_]*' log | head -n 1)
  yarn application -status "$id" 2>/dev/null | grep 'Final-State : KILLED' >/dev/null
  same "$(hadoop fs -ls -C "$home")" "$home/in"
  same "$(ls -A)" $'in\nlog'
}
passes 'Ctrl-C kills the job and removes the staging' interrupted

# submitted LOG OPTION...: starts a job in the background, and waits until it has an id.
submitted() {
  touch "$1"
  set -m
  tabreduce wc in --hadoop "${hadoop_options[@]}" "${@:2}" 2>"$1" &
  set +m
  until grep -q 'running job_' "$1"; do sleep 0.1; done
}

queued() {
  local blocker id
  echo a >in
  at_home
  mkdir broken
  printf '#!/bin/sh\necho no ticket >&2\nexit 1\n' >broken/mapred
  chmod +x broken/mapred
  # This job's master takes the whole node, so the next job stays in the queue.
  PATH=$PWD/broken:$PATH submitted blocker.log -D yarn.app.mapreduce.am.resource.mb=4096
  blocker=$!
  submitted log --parts out
  echo theirs | hadoop fs -put - "$home/out/part-00000"
  kill -INT $! "$blocker"
  wait
  id=$(sed -n 's/^tabreduce: \(job_[0-9_]*\) may still be running: .*no ticket$/\1/p' blocker.log)
  mapred job -kill "$id" >&2
  hadoop fs -cat "$home/out/part-00000"
}
gives "Ctrl-C in the queue leaves another's result alone, and a kill that fails gives the id" 'theirs\n' queued
