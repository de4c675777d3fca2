# One of several servers, for drills. Its timeouts are Cassandra's own.
cluster_name: hopwell-drill
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: GossipingPropertyFileSnitch
num_tokens: 4
auto_bootstrap: false
listen_address: {{address}}
broadcast_address: {{reached_at}}
storage_port: {{storage_port}}
rpc_address: {{address}}
native_transport_port: {{port}}
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters:
      - seeds: "{{seeds}}"

commitlog_sync: periodic
commitlog_sync_period: 10000ms
commitlog_total_space: 512MiB
