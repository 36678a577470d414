<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- The default is in /tmp whatever hadoop.tmp.dir says. -->
  <property>
    <name>mapreduce.jobtracker.staging.root.dir</name>
    <value>${hadoop.tmp.dir}/staging</value>
  </property>

  <!-- A small job would spend most of its time waiting for the next poll. -->
  <property>
    <name>mapreduce.client.progressmonitor.pollinterval</name>
    <value>50</value>
  </property>
  <property>
    <name>mapreduce.client.completion.pollinterval</name>
    <value>50</value>
  </property>
</configuration>
