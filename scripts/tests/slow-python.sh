#!/usr/bin/env bash
# Every feature of tabreduce run on real Hadoop, in local mode.
# shellcheck disable=SC2016,SC2317 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/tests/hadoop-lib.bash
source "$root/scripts/tests/hadoop-lib.bash"
# shellcheck source=scripts/tests/python-lib.bash
source "$root/scripts/tests/python-lib.bash"
use_local_mode

examples=$root/fixtures/python

for feature in $(features); do
  passes "as real mrjob, and as the local run: ${feature//_/ }" \
    'like_mrjob "$feature" --hadoop; tabreduce run -q job.py "${arguments[@]}" | cmp - ours'
done

passes 'sorted values, with several splits and reducers' 'make_text; feature_sorted_values; as_local run job.py text'
passes 'only a mapper, with several splits' 'make_text; feature_only_a_mapper; as_local run job.py text'
passes 'a matrix sum' 'as_local run "$examples/matrix_sum.py" "$examples/cells.csv"'
passes 'an encoding' 'printf "caf\351\n" >in; as_local run "$examples/inverted_index.py" --encoding latin1 in'
gives "the job's own comparator" '"k"\t[10, 9, -2]\n' 'own_comparator; tabreduce run job.py in --hadoop'

same_parts() {
  make_text
  tabreduce run "$examples/word_count.py" text --reducers 3 --parts here
  tabreduce run "$examples/word_count.py" text --reducers 3 --parts there --hadoop
  diff -r -x '.*' here there
}
passes 'the same part files' same_parts
gives 'a printed script, with --upload' 'a\t1\nb\t2\n' \
  'echo b a b >in; tabreduce run "$examples/word_count.py" in -o out --hadoop --upload --dry-run >job.sh; bash job.sh; cat out'
refuses "an exception shows the user's traceback" 1 "in, line 2: 'x'.*matrix_sum.py.*ValueError" \
  'printf "a,1,1,1\nx\n" >in; tabreduce run "$examples/matrix_sum.py" in --hadoop'
gives '--skip-bad' '1\t1\t1\n' \
  'printf "a,1,1,1\nx\n" >in; tabreduce run "$examples/matrix_sum.py" in --hadoop --skip-bad 2>log; grep -q "skipped 1 bad line" log'
refuses 'a printed script that skips every line' 1 'every line was bad' \
  'echo x >in; tabreduce run "$examples/matrix_sum.py" in --hadoop --skip-bad --dry-run | bash'
refuses 'a UTF-8 mark under another label' 1 'this is UTF-8' \
  'printf "\357\273\277name\ncafé\n" >in; tabreduce run "$examples/word_count.py" --encoding latin1 --hadoop in'
gives 'stream --hadoop with -input and -output' 'a\t\nb\t\n' \
  'printf "b\na\n" >in; tabreduce stream --hadoop -input in -output out -mapper cat -lazyOutput; cat out/part-00000'
refuses 'stream --hadoop with a task that fails' 1 'Hadoop job failed' \
  'echo a >in; tabreduce stream --hadoop -input in -output out -mapper false || leaving test ! -e out'
