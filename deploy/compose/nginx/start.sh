#!/bin/sh
# Starts nginx, and reloads it within a minute of a renewal of its certificate.
set -eu

for file in "$TLS_CERTIFICATE" "$TLS_KEY"; do
    if [ ! -r "$file" ]; then
        echo "cannot read $file; set TLS_DIR to a directory that has it, and what it links to" >&2
        exit 1
    fi
done
mkdir -p /run/tls
ln -sf "$TLS_CERTIFICATE" /run/tls/fullchain.pem
ln -sf "$TLS_KEY" /run/tls/privkey.pem

checksum() {
    cat "$TLS_CERTIFICATE" "$TLS_KEY" | cksum
}

loaded=$(checksum)
while sleep 60 && kill -0 $$; do
    current=$(checksum)
    # Halfway through a renewal the two files do not match, so the reload fails and is tried again.
    if [ "$current" != "$loaded" ] && nginx -s reload; then
        loaded=$current
    fi
done &

exec nginx -g 'daemon off;'
