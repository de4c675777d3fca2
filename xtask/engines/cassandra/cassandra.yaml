cluster_name: hopwell-test
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
num_tokens: 4
listen_address: 127.0.0.1
storage_port: {{storage_port}}
rpc_address: 127.0.0.1
native_transport_port: {{port}}
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters:
      - seeds: "127.0.0.1:{{storage_port}}"

authenticator: PasswordAuthenticator
client_encryption_options:
  enabled: true
  optional: true
  store_type: PKCS12
  keystore: {{key_store}}
  keystore_password: {{key_store_password}}

commitlog_sync: periodic
commitlog_sync_period: 10000ms
commitlog_total_space: 512MiB

# Each test makes a keyspace and drops it. By default every table holds a slab of 1 MiB.
auto_snapshot: false
memtable_allocation_type: unslabbed_heap_buffers

# A machine that is also compiling can stall the node for longer than the defaults allow.
read_request_timeout: 10000ms
write_request_timeout: 10000ms
cas_contention_timeout: 5000ms
