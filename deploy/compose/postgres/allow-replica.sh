#!/bin/sh
# The image runs this once, in a new database. Its default pg_hba.conf admits no replica.
echo "host replication $POSTGRES_USER samenet scram-sha-256" >> "$PGDATA/pg_hba.conf"
