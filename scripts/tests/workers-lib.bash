# shellcheck shell=bash
# A cluster of three hosts, each in namespaces of its own: a master, which also submits the jobs, and
# two workers. They have no route to anywhere else. A host's disk is the folder $scratch/HOST.

workers=(worker1 worker2)
hosts=(master "${workers[@]}")
net=tabreduce-$$
daemon_options='-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 --add-opens=java.base/java.lang=ALL-UNNAMED'

can_make_hosts() {
  [[ $(uname) == Linux && $EUID == 0 ]] && ip netns add "$net-master" &&
    ip -n "$net-master" link add name switch type bridge &&
    unshare --net --mount --uts --pid --fork --mount-proc ip link add type veth
} 2>/dev/null

# end_host HOST: kills all its processes, with no chance to say goodbye.
end_host() {
  local pids
  while pids=$(ip netns pids "$net-$1" 2>/dev/null) && [[ -n $pids ]]; do
    xargs kill -KILL <<<"$pids" 2>/dev/null || true
  done
}

# The hosts' mounts and links go with their last process.
cleanup() {
  local host
  trap '' INT TERM
  for host in "${hosts[@]}"; do
    end_host "$host"
    ip netns delete "$net-$host" 2>/dev/null
  done
}

# on_master COMMAND...: the launchers' temporary files go to its disk, so that none stays in the cache.
on_master() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  ip netns exec "$net-master" unshare --mount --uts sh -ec \
    'hostname master; mount --bind "$1/hosts" /etc/hosts; mount --bind "$1/master/tmp" "$2/tmp"; shift 2; exec "$@"' \
    sh "${scratch:?}" "$cache" "$@"
}

# await WHAT COMMAND...: repeats the command until it succeeds.
await() {
  local deadline=$((SECONDS + 180))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "$(tail -n 5 "$scratch"/*.log)"$'\n'"timed out waiting for $1"
    sleep 0.2
  done
}

connect_hosts() {
  local number=1 worker
  printf '127.0.0.1 localhost\n192.0.2.1 master\n' >"$scratch/hosts"
  ip -n "$net-master" address add 192.0.2.1/24 dev switch
  ip -n "$net-master" link set switch up
  ip -n "$net-master" link set lo up
  for worker in "${workers[@]}"; do
    number=$((number + 1))
    echo "192.0.2.$number $worker" >>"$scratch/hosts"
    ip netns add "$net-$worker"
    ip -n "$net-master" link add "$worker" up master switch type veth peer name wire netns "$net-$worker"
    ip -n "$net-$worker" address add "192.0.2.$number/24" dev wire
    ip -n "$net-$worker" link set wire up
    ip -n "$net-$worker" link set lo up
  done
}

# differences HOST: FILE NAME VALUE for each setting that is not that of the one-machine cluster.
differences() {
  sed '/^#/d' <<SETTINGS
core security.service.authorization.default.hosts 192.0.2.0/24
hdfs dfs.datanode.hostname $1
hdfs dfs.datanode.address $1:0
hdfs dfs.datanode.http.address $1:0
hdfs dfs.datanode.ipc.address $1:0
yarn yarn.nodemanager.hostname $1
yarn yarn.nodemanager.localizer.address $1:8040
yarn yarn.nodemanager.webapp.address $1:8042
yarn yarn.application.classpath /hadoop/conf
# The files must outlast a worker, whose loss is noticed in seconds and not in ten minutes.
hdfs dfs.replication 2
hdfs dfs.heartbeat.interval 1
hdfs dfs.namenode.heartbeat.recheck-interval 2000
yarn yarn.nm.liveness-monitor.expiry-interval-ms 15000
yarn yarn.client.nodemanager-connect.max-wait-ms 3000
yarn yarn.client.nodemanager-connect.retry-interval-ms 1000
# A worker's disk shows what it ran, and a map runs twice only if it was lost.
yarn yarn.nodemanager.delete.debug-delay-sec 3600
mapred mapreduce.map.speculative false
mapred mapreduce.reduce.speculative false
SETTINGS
}

# configure HOST STATE: STATE is the host's own path for $scratch/HOST/hadoop.
configure() {
  local conf=$scratch/$1/hadoop/conf file name
  # HDFS will not start without folders for its web pages, which its jar omits.
  mkdir -p "$conf"/webapps/{hdfs,datanode,static}
  for file in "${root:?}"/scripts/hadoop/cluster/*.xml; do
    name=${file##*/}
    # Of two settings with one name, Hadoop takes the later.
    {
      sed -e "s|@CACHE@/cluster|$2|g; s|@CACHE@|$cache|g; s|@MARK@||g; s|127\.0\.0\.1|master|g" -e '/<\/configuration>/d' "$file"
      differences "$1" | awk -v file="$name" '$1 "-site.xml" == file { print "<property><name>" $2 "</name><value>" $3 "</value></property>" }'
      echo '</configuration>'
    } >"$conf/$name"
  done
}

# launch NAME COMMAND...
launch() {
  HADOOP_OPTS=$daemon_options "${@:2}" </dev/null >"$scratch/$1.log" 2>&1 &
  disown
}

listening() { [[ -n $(ip netns exec "$net-master" ss -Hltn "sport = $1") ]]; }
datanodes_up() { [[ $(on_master hdfs dfsadmin -report 2>&1) == *'Live datanodes (2)'* ]]; }

# nodes STATE COUNT: so many NodeManagers are in that state.
nodes() { on_master yarn node -list -states "$1" 2>/dev/null | grep -x "Total Nodes:$2" >/dev/null; }

start_cluster() {
  local worker port
  unset TABREDUCE_HADOOP_VERSION HADOOP_CLASSPATH HADOOP_OPTS HADOOP_ROOT_LOGGER HADOOP_USER_NAME
  # This is for the jars and the launchers; the configuration is then replaced.
  use_local_mode
  cache=${STREAM%/tools/*}
  export HADOOP_CONF_DIR=$scratch/master/hadoop/conf
  set -e
  connect_hosts
  mkdir -p "$scratch/master/tmp" "$cache/tmp"
  configure master "$scratch/master/hadoop"
  on_master hdfs namenode -format -nonInteractive >"$scratch/format.log" 2>&1 || fail "$(tail "$scratch/format.log")"
  launch namenode on_master hdfs namenode
  launch resourcemanager on_master yarn resourcemanager
  for worker in "${workers[@]}"; do
    configure "$worker" /hadoop
    # The host's /proc would lead to the submitter's files, so a worker has its own process ids too.
    launch "$worker" ip netns exec "$net-$worker" unshare --mount --uts --pid --fork \
      "$root/scripts/hadoop/workers/boot.sh" "$scratch/$worker" "$cache"
  done
  set +e
  await 'the NameNode' listening 9000
  launch historyserver on_master mapred historyserver
  for port in 8032 10020; do await "port $port" listening "$port"; done
  await 'the DataNodes' datanodes_up
  await 'the NodeManagers' nodes RUNNING 2
}
