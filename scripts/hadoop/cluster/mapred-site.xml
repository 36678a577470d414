<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property>
    <name>mapreduce.framework.name</name>
    <value>yarn</value>
  </property>
  <property>
    <name>mapreduce.application.classpath</name>
    <value>@CACHE@/lib/*</value>
  </property>

  <property>
    <name>mapreduce.jobhistory.address</name>
    <value>127.0.0.1:10020</value>
  </property>
  <property>
    <name>mapreduce.jobhistory.admin.address</name>
    <value>127.0.0.1:10033</value>
  </property>
  <property>
    <name>mapreduce.jobhistory.webapp.address</name>
    <value>127.0.0.1:19888</value>
  </property>
  <!-- Any free port. -->
  <property>
    <name>mapreduce.shuffle.port</name>
    <value>0</value>
  </property>

  <!-- The mark is how `stop` knows a container. The class archive needs the jars first. -->
  <property>
    <name>tabreduce.container.opts</name>
    <value>@MARK@ -cp '@CACHE@/lib/*':$CLASSPATH -XX:SharedArchiveFile=@CACHE@/classes.jsa -XX:-UsePerfData -Djava.net.preferIPv4Stack=true</value>
  </property>
  <property>
    <name>mapreduce.admin.map.child.java.opts</name>
    <value>${tabreduce.container.opts}</value>
  </property>
  <property>
    <name>mapreduce.admin.reduce.child.java.opts</name>
    <value>${tabreduce.container.opts}</value>
  </property>
  <!-- The master handles no records, so unlike tasks it does without the optimising compiler. -->
  <property>
    <name>yarn.app.mapreduce.am.admin-command-opts</name>
    <value>${tabreduce.container.opts} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC</value>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.command-opts</name>
    <value>-Xmx512m</value>
  </property>
  <property>
    <name>yarn.app.mapreduce.am.resource.mb</name>
    <value>1024</value>
  </property>

  <!-- An early reducer would idle in a container that a mapper could use. -->
  <property>
    <name>mapreduce.job.reduce.slowstart.completedmaps</name>
    <value>1.0</value>
  </property>

  <!-- A small job would spend most of its time waiting for the next poll. -->
  <property>
    <name>yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms</name>
    <value>100</value>
  </property>
  <property>
    <name>mapreduce.client.progressmonitor.pollinterval</name>
    <value>100</value>
  </property>
  <property>
    <name>mapreduce.client.completion.pollinterval</name>
    <value>100</value>
  </property>
</configuration>
