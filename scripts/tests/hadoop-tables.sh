#!/usr/bin/env bash
# Tables give the same bytes through --hadoop, in small splits, as they do locally.
# shellcheck disable=SC2016,SC2317 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/tests/hadoop-lib.bash
source "$root/scripts/tests/hadoop-lib.bash"
use_local_mode

# rows FORMAT: 3,000 lines, each with a key and a number.
rows() { awk -v format="$1\n" 'BEGIN { while (n++ < 3000) printf format, n % 17, n }'; }

in_splits() {
  as_local "$@"
  grep -Eq 'number of splits:([4-9]|[0-9]{2})' hadoop.log || fail "there were too few splits"
}

with_headers() {
  mkdir t
  { seq -f '# note %g, "open' 30; echo 'k, v, note,'; rows 'k%d, "1,000.%d", a,\nk1, N/A\n# later'; } >t/spaced.csv
  { printf '"v"\t"k"\n'; rows '%d\t"k%d"\t\t'; } >t/quoted.tsv
  in_splits group --by k --count --sum v --ragged --comment '#' --thousands , t
}
passes 'comments, spaces, quoted TSV and short rows' with_headers

passes 'a long delimiter and no header' 'rows "\"k%d::%d" >a.dat; in_splits group --delimiter :: --by 1 --sum 2 a.dat'
passes 'one column with values like its name' '{ echo k; rows "k\n\"\"\n%d-%d"; } >a.csv; in_splits group --by k --count a.csv'
passes 'a log' 'rows "h%d - - [01/Jan/2024:00:00:00 +0100] \"GET / HTTP/1.1\" 200 %d" >a.log
  in_splits group --format apache --by host,time --sum bytes a.log'

json_join() {
  { echo '[{"id":1}'; rows ',{"id":%d,"u":{"n":%d}}' | sed -n 1,300p; echo ']'; } >l.json
  { echo '{"id":0}'; rows '{"id":"1%d","v":%d}'; } >r.json
  in_splits join --on id l.json r.json
}
passes 'a JSON array joined with JSON Lines' json_join

refuses 'a number that means two columns' 1 'field 1 has different names' \
  'printf "a,b\n1,2\n" | gzip >1.csv.gz; printf "b,a\n1,2\n" >2.csv; tabreduce group --header --sum 1 --hadoop 1.csv.gz 2.csv'

left_out() {
  printf 'id,a\n007,x\n008,x\n9,x\nNULL,x\n' >l.csv
  printf 'key,a\n7,y\n9,y\nNULL,y\n' >r.csv
  tabreduce join --on 1 --header l.csv r.csv >/dev/null 2>local.log
  as_local join --on 1 --header l.csv r.csv
  same "$(grep 'no partner' hadoop.log)" "$(cat local.log)"
}
passes 'a join counts the rows that it leaves out over all its reducers' left_out

own_format() {
  { head -c 99 /dev/zero; rows 'web: h%d [01/Jan/2024:00:00:00 +0100] "GET / HTTP/2" %d'; } >a.log
  in_splits group --log-format 'web: $remote_addr [$time_local] "$request" $request_length' \
    --where 'time < "2024-01-01"' --by host,path --sum request_length a.log
}
passes "a log in the server's own format" own_format

announced() { printf '#Version: 1.0\n#Fields: k v\n' && rows 'k%d\t%d'; }
passes 'a header in a comment' '{ announced; announced; } >a.log; in_splits group --by k --sum v a.log'
thorough refuses 'and another one in a later split' 1 'other fields' \
  '{ announced; echo "#Fields: v k"; } >a.log; tabreduce group --sum v --skip-bad --hadoop -D fs.local.block.size=8192 a.log'

passes 'indented objects under the name of JSON Lines' \
  'rows "{\n  \"k\": %d,\n  \"v\": %d\n}" >a.jsonl; as_local group --by k --sum v a.jsonl'

# Hadoop would pass over the partitions, and would read the file that is being copied.
odd_folders() {
  mkdir -p t/_d=1/_h=2 't/_d=a,[b]/_h=3' t/_temporary
  for file in t/_d=1/_h=2/{a,b_,c._COPYING_} 't/_d=a,[b]/_h=3/a' t/_temporary/a; do rows 'k%d\001%d\001more' >"$file"; done
}
passes 'partitions that start with _' 'odd_folders; as_local top --format hive --columns k,n --per _d,_h -n 2 t'
passes "and their files' ids" 'odd_folders; rm -r t/_d=a*; as_local index --files t'
thorough passes 'also when they are uploaded' 'odd_folders; hadoop_options=(--upload); as_local index --files t'
thorough passes 'or named, or matched' 'odd_folders; tabreduce wc t/_d=1 t/_d=* >wanted; tabreduce wc --hadoop "t/_d=1,t/_d=*" | cmp - wanted'
refuses 'a transactional table' 1 transactional \
  'mkdir -p t/base_0000001; echo a >t/base_0000001/a; tabreduce wc --hadoop t'
