<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- Port 0 takes any free port. -->
  <property>
    <name>yarn.resourcemanager.hostname</name>
    <value>127.0.0.1</value>
  </property>
  <property>
    <name>yarn.resourcemanager.scheduler.address</name>
    <value>127.0.0.1:8030</value>
  </property>
  <property>
    <name>yarn.resourcemanager.resource-tracker.address</name>
    <value>127.0.0.1:8031</value>
  </property>
  <property>
    <name>yarn.resourcemanager.address</name>
    <value>127.0.0.1:8032</value>
  </property>
  <property>
    <name>yarn.resourcemanager.admin.address</name>
    <value>127.0.0.1:8033</value>
  </property>
  <property>
    <name>yarn.resourcemanager.webapp.address</name>
    <value>127.0.0.1:8088</value>
  </property>
  <property>
    <name>yarn.nodemanager.hostname</name>
    <value>127.0.0.1</value>
  </property>
  <property>
    <name>yarn.nodemanager.localizer.address</name>
    <value>127.0.0.1:8040</value>
  </property>
  <property>
    <name>yarn.nodemanager.webapp.address</name>
    <value>127.0.0.1:8042</value>
  </property>

  <property>
    <name>yarn.nodemanager.aux-services</name>
    <value>mapreduce_shuffle</value>
  </property>
  <!-- The default would bring in the jars of any other Hadoop on this machine. -->
  <property>
    <name>yarn.application.classpath</name>
    <value>@CACHE@/cluster/conf</value>
  </property>

  <!-- An application master and three tasks, at 1 GB each. -->
  <property>
    <name>yarn.nodemanager.resource.memory-mb</name>
    <value>4096</value>
  </property>
  <property>
    <name>yarn.scheduler.maximum-allocation-mb</name>
    <value>4096</value>
  </property>
  <property>
    <name>yarn.nodemanager.pmem-check-enabled</name>
    <value>true</value>
  </property>
  <!-- Left true, this leaves the check to cgroups, which are off, so nothing is killed. -->
  <property>
    <name>yarn.nodemanager.resource.memory.enforced</name>
    <value>false</value>
  </property>
  <!-- At the default of 3 s a short task is never measured. -->
  <property>
    <name>yarn.nodemanager.container-monitor.interval-ms</name>
    <value>500</value>
  </property>
  <!-- A JVM reserves far more address space than it uses. -->
  <property>
    <name>yarn.nodemanager.vmem-check-enabled</name>
    <value>false</value>
  </property>
  <!-- Past the default of 90% the node takes no work and jobs wait forever. -->
  <property>
    <name>yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage</name>
    <value>100</value>
  </property>

  <property>
    <name>yarn.log-aggregation-enable</name>
    <value>true</value>
  </property>
  <property>
    <name>yarn.nodemanager.log-dirs</name>
    <value>${hadoop.tmp.dir}/nm-log-dir</value>
  </property>
  <property>
    <name>yarn.log.server.url</name>
    <value>http://127.0.0.1:19888/jobhistory/logs</value>
  </property>
  <!-- The default is in /tmp. -->
  <property>
    <name>yarn.node-attribute.fs-store.root-dir</name>
    <value>file://${hadoop.tmp.dir}/node-attributes</value>
  </property>

  <!-- Containers are handed out on heartbeats. -->
  <property>
    <name>yarn.resourcemanager.nodemanagers.heartbeat-interval-ms</name>
    <value>100</value>
  </property>
  <property>
    <name>yarn.client.application-client-protocol.poll-interval-ms</name>
    <value>50</value>
  </property>
  <!-- Clients otherwise retry a stopped cluster for a quarter of an hour. -->
  <property>
    <name>yarn.resourcemanager.connect.retry-interval.ms</name>
    <value>1000</value>
  </property>
  <property>
    <name>yarn.resourcemanager.connect.max-wait.ms</name>
    <value>3000</value>
  </property>
  <!-- The NodeManager starts beside the ResourceManager, so it must wait longer. -->
  <property>
    <name>yarn.nodemanager.resourcemanager.connect.max-wait.ms</name>
    <value>180000</value>
  </property>
</configuration>
