# Debian's etcd, which is the one that Hopwell is tested against.

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl etcd-client etcd-server \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o etcd -m 700 /var/lib/etcd
COPY set-password.sh /usr/local/bin/
USER etcd
CMD ["etcd", "--data-dir", "/var/lib/etcd/data"]
