#!/bin/sh
# The image runs this once, in a new database. Its own rule lets no replica in.
echo "host replication $POSTGRES_USER samenet scram-sha-256" >> "$PGDATA/pg_hba.conf"
