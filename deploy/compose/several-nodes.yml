# Step 2: two nodes behind nginx, on PostgreSQL with a replica, and Valkey.
#
# This file has been validated by `docker-compose config`, but it has not been run.
#
# Set these, in the environment or in a file `.env` beside this one. Passwords go into URLs, so make
# them with `openssl rand -hex 24`.
#
#     HOPWELL_PUBLIC_URL  HOPWELL_ADMIN_KEY  POSTGRES_PASSWORD  VALKEY_PASSWORD
#     TLS_CERTIFICATE  TLS_KEY  (absolute paths of PEM files)
#     TLS_DIR  (a directory that has both, and what they link to; /etc/letsencrypt by default)
#
#     docker compose -f deploy/compose/several-nodes.yml up --build --detach
#
# A further node needs a volume of its own, for its spool of clicks, and two lines in nginx/site.conf.

x-node: &node
  extends: {file: parts.yml, service: node}
  environment:
    HOPWELL_DATABASE_REPLICAS: postgres://hopwell:${POSTGRES_PASSWORD:?a password}@replica/hopwell
  depends_on:
    postgres: {condition: service_healthy}
    replica: {condition: service_healthy}
    valkey: {condition: service_healthy}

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

  postgres:
    extends: {file: parts.yml, service: postgres}
    # Keep enough WAL for the replica to catch up after a pause.
    command: [postgres, -c, wal_keep_size=1GB]
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./postgres/allow-replica.sh:/docker-entrypoint-initdb.d/allow-replica.sh:ro

  replica:
    extends: {file: parts.yml, service: postgres}
    user: postgres
    command:
      - sh
      - -ec
      - |
        if [ ! -s "$$PGDATA/PG_VERSION" ]; then
          PGPASSWORD="$$POSTGRES_PASSWORD" pg_basebackup --host postgres --username hopwell \
            --pgdata "$$PGDATA" --write-recovery-conf --checkpoint fast
        fi
        chmod 700 "$$PGDATA"
        exec postgres
    volumes: ["replica:/var/lib/postgresql/data"]
    depends_on:
      postgres: {condition: service_healthy}

  valkey:
    extends: {file: parts.yml, service: valkey}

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
  replica:
