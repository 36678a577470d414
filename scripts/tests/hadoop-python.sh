#!/usr/bin/env bash
# tabreduce run and tabreduce stream with --hadoop, in local mode. slow-python.sh has more.
# shellcheck disable=SC2016,SC2317 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/tests/hadoop-lib.bash
source "$root/scripts/tests/hadoop-lib.bash"
# shellcheck source=scripts/tests/python-lib.bash
source "$root/scripts/tests/python-lib.bash"
use_local_mode

in_input_order() {
  make_inputs
  mkdir src
  echo 'def cut(line): return line.split()' >src/helper.py
  printf '%s\n' 'import helper' 'def mapper(file, line): return [((word[0], int(word[1:])), (file, len(line))) for word in helper.cut(line)]' \
    'def reducer(key, values): yield key, values' >src/job.py
  as_local run src/job.py books
}
passes "plain functions give the local run's bytes" in_input_order
passes 'a class with arguments and files, as real mrjob' 'like_mrjob arguments_and_files --hadoop'
gives 'stream --hadoop, from stdin to stdout' 'a\t1\nb\t2\n' \
  'cp "$root"/fixtures/streaming/*.sh .; echo b a b | tabreduce stream --hadoop -D mapreduce.job.name=mine -mapper ./words.sh -reducer ./sum.sh'

# The submitter looks only at the first such file, so the task must notice the second.
lz4_frame() {
  mkdir in
  echo a | tabreduce wc -o in/1.lz4
  printf '\4"M\30d@\247\2\0\0\200a\n\0\0\0\0' >in/2.lz4
  tabreduce run "$root/fixtures/python/word_count.py" in/1.lz4 in/2.lz4 --hadoop
}
refuses 'a file that Hadoop takes for empty' 1 "2.lz4: this is not in Hadoop's format" lz4_frame
