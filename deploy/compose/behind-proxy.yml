# Makes one-box.yml speak plain HTTP on the host's loopback, for a reverse proxy on the host.
#
#     docker compose -f deploy/compose/one-box.yml -f deploy/compose/behind-proxy.yml up --build --detach
#
# It needs Compose 2.24.4 or later.

services:
  hopwell:
    environment:
      HOPWELL_HTTPS_LISTEN: none
      # The network's gateway, from which connections to the published port come.
      HOPWELL_TRUSTED_PROXIES: 172.28.0.1
    ports: !override ["127.0.0.1:8080:8080"]
