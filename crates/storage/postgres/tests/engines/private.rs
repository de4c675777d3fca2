//! Servers of a test's own, which it may stop, promote and configure.

use std::{
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
};

use hopwell_testkit::engines::{unique, user_id};
use tempfile::TempDir;

pub struct Server {
    dir: TempDir,
    password: String,
    port: u16,
}

impl Server {
    /// It is not started yet.
    pub fn new() -> Self {
        let server = Self::without_data(unique("pw"));
        server.write("password", &server.password);
        let options = "--username=hopwell --pwfile=password --auth=scram-sha-256 --encoding=UTF8";
        server.run("initdb", &format!("{options} --locale=C --no-sync data"));
        server.write(
            "data/postgresql.conf",
            "listen_addresses = '127.0.0.1'\nunix_socket_directories = ''\nshared_buffers = 8MB\n\
             dynamic_shared_memory_type = mmap\nfsync = off\n",
        );
        server
    }

    /// A running replica of this one.
    pub fn replica(&self) -> Self {
        let replica = Self::without_data(self.password.clone());
        let options = "--write-recovery-conf --checkpoint=fast --no-sync --pgdata=data";
        replica.run("pg_basebackup", &format!("{options} --dbname={}", self.url()));
        replica.control("start");
        replica
    }

    fn without_data(password: String) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = Self { dir: tempfile::tempdir().unwrap(), password, port };
        server.hand_over();
        server
    }

    pub fn url(&self) -> String {
        format!("postgres://hopwell:{}@127.0.0.1:{}/postgres", self.password, self.port)
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.dir().join(file), text).unwrap();
        self.hand_over();
    }

    /// Runs `pg_ctl`, and waits until it is done.
    pub fn control(&self, action: &str) {
        self.run("pg_ctl", &format!("{action} -w -t 300 -D data -l log -o -p{}", self.port));
    }

    fn run(&self, program: &str, arguments: &str) {
        let output = self.command(program, arguments).output().unwrap();
        let log = fs::read_to_string(self.dir().join("log")).unwrap_or_default();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{program}: {complaint}\n{log}");
    }

    /// PostgreSQL's programs refuse to run as root.
    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(if user_id() == 0 { "setpriv" } else { "env" });
        if user_id() == 0 {
            command.args(["--reuid=postgres", "--regid=postgres", "--init-groups"]);
        }
        command.arg(installed(program)).args(arguments.split(' ')).current_dir(self.dir());
        command
    }

    fn hand_over(&self) {
        if user_id() == 0 {
            let chown = Command::new("chown").args(["-R", "postgres:"]).arg(self.dir()).status();
            assert!(chown.unwrap().success());
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // This fails if it has been stopped already.
        let _ = self.command("pg_ctl", "stop -m immediate -D data").output();
    }
}

/// The newest where Debian keeps them, or else the one on `PATH`.
fn installed(program: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let found = versions.map(|version| version.path().join("bin").join(program));
    found.filter(|path| path.exists()).max().unwrap_or(program.into())
}
