<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>fs.defaultFS</name>
    <value>hdfs://127.0.0.1:9000</value>
  </property>
  <property>
    <name>hadoop.tmp.dir</name>
    <value>@CACHE@/cluster/data</value>
  </property>

  <!-- A daemon on this machine answers soon or is down: do not retry for minutes. -->
  <property>
    <name>ipc.client.connect.retry.interval</name>
    <value>200</value>
  </property>
</configuration>
