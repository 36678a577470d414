<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <!-- The launcher gives each JVM its own java.io.tmpdir. -->
  <property>
    <name>hadoop.tmp.dir</name>
    <value>${java.io.tmpdir}</value>
  </property>
</configuration>
