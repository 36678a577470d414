#!/usr/bin/env bash
# boot.sh DISK CACHE: the first process of a worker, which scripts/tests/workers-lib.bash starts in
# new namespaces. The folder DISK becomes its root, and CACHE has Hadoop's jars.
set -euo pipefail
if [[ $$ != 1 ]]; then
  echo 'boot.sh: this changes mounts and the host name, so it runs only in namespaces of its own' >&2
  exit 2
fi
disk=$1 cache=$2
support=$(cd "$(dirname "$0")/.." && pwd)
java_home=$("${JAVA_HOME:+$JAVA_HOME/bin/}java" -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')

# A worker sees only what is listed, so no folder of the submitter's can be overlooked.
# The jars keep their path, which the class archive and the jobs' settings name.
for path in /bin /dev /etc /lib /lib64 /sbin /usr "$java_home" "$cache"/{lib,classes.jsa}; do
  if [[ -d $path ]]; then
    mkdir -p "$disk$path"
  elif [[ -f $path ]]; then
    touch "$disk$path"
  else
    continue
  fi
  mount --bind -o ro "$path" "$disk$path"
done
mount --bind "$disk/../hosts" "$disk/etc/hosts"
mkdir -p "$disk"/{proc,tmp,hadoop/{.cache,scripts/hadoop}}
mount -t proc proc "$disk/proc"
hostname "${disk##*/}"

# The launchers look for the jars in a .cache two folders above their own.
cp -R "$support"/{bin,log4j.properties} "$disk/hadoop/scripts/hadoop"
ln -s "$cache" "$disk/hadoop/.cache/hadoop"

exec env -i PATH=/hadoop/scripts/hadoop/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 \
  JAVA_HOME="$java_home" HADOOP_CONF_DIR=/hadoop/conf HADOOP_OPTS="$HADOOP_OPTS" \
  chroot "$disk" bash -c 'hdfs datanode & yarn nodemanager & wait'
