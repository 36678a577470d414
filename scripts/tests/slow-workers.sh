#!/usr/bin/env bash
# Jobs on two workers that cannot see the submitter's disk, as on any real cluster. Namespaces stand
# for the hosts, so this needs Linux and root, and no packet leaves them.
# shellcheck disable=SC2016,SC2317,SC2329 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/tests/hadoop-lib.bash
source "$root/scripts/tests/hadoop-lib.bash"
# shellcheck source=scripts/tests/workers-lib.bash
source "$root/scripts/tests/workers-lib.bash"

if ! can_make_hosts; then
  skip 'every test' 'it needs Linux, root, iproute2, unshare and the right to make namespaces' && exit
fi
start_cluster
tabreduce() { on_master tabreduce "$@"; }
hadoop() { on_master hadoop "$@"; }

# Only these go to HDFS. Whatever else a job needs, tabreduce must ship.
(mkdir "$scratch/inputs" && cd "$scratch/inputs" && make_inputs &&
  hadoop fs -mkdir -p "/user/$(id -un)" && hadoop fs -put books temps cities.csv .) || exit

# job_folder WORKER: where that worker keeps the files of the job in hadoop.log.
job_folder() {
  echo "$scratch/$1/hadoop/data/nm-local-dir/usercache/$(id -un)/appcache/$(grep -om 1 'application_[0-9_]*' hadoop.log)"
}

# maps_of WORKER: the numbers of that job's maps whose output is on the worker's disk.
maps_of() { find "$(job_folder "$1")" -name file.out | sed -n 's/.*_m_\([0-9]*\)_[0-9]*\/file.out$/\1/p' | sort; }

# shellcheck disable=SC2031 # The harness sets TMPDIR in the subshell that runs this.
hidden() {
  local paths=("$PWD" "$TMPDIR" "$BIN_DIR" "$root"/{Cargo.toml,crates,fixtures,scripts} "$scratch"/{master,worker1,worker2})
  printf '%s\n' "${paths[@]}" >paths
  cat >look.sh <<'SCRIPT'
cat >/dev/null
echo "$(hostname) $(stat -c %d:%i /tmp) $(while read -r path; do [ ! -e "$path" ] || echo "$path"; done <paths | wc -l)"
SCRIPT
  # Four maps are more than fit beside the job's master, so both workers get some.
  hadoop jar "$STREAM" -files look.sh,paths -D mapreduce.job.maps=4 -input books/a.txt -output seen \
    -mapper 'sh look.sh' -reducer NONE >&2
  # The submitter looks too, which shows that the script can find the paths.
  { on_master sh look.sh && hadoop fs -cat 'seen/part-*'; } | tr -d '\t' | sort -u >seen
  same "$(cut -d ' ' -f 1,3 seen)" "master ${#paths[@]}"$'\nworker1 0\nworker2 0'
  same "$(cut -d ' ' -f 2 seen | sort -u | wc -l)" 3
}
passes "tasks find none of the submitter's folders, and each host has its own /tmp" hidden

shared() {
  local worker
  make_inputs
  as_local stats books
  for worker in "${workers[@]}"; do
    [[ -n $(maps_of "$worker") ]] || fail "$worker ran no map"
  done
  same "$({ maps_of worker1 && maps_of worker2; } | wc -l)" "$(splits)"
}
passes "both workers run a job's maps" shared

stopwords() {
  make_inputs
  printf '%s\n' w1 é2 >stop.txt
  as_local wc --stopwords stop.txt books
  same "$(cut -f 1 hadoop.out | grep -xE 'w[12]|é[12]')" $'w2\né1'
}
passes 'wc with a shipped file of stop words' stopwords

joined() {
  make_inputs
  as_local_line 'join --on city cities.csv temps'
  grep -q 'Launched reduce tasks=3' hadoop.log
}
passes 'a join with several splits and reducers' joined

python_job() {
  # The submitter's own python3 may be in its home, which the workers do not have.
  need python3 /usr/bin/python3
  make_inputs
  mkdir src lists
  printf '%s\n' w1 w22 é3 >lists/keep.txt
  echo 'def cut(line): return line.split()' >src/words.py
  printf '%s\n' 'import words' 'def mapper(file, line):' '    keep = open("keep.txt", encoding="utf-8").read().split()' \
    '    return [((word, file), 1) for word in words.cut(line) if word in keep]' \
    'def reducer(key, counts): yield key, sum(counts)' >src/job.py
  as_local run src/job.py --files lists/keep.txt books
}
passes 'a Python job with a module beside it and a data file' python_job

reducer_paused() { [[ -e $scratch/worker1/tmp/paused || -e $scratch/worker2/tmp/paused ]]; }

# resumed PID: lets any paused reducer go on, and succeeds once the process has ended.
resumed() { rm -f "$scratch"/worker?/tmp/paused && ! kill -0 "$1" 2>/dev/null; }

lost_worker() {
  local job victim=worker1 survivor=worker2 lost
  make_inputs
  # Each reducer's JVM makes a file and waits for it to go. That holds the job at the point where
  # every map has finished and nothing has been fetched.
  tabreduce wc books --hadoop --verbose --reducers 2 -o got -D mapreduce.job.maps=6 \
    -D 'mapreduce.reduce.java.opts=-XX:+UnlockDiagnosticVMOptions -XX:+PauseAtStartup -XX:PauseAtStartupFile=/tmp/paused' 2>hadoop.log &
  job=$!
  await 'a reducer' reducer_paused
  # The job's master is its first container. Its worker is spared, so that every run takes one course.
  if compgen -G "$(job_folder worker1)/container_*_000001" >/dev/null; then victim=worker2 survivor=worker1; fi
  lost=$(maps_of "$victim" | wc -l)
  ((lost > 0)) || fail "$victim ran no map"
  same "$(maps_of "$survivor" | wc -l)" $(($(splits) - lost))

  end_host "$victim"
  await "YARN to miss $victim" nodes LOST 1
  await 'the job' resumed "$job"
  wait "$job" || fail "$(tail -n 5 hadoop.log)"
  tabreduce wc books | cmp - got >&2
  # The survivor now has every map's output, and Hadoop counted the lost maps twice.
  same "$(maps_of "$survivor" | uniq | wc -l)" "$(splits)"
  (($(sed -n 's/.*Launched map tasks=//p' hadoop.log) >= $(splits) + lost)) || fail 'too few maps were launched'
}
# This comes last, since the worker stays down.
passes 'a worker is killed in the middle of a job, and its maps are run again' lost_worker
