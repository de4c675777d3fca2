//! nginx, and the other programs that the tests of `deploy` run, are only installed: each test
//! starts its own.

use crate::engines::{Engine, install};

pub(super) static ENGINE: Engine = Engine {
    names: &["nginx"],
    follows: None,
    install: || {
        install::debian(&["nginx", "libnginx-mod-http-cache-purge"])?;
        let programs = ["curl", "docker-compose", "openssl"];
        programs.into_iter().try_for_each(|name| install::program(name, name))
    },
    // Debian's, whatever is on `PATH`, since the module loads into no other build.
    start: |_| Ok(vec!["file:///usr/sbin/nginx".to_owned()]),
};
