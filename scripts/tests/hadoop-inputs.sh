#!/usr/bin/env bash
# tabreduce JOB --hadoop on inputs as they lie on clusters, in Hadoop's local mode.
# shellcheck disable=SC2016,SC2317,SC2329 # Tests are code for the harness to evaluate.
# shellcheck source=scripts/tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=scripts/tests/hadoop-lib.bash
source "$root/scripts/tests/hadoop-lib.bash"
use_local_mode

# A viewfs:/// path is like hdfs:///, in that Hadoop adds the host to its splits but not to its inputs.
no_host() {
  local view=(-D fs.defaultFS=viewfs://view/ -D "fs.viewfs.mounttable.view.link./data=file://$PWD/data")
  mkdir -p data/books/old
  echo a b >data/books/1.txt
  echo b c >data/books/old/2.txt
  tabreduce index --files --hadoop "${view[@]}" viewfs:///data/books --parts viewfs:///data/index
  tabreduce index --files data/books | cmp - data/index/part-00000
  printf 'a\t1\n' >data/left.tsv
  printf 'a\t2\n' >data/right.tsv
  tabreduce join --on 1 --hadoop "${view[@]}" viewfs:///data/{left,right}.tsv --parts viewfs:///data/joined
  cat data/joined/part-00000
}
gives 'paths with a scheme and no host' 'a\t1\t2\n' no_host

globs() {
  mkdir -p left/_logs
  printf 'a\t1\n' >left/x1.tsv
  printf 'b\t2\n' >'left/x[1].tsv'
  printf 'c\t3\n' >'left/x,{y}.tsv'
  printf '\0\377"\n%.0s' {1..99} >left/_logs/history.tsv
  printf 'a\tA\nb\tB\n' >r1.tsv
  printf 'c\tC\n' >r2.tsv
  tabreduce join --on 1 --hadoop 'left/*' r1.tsv,r2.tsv
}
gives 'a glob with odd and hidden matches, and a list' 'a\t1\tA\nb\t2\tB\nc\t3\tC\n' globs

# closed FOLDER: counts the words below ./in, of which FOLDER cannot be read, even by root.
closed() {
  local humble=(env)
  [[ $(id -u) != 0 ]] || humble=(setpriv --bounding-set '-dac_override,-dac_read_search')
  mkdir -p 'in/a,[b]/c' "$1"
  echo a | tee in/1 'in/a,[b]/c/2' >"$1/3"
  chmod 0 "$1"
  # shellcheck disable=SC2064 # The argument is gone by then.
  trap "chmod 700 $1" EXIT
  "${humble[@]}" test ! -r "$1" || unable 'no folder can be closed to this user'
  "${humble[@]}" tabreduce wc --hadoop in
}
gives 'a hidden folder need not be readable' 'a\t2\n' 'closed in/.Trash/someone'
refuses 'but any other must be' 1 'hadoop fs failed: .*in/private' 'closed in/private'

# Together the paths are longer than one environment variable can be.
long_list() {
  local deep number
  deep=$(printf '%0100d/' {1..8})
  mkdir -p "in/a/$deep" in/z
  for number in {1..170}; do echo "w$number" >"in/a/$deep$number"; done
  echo last >in/z/end
  hadoop_options=(-D mapreduce.task.io.sort.mb=1)
  as_local "$@" in/a/"$deep"* in/z/end
}
passes 'a very long list of inputs' 'long_list wc'
thorough passes 'and the ids of its files' 'long_list index --files'

two_names() { mkdir in && echo a >in/ä.txt && echo a >in/ö.txt; }
gives 'names that are not ASCII, where Java is set to ASCII' 'a\tä.txt,ö.txt\n' \
  'two_names; HADOOP_OPTS=-Dfile.encoding=ANSI_X3.4-1968 tabreduce index --files --hadoop in | tr -d "[]\" "'

bzip2_splits() {
  need bzip2
  seq 200000 | bzip2 -1 >in.bz2
  as_local stats in.bz2
  case $(hadoop version) in
    'Hadoop 2.'* | 'Hadoop 3.'[0-3].*) same "$(splits)" 1 ;;
    *) (($(splits) > 1)) || fail 'there was only one split' ;;
  esac
}
thorough passes 'bzip2 is divided only by versions that do it rightly' bzip2_splits

small_files() {
  local number
  mkdir in
  for number in {10..29}; do
    printf 'k,v\nk%d,%d\n"two\nlines",1\n' $((number % 3)) "$number" >"in/$number.csv"
    printf '\357\273\277v;k\r\n%d;é\r\n2;z' "$number" >"in/$number-excel.csv"
  done
  gzip in/1[0-4].csv
  : >in/00.csv
  echo k,v >in/header.csv
}
passes 'small files share a split, each with its own header' \
  'small_files; as_local group --by k --count --sum v in; same "$(splits)" 1'
passes "also under a site's least size for a node or a rack" '
  small_files
  hadoop_options=(-Dmapreduce.input.fileinputformat.split.minsize.per.{node,rack}=999999999)
  as_local wc in
  same "$(splits)" 1'
refuses 'an error in a packed file names that file' 1 'failed: file:[^ ]*/in/4, line 2: .*"lots"' '
  mkdir in
  for number in {1..6}; do printf "a\t1\nb\t2\n" >in/$number; done
  printf "a\t1\nb\tlots\n" >in/4
  tabreduce group --by 1 --sum 2 --hadoop in'
thorough refuses 'Parquet among packed files' 1 'failed: file:[^ ]*/in/3: this is .*Parquet' '
  mkdir in
  for number in {1..4}; do echo text >in/$number; done
  printf "PAR1\25\4\25\20\25\24L\0\0" >in/3
  tabreduce wc --hadoop in'
refuses 'an lz4 frame' 1 'in.lz4: .*lz4' 'printf "\4\"M\30d@\247\2\0\0\200a\n\0\0\0\0" >in.lz4; tabreduce wc --hadoop in.lz4'

hive() {
  mkdir -p t/dt=2025-01-01/shop=a%2Fb t/dt=2025-01-02/shop=__HIVE_DEFAULT_PARTITION__ t/dt=2025-01-03
  awk 'BEGIN { while (n++ < 3000) printf "u%d\001%d\n\\N\001\\N\n", n % 7, n }' >t/dt=2025-01-01/shop=a%2Fb/000000_0
  printf 'ann\001\\N\n"bo\0011\n' | gzip >t/dt=2025-01-02/shop=__HIVE_DEFAULT_PARTITION__/000000_0.gz
  echo 'not gzip' >t/dt=2025-01-03/000000_0.gz
  as_local group --format hive --columns user,n --where 'dt < "2025-01-03"' --by dt,shop,user --count --sum n t
}
passes 'a Hive table, of which a filter spares a folder' hive

folders() {
  mkdir -p year=1999/c/year=2024 year=1999/c/year=2025
  cd year=1999
  awk 'BEGIN { print "k,v"; while (n++ < 40000) print "a," n }' | tee c/year=2024/1.csv >c/year=2025/1.csv
  hadoop_options=(-D fs.local.block.size=200000 "$@")
  as_local group --where 'year = 2025' --by year --sum v c/year=2025 c/year=2024
}
thorough passes 'folders as fields of CSV' folders
thorough passes 'and when uploaded' 'folders --upload'

json_array() {
  mkdir in
  awk 'BEGIN { print "["; while (n++ < 900) printf " {\n  \"k\": %d\n },\n", n % 9; print " {\"k\": 0}\n]" }' >in/array.json
  awk 'BEGIN { while (n++ < 9000) printf "{\"k\": %d}\n", n % 7 }' >in/lines.json
  as_local group --by k --count in
}
thorough passes 'a JSON array stays whole' json_array

thorough passes 'another encoding' 'printf "caf\351\r\nth\351 caf\351\r\n" >in; as_local wc --encoding latin1 in'
refuses 'a UTF-8 mark under another label' 1 'failed: .*in: this is UTF-8.*--encoding' \
  'printf "\357\273\277name\ncafé\n" >in; tabreduce wc --encoding latin1 --hadoop in'

all_skipped() {
  printf 'k,v\na,x\n' >1.csv
  echo k,v >2.csv
  tabreduce group --by k --sum v --skip-bad --hadoop 1.csv 2.csv --parts out || leaving test ! -e out
}
refuses 'a job whose every record was skipped' 1 'every record was bad' all_skipped
