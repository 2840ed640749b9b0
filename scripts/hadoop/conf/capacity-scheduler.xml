<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <property><name>yarn.scheduler.capacity.root.queues</name><value>default</value></property>
  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>100</value></property>

  <!-- Count cores as well as memory. -->
  <property><name>yarn.scheduler.capacity.resource-calculator</name><value>org.apache.hadoop.yarn.util.resource.DominantResourceCalculator</value></property>

  <!-- A finished application master lingers for a fixed 5 s; the next job must not wait for it. -->
  <property><name>yarn.scheduler.capacity.maximum-am-resource-percent</name><value>0.7</value></property>

  <!-- One container a heartbeat deals a job's tasks to the nodes in turn. -->
  <property><name>yarn.scheduler.capacity.per-node-heartbeat.multiple-assignments-enabled</name><value>false</value></property>

  <!-- No node is nearer to the data than another. -->
  <property><name>yarn.scheduler.capacity.node-locality-delay</name><value>0</value></property>
</configuration>
