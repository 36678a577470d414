#!/usr/bin/env bash
# Real Hadoop for development, from Apache's jars. Needs Java 17+ and Maven.
set -euo pipefail

usage() {
  cat <<'EOF'
usage: scripts/hadoop.sh [COMMAND]

  fetch        fetch the jars into .cache/hadoop (the default)
  env          print shell code that puts hadoop, hdfs, mapred and yarn on PATH
               and sets STREAM and EXAMPLES: eval "$(scripts/hadoop.sh env)"
               They use the cluster if it is up, else Hadoop's local mode.
  env --local  the same, always in local mode
EOF
}

root=$(CDPATH='' cd -P -- "$(dirname -- "$0")/.." && pwd)
support=$root/scripts/hadoop
cache=$root/.cache/hadoop
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

# Another Hadoop's settings must not steer the commands run here.
unset HADOOP_CONF_DIR HADOOP_CLASSPATH HADOOP_OPTS HADOOP_CLIENT_OPTS HADOOP_ROOT_LOGGER HADOOP_USER_NAME
PATH=$support/bin:$PATH

say() { echo "hadoop.sh: $*" >&2; }
die() { say "$@" && exit 1; }

# fail LOG MESSAGE
fail() {
  tail -n 20 "$1" >&2
  die "$2; see $1"
}

# Waits for any other run that is changing the cache. The link names its owner.
lock() {
  local owner
  mkdir -p "$cache"
  [[ -w $cache ]] || die "cannot write to $cache"
  until ln -s $$ "$cache/lock" 2>/dev/null; do
    owner=$(readlink "$cache/lock") || continue
    [[ $owner != "$$" ]] || break
    if [[ $(ps -ww -o args= -p "$owner") == *hadoop.sh* ]]; then sleep 0.2; else rm -f "$cache/lock"; fi
  done
  trap 'rm -f "$cache/lock"' EXIT
}

java_property() {
  "$java" -XshowSettings:properties -version 2>&1 | sed -n "s/^ *$1 = //p"
}

fetch_jars() {
  command -v mvn >/dev/null || die "Maven is needed to fetch Hadoop, and mvn is not on PATH"
  say "fetching Hadoop's jars (100 MB) into $cache"
  rm -rf "${cache:?}"/{pom.xml,lib,tools}
  mvn -B -f "$support/pom.xml" dependency:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$cache/lib" </dev/null >"$cache/fetch.log" 2>&1 ||
    fail "$cache/fetch.log" "Maven could not fetch Hadoop"
  # As in a real installation, these two are not on the class path.
  mkdir "$cache/tools"
  mv "$cache"/lib/hadoop-{streaming,mapreduce-examples}-*.jar "$cache/tools"
  cp "$support/pom.xml" "$cache/pom.xml"
}

# Archives the classes that a small job loads, which halves a JVM's start-up.
archive_classes() (
  local work=$cache/tmp/$$
  rm -rf "$work" "$cache/classes.jsa"
  mkdir -p "$work"
  cd "$work"
  HADOOP_OPTS=-XX:DumpLoadedClassList=classes hadoop jar "$cache"/tools/hadoop-streaming-*.jar \
    -input "$cache/pom.xml" -output out -mapper cat -reducer cat >"$cache/archive.log" 2>&1 ||
    fail "$cache/archive.log" "Hadoop could not run a job in local mode"
  "$java" -Xshare:dump -XX:SharedClassListFile=classes -XX:SharedArchiveFile="$cache/classes.jsa" \
    -cp "$cache/lib/*" >>"$cache/archive.log" 2>&1 ||
    say "this JVM made no class archive, so Hadoop will start more slowly"
)

fetch() {
  local stamp version
  command -v "$java" >/dev/null || die "Hadoop needs Java 17 or later, and $java was not found"
  # The class archive holds only for these jars, in this place, on this JVM.
  stamp=$({ cat "$support/pom.xml" && echo "$cache" && ls -lL "$(command -v "$java")"; } | cksum)
  fetched() { [[ -f $cache/stamp && $(<"$cache/stamp") == "$stamp" ]]; }
  fetched && return
  version=$(java_property java.specification.version) || true
  [[ ${version%%.*} -ge 17 ]] || die "Hadoop needs Java 17 or later, and $java is ${version:-not working}"
  lock
  fetched && return
  rm -f "$cache/stamp"
  cmp -s "$support/pom.xml" "$cache/pom.xml" || fetch_jars
  archive_classes
  echo "$stamp" >"$cache/stamp"
}

# print_env CONFIGURATION_FOLDER
print_env() {
  # shellcheck disable=SC2016 # The caller's shell expands $PATH.
  printf 'export PATH=%q:"$PATH"\n' "$support/bin"
  printf 'export HADOOP_CONF_DIR=%q\n' "$1"
  printf 'export STREAM=%q\n' "$cache"/tools/hadoop-streaming-*.jar
  printf 'export EXAMPLES=%q\n' "$cache"/tools/hadoop-mapreduce-examples-*.jar
}

case "$*" in
  '' | fetch) fetch ;;
  env | 'env --local') fetch; print_env "$support/local" ;;
  -h | --help) usage ;;
  *) usage >&2 && exit 2 ;;
esac
