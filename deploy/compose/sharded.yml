# Step 3: links are in Cassandra, and their ids come from etcd. Clicks go through Kafka to two
# workers, which write them to ClickHouse and to an archive. PostgreSQL keeps the directory. On one
# host this shows the wiring, but it survives no loss of that host. flink.yml adds Flink.
#
# This file has been validated by `docker-compose config`, but it has not been run.
#
# Set these, in the environment or in a file `.env` beside this one. Passwords go into URLs, so make
# them with `openssl rand -hex 24`.
#
#     HOPWELL_PUBLIC_URL  HOPWELL_ADMIN_KEY  POSTGRES_PASSWORD  VALKEY_PASSWORD
#     CASSANDRA_PASSWORD  ETCD_PASSWORD  KAFKA_PASSWORD  CLICKHOUSE_PASSWORD
#     TLS_CERTIFICATE  TLS_KEY  (absolute paths of PEM files)
#     TLS_DIR  (a directory that has both, and what they link to; /etc/letsencrypt by default)
#
#     docker compose -f deploy/compose/sharded.yml up --build --detach
#
# A further node needs a volume of its own, for its spool of clicks, and two lines in nginx/site.conf.

x-node: &node
  extends: {file: parts.yml, service: node}
  environment: &settings
    HOPWELL_LINK_STORE: cassandra://cassandra:${CASSANDRA_PASSWORD:?a password}@cassandra1,cassandra2,cassandra3/hopwell?replication=dc1:3
    HOPWELL_COORDINATOR: etcd://root:${ETCD_PASSWORD:?a password}@etcd1,etcd2,etcd3
    HOPWELL_CLICK_BUS: kafka://hopwell:${KAFKA_PASSWORD:?a password}@kafka1:9092,kafka2:9092,kafka3:9092
    HOPWELL_ANALYTICS: clickhouse://hopwell:${CLICKHOUSE_PASSWORD:?a password}@clickhouse:8123/hopwell
  depends_on: &engines
    cassandra-password: {condition: service_completed_successfully}
    etcd-password: {condition: service_completed_successfully}
    postgres: {condition: service_healthy}
    valkey: {condition: service_healthy}
    kafka1: {condition: service_healthy}
    kafka2: {condition: service_healthy}
    kafka3: {condition: service_healthy}
    clickhouse: {condition: service_healthy}

x-worker: &worker
  extends: {file: parts.yml, service: worker}
  environment:
    <<: *settings
    HOPWELL_ARCHIVE: /var/lib/hopwell-archive
  volumes: ["archive:/var/lib/hopwell-archive"]
  depends_on: *engines

x-cassandra: &cassandra
  build: cassandra
  restart: unless-stopped
  environment:
    CASSANDRA_CLUSTER_NAME: hopwell
    CASSANDRA_SEEDS: cassandra1
    CASSANDRA_ENDPOINT_SNITCH: GossipingPropertyFileSnitch
    CASSANDRA_DC: dc1
    MAX_HEAP_SIZE: 2G
    HEAP_NEWSIZE: 400M
    # By default only one node stores the password, which would be lost with that node.
    JVM_EXTRA_OPTS: -Dcassandra.system_auth.default_rf=3
  healthcheck:
    test: nodetool statusbinary | grep -qx running
    interval: 15s
    start_period: 300s

x-etcd: &etcd
  build: etcd
  restart: unless-stopped
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:2379/health"]
    interval: 5s
    start_period: 60s

x-etcd-cluster: &etcd-cluster
  ETCD_INITIAL_CLUSTER: etcd1=http://etcd1:2380,etcd2=http://etcd2:2380,etcd3=http://etcd3:2380
  ETCD_LISTEN_CLIENT_URLS: http://0.0.0.0:2379
  ETCD_LISTEN_PEER_URLS: http://0.0.0.0:2380
  ETCD_AUTO_COMPACTION_RETENTION: 24h

x-kafka: &kafka
  image: apache/kafka:4.4.0
  restart: unless-stopped
  healthcheck:
    test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9092"]
    interval: 5s
    start_period: 120s

x-kafka-cluster: &kafka-cluster
  CLUSTER_ID: hopwell-compose-kafkaA
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka1:9093,2@kafka2:9093,3@kafka3:9093
  KAFKA_LOG_DIRS: /var/lib/kafka/data
  KAFKA_LISTENERS: BROKER://:9092,CONTROLLER://:9093
  KAFKA_INTER_BROKER_LISTENER_NAME: BROKER
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: BROKER:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT
  KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
  KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
  KAFKA_SASL_MECHANISM_CONTROLLER_PROTOCOL: PLAIN
  # The broker's own credentials, and the users that may sign in.
  KAFKA_LISTENER_NAME_BROKER_PLAIN_SASL_JAAS_CONFIG: &kafka-users >-
    org.apache.kafka.common.security.plain.PlainLoginModule required
    username="hopwell" password="${KAFKA_PASSWORD:?a password}"
    user_hopwell="${KAFKA_PASSWORD:?a password}";
  KAFKA_LISTENER_NAME_CONTROLLER_PLAIN_SASL_JAAS_CONFIG: *kafka-users
  # Hopwell creates its own topics, with this replication factor.
  KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
  KAFKA_DEFAULT_REPLICATION_FACTOR: 3
  KAFKA_MIN_INSYNC_REPLICAS: 2

services:
  nginx:
    extends: {file: parts.yml, service: nginx}
    networks: {default: {ipv4_address: 172.28.0.2}, border: {}}

  node1:
    <<: *node
    networks: {default: {ipv4_address: 172.28.0.11}}
    volumes: ["node1:/var/lib/hopwell"]

  node2:
    <<: *node
    networks: {default: {ipv4_address: 172.28.0.12}}
    volumes: ["node2:/var/lib/hopwell"]

  worker1: *worker

  worker2: *worker

  postgres:
    extends: {file: parts.yml, service: postgres}
    volumes: ["postgres:/var/lib/postgresql/data"]

  valkey:
    extends: {file: parts.yml, service: valkey}

  # Cassandra's nodes must join one at a time.
  cassandra1:
    <<: *cassandra
    volumes: ["cassandra1:/var/lib/cassandra"]

  cassandra2:
    <<: *cassandra
    volumes: ["cassandra2:/var/lib/cassandra"]
    depends_on:
      cassandra1: {condition: service_healthy}

  cassandra3:
    <<: *cassandra
    volumes: ["cassandra3:/var/lib/cassandra"]
    depends_on:
      cassandra2: {condition: service_healthy}

  cassandra-password:
    build: cassandra
    entrypoint: [sh, /usr/local/bin/set-password.sh]
    environment:
      CASSANDRA_PASSWORD: ${CASSANDRA_PASSWORD:?a password}
    depends_on:
      cassandra3: {condition: service_healthy}

  etcd1:
    <<: *etcd
    environment:
      <<: *etcd-cluster
      ETCD_NAME: etcd1
      ETCD_ADVERTISE_CLIENT_URLS: http://etcd1:2379
      ETCD_INITIAL_ADVERTISE_PEER_URLS: http://etcd1:2380
    volumes: ["etcd1:/var/lib/etcd"]

  etcd2:
    <<: *etcd
    environment:
      <<: *etcd-cluster
      ETCD_NAME: etcd2
      ETCD_ADVERTISE_CLIENT_URLS: http://etcd2:2379
      ETCD_INITIAL_ADVERTISE_PEER_URLS: http://etcd2:2380
    volumes: ["etcd2:/var/lib/etcd"]

  etcd3:
    <<: *etcd
    environment:
      <<: *etcd-cluster
      ETCD_NAME: etcd3
      ETCD_ADVERTISE_CLIENT_URLS: http://etcd3:2379
      ETCD_INITIAL_ADVERTISE_PEER_URLS: http://etcd3:2380
    volumes: ["etcd3:/var/lib/etcd"]

  etcd-password:
    build: etcd
    entrypoint: [sh, /usr/local/bin/set-password.sh]
    environment:
      ETCDCTL_ENDPOINTS: http://etcd1:2379,http://etcd2:2379,http://etcd3:2379
      ROOT_PASSWORD: ${ETCD_PASSWORD:?a password}
    depends_on:
      etcd1: {condition: service_healthy}
      etcd2: {condition: service_healthy}
      etcd3: {condition: service_healthy}

  kafka1:
    <<: *kafka
    environment:
      <<: *kafka-cluster
      KAFKA_NODE_ID: 1
      KAFKA_ADVERTISED_LISTENERS: BROKER://kafka1:9092
    volumes: ["kafka1:/var/lib/kafka/data"]

  kafka2:
    <<: *kafka
    environment:
      <<: *kafka-cluster
      KAFKA_NODE_ID: 2
      KAFKA_ADVERTISED_LISTENERS: BROKER://kafka2:9092
    volumes: ["kafka2:/var/lib/kafka/data"]

  kafka3:
    <<: *kafka
    environment:
      <<: *kafka-cluster
      KAFKA_NODE_ID: 3
      KAFKA_ADVERTISED_LISTENERS: BROKER://kafka3:9092
    volumes: ["kafka3:/var/lib/kafka/data"]

  clickhouse:
    image: clickhouse/clickhouse-server:26.11
    restart: unless-stopped
    environment:
      # This user replaces `default`. Hopwell creates the database.
      CLICKHOUSE_USER: hopwell
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?a password}
    ulimits: {nofile: 262144}
    volumes: ["clickhouse:/var/lib/clickhouse"]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      start_period: 120s

networks:
  default:
    ipam:
      # The lower half is kept for the fixed addresses.
      config: [{subnet: 172.28.0.0/24, ip_range: 172.28.0.128/25}]
  # Visitors come in here. Without IPv6, Docker would relay all IPv6 visitors from one address. This
  # needs Docker 27 or later, or `ip6tables` in its settings.
  border:
    enable_ipv6: true
    ipam:
      config: [{subnet: 172.28.1.0/24}, {subnet: "fd68:6f70:7765::/64"}]

volumes:
  node1:
  node2:
  postgres:
  cassandra1:
  cassandra2:
  cassandra3:
  etcd1:
  etcd2:
  etcd3:
  kafka1:
  kafka2:
  kafka3:
  clickhouse:
  archive:
