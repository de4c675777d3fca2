# Step 1: one node, with everything in SQLite.
#
# This file has been validated by `docker-compose config`, but it has not been run.
#
# It reads HOPWELL_PUBLIC_URL and HOPWELL_ADMIN_KEY from a file `.env` beside it. See docs/operations/deploying.md.
# It serves ports 80 and 443, with certificates from Let's Encrypt. For a proxy in front, use behind-proxy.yml.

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
      HOPWELL_LISTEN: "[::]:8080"
      HOPWELL_HTTPS_LISTEN: "[::]:8443"
    ports: ["80:8080", "443:8443"]
    volumes: ["data:/var/lib/hopwell"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/-/ready"]
      interval: 5s
      start_period: 60s

networks:
  # Without IPv6, Docker would relay all IPv6 visitors from one address. This needs Docker 27 or
  # later, or `ip6tables` in its settings.
  default:
    enable_ipv6: true
    ipam:
      config: [{subnet: 172.28.0.0/24}, {subnet: "fd68:6f70:7765::/64"}]

volumes:
  data:
