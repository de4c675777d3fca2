#!/bin/sh
# Replaces the superuser's well-known password, unless that has been done. The user appears only
# some time after a quorum of the nodes is up.

run() {
    cqlsh cassandra1 --username cassandra --password "$1" --execute "$2"
}

for _ in $(seq 60); do
    run "$CASSANDRA_PASSWORD" "SELECT key FROM system.local" && exit 0
    run cassandra "ALTER ROLE cassandra WITH PASSWORD = '$CASSANDRA_PASSWORD'"
    sleep 5
done
exit 1
