# In place of one-box.yml, if a reverse proxy on the host provides HTTPS. Both use the same volume.
#
# This file has been validated by `docker-compose config`, but it has not been run.
#
#     export HOPWELL_PUBLIC_URL=https://sho.rt HOPWELL_ADMIN_KEY=$(openssl rand -hex 24)
#     docker compose -f deploy/compose/behind-proxy.yml up --build --detach
#
# It listens on the host's loopback only. See docs/operations/reverse-proxy.md.

services:
  hopwell:
    build:
      context: ../..
    restart: unless-stopped
    # Requests get 10 seconds to finish, and then the queued clicks are stored.
    stop_grace_period: 30s
    environment:
      HOPWELL_PUBLIC_URL: ${HOPWELL_PUBLIC_URL:?the base of short links}
      HOPWELL_ADMIN_KEY: ${HOPWELL_ADMIN_KEY:?a long random key}
      # The network's gateway, from which connections to the published port come.
      HOPWELL_TRUSTED_PROXIES: 172.28.0.1
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/var/lib/hopwell"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/-/ready"]
      interval: 5s
      start_period: 60s

networks:
  default:
    ipam:
      config: [subnet: 172.28.0.0/24]

volumes:
  data:
