#!/bin/sh
# Turns on authentication, with root as the only user. After that, calls without a password fail.
set -e

if users=$(etcdctl user list 2>/dev/null); then
    [ "$users" = root ] || etcdctl user add "root:$ROOT_PASSWORD"
    etcdctl user grant-role root root
    etcdctl auth enable
fi
etcdctl --user "root:$ROOT_PASSWORD" user get root
