<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>dfs.replication</name>
    <value>1</value>
  </property>
  <property>
    <name>dfs.namenode.safemode.extension</name>
    <value>0</value>
  </property>

  <!-- Closing a file otherwise often sleeps 400 ms for the DataNode's report. -->
  <property>
    <name>dfs.client.block.write.locateFollowingBlock.initial.delay.ms</name>
    <value>10</value>
  </property>
  <property>
    <name>dfs.client.block.write.locateFollowingBlock.retries</name>
    <value>12</value>
  </property>

  <!-- Port 0 takes any free port. -->
  <property>
    <name>dfs.namenode.http-address</name>
    <value>127.0.0.1:9870</value>
  </property>
  <property>
    <name>dfs.datanode.hostname</name>
    <value>localhost</value>
  </property>
  <property>
    <name>dfs.datanode.address</name>
    <value>127.0.0.1:0</value>
  </property>
  <property>
    <name>dfs.datanode.http.address</name>
    <value>127.0.0.1:0</value>
  </property>
  <property>
    <name>dfs.datanode.ipc.address</name>
    <value>127.0.0.1:0</value>
  </property>
</configuration>
