//! A real PgBouncer of a test's own.

use std::{fs, process::Command};

use tempfile::TempDir;
use url::Url;

use crate::{Daemon, engines, ports};

/// A PgBouncer that listens on 127.0.0.1, and is stopped when dropped.
pub struct PgBouncer {
    url: Url,
    _daemon: Daemon,
    _dir: TempDir,
}

impl PgBouncer {
    /// `settings` are lines of its section `[pgbouncer]`.
    pub fn before(server: &str, settings: &str) -> Self {
        let (mut url, dir) = (Url::parse(server).unwrap(), tempfile::tempdir().unwrap());
        let [address] = ports::free();
        let (user, password) = (url.username(), url.password().unwrap_or_default());
        fs::write(dir.path().join("users"), format!("\"{user}\" \"{password}\"\n")).unwrap();
        let config = format!(
            "[databases]\n* = host={} port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n\
             {settings}\n",
            url.host_str().unwrap(),
            url.port().unwrap_or(5432),
            address.port()
        );
        fs::write(dir.path().join("pgbouncer.ini"), config).unwrap();

        let mut command = Command::new(engines::url("pgbouncer").trim_start_matches("file://"));
        // PgBouncer refuses to run as root, but can switch user once it has read its files.
        command.args((engines::user_id() == 0).then_some("--user=nobody")).arg("pgbouncer.ini");
        #[cfg(unix)]
        fs::set_permissions(&dir, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(address.port())).unwrap();
        Self { url, _daemon: Daemon::start(&command, dir.path(), address), _dir: dir }
    }

    /// Returns the database's URL through PgBouncer.
    pub fn url(&self) -> &str {
        self.url.as_str()
    }
}
