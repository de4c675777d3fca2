#!/bin/sh
# Closes the cluster to all but root. Once it is closed, a call without a password fails.
set -e

if users=$(etcdctl user list 2>/dev/null); then
    [ "$users" = root ] || etcdctl user add "root:$ROOT_PASSWORD"
    etcdctl user grant-role root root
    etcdctl auth enable
fi
etcdctl --user "root:$ROOT_PASSWORD" user get root
