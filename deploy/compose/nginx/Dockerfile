# Debian's nginx, since the purge module loads into no other build. The context is `deploy`.

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl libnginx-mod-http-cache-purge nginx \
    && rm -rf /var/lib/apt/lists/* \
    && ln -sf /dev/stderr /var/log/nginx/error.log \
    && ln -sf /dev/stdout /var/log/nginx/failures.log
COPY nginx/ /etc/nginx/
COPY compose/nginx/site.conf /etc/nginx/
COPY compose/nginx/start.sh /usr/local/bin/
EXPOSE 80 443
# SIGQUIT makes nginx let requests finish.
STOPSIGNAL SIGQUIT
CMD ["sh", "/usr/local/bin/start.sh"]
