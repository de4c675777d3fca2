# Step 3, for links: they are in Cassandra, and their ids come from etcd. PostgreSQL keeps the
# directory and the clicks. On one host this shows the wiring, but it survives no loss of that host.
#
# This file has been validated by `docker-compose config`, but it has not been run.
#
# Set these, in the environment or in a file `.env` beside this one. Passwords go into URLs, so make
# them with `openssl rand -hex 24`.
#
#     HOPWELL_PUBLIC_URL  HOPWELL_ADMIN_KEY  POSTGRES_PASSWORD  VALKEY_PASSWORD
#     CASSANDRA_PASSWORD  ETCD_PASSWORD
#     TLS_CERTIFICATE  TLS_KEY  (absolute paths of PEM files)
#
#     docker compose -f deploy/compose/sharded.yml up --build --detach
#
# A further node needs a volume of its own, for its spool of clicks, and two lines in nginx/site.conf.

x-node: &node
  extends: {file: parts.yml, service: node}
  environment:
    HOPWELL_LINK_STORE: cassandra://cassandra:${CASSANDRA_PASSWORD:?a password}@cassandra1,cassandra2,cassandra3/hopwell?replication=dc1:3
    HOPWELL_COORDINATOR: etcd://root:${ETCD_PASSWORD:?a password}@etcd1,etcd2,etcd3
  depends_on:
    cassandra-password: {condition: service_completed_successfully}
    etcd-password: {condition: service_completed_successfully}
    postgres: {condition: service_healthy}
    valkey: {condition: service_healthy}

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
    # By default the password is on one node, and is lost with it.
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

services:
  nginx:
    extends: {file: parts.yml, service: nginx}
    networks: {default: {ipv4_address: 172.28.0.2}}

  node1:
    <<: *node
    networks: {default: {ipv4_address: 172.28.0.11}}
    volumes: ["node1:/var/lib/hopwell"]

  node2:
    <<: *node
    networks: {default: {ipv4_address: 172.28.0.12}}
    volumes: ["node2:/var/lib/hopwell"]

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

networks:
  default:
    ipam:
      # The lower half is kept for the fixed addresses.
      config: [{subnet: 172.28.0.0/24, ip_range: 172.28.0.128/25}]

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
