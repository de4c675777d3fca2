# Hopwell with every back end. This image has never been built: no test has a Docker engine.

FROM rust:1.95-bookworm AS build
# For librdkafka, which is compiled from source.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ libssl-dev make pkg-config
WORKDIR /source
COPY . .
RUN cargo build --release --locked --features cluster --bin hopwell

FROM debian:bookworm-slim
# curl is for the health check, and libssl for librdkafka. A new volume takes its directory's owner.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl libssl3 \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 999 hopwell \
    && useradd --system --uid 999 --gid hopwell hopwell \
    && install -d -o hopwell -m 700 /var/lib/hopwell /var/lib/hopwell-archive
COPY --from=build /source/target/release/hopwell /usr/local/bin/
USER hopwell
ENV HOPWELL_LISTEN=0.0.0.0:8080 HOPWELL_DATA_DIR=/var/lib/hopwell
VOLUME /var/lib/hopwell
EXPOSE 8080 8443
ENTRYPOINT ["hopwell"]
CMD ["serve"]
