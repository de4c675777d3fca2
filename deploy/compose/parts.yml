# The services that several-nodes.yml and sharded.yml extend. It is not for starting by itself.
#
# This file has been validated by `docker-compose config`, but it has not been run.

services:
  node:
    build:
      context: ../..
    restart: unless-stopped
    # Requests get 10 seconds to finish, and then the queued clicks are stored.
    stop_grace_period: 30s
    environment:
      HOPWELL_PUBLIC_URL: ${HOPWELL_PUBLIC_URL:?the base of short links}
      HOPWELL_ADMIN_KEY: ${HOPWELL_ADMIN_KEY:?a long random key}
      HOPWELL_DATABASE: postgres://hopwell:${POSTGRES_PASSWORD:?a password}@postgres/hopwell
      HOPWELL_SHARED_CACHE: redis://:${VALKEY_PASSWORD:?a password}@valkey
      HOPWELL_TRUSTED_PROXIES: 172.28.0.2
      HOPWELL_EDGE_TTL: ${HOPWELL_EDGE_TTL:-5min}
      HOPWELL_EDGE_PURGE: nginx+http://172.28.0.2:8081
      HOPWELL_EDGE_LOG_LISTEN: 0.0.0.0:5140
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/-/ready"]
      interval: 5s
      start_period: 120s

  worker:
    extends: {service: node}
    command: [worker]
    environment:
      HOPWELL_WORKER_LISTEN: 0.0.0.0:8081
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8081/-/ready"]

  nginx:
    build:
      context: ..
      dockerfile: compose/nginx/Dockerfile
    restart: unless-stopped
    # Port 8081 accepts purges, and must not be published.
    ports: ["80:80", "443:443"]
    environment:
      TLS_CERTIFICATE: ${TLS_CERTIFICATE:?the path of a PEM chain}
      TLS_KEY: ${TLS_KEY:?the path of its key}
    # Mount the whole directory. A mount of one file would keep the old file after a renewal.
    volumes: ["${TLS_DIR:-/etc/letsencrypt}:${TLS_DIR:-/etc/letsencrypt}:ro"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1/-/healthy"]
      interval: 5s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: hopwell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?a password}
    healthcheck:
      # Check over TCP, because while a new database is set up the server listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hopwell]
      interval: 5s
      start_period: 120s

  # Valkey is only a cache, and holds nothing that must survive a restart.
  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    user: valkey
    environment:
      VALKEY_PASSWORD: ${VALKEY_PASSWORD:?a password}
    command:
      - sh
      - -c
      - >-
        exec valkey-server --requirepass "$$VALKEY_PASSWORD" --save ''
        --maxmemory 512mb --maxmemory-policy allkeys-lru
    healthcheck:
      test: valkey-cli --no-auth-warning -a "$$VALKEY_PASSWORD" ping | grep -q PONG
      interval: 5s
