use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    ops::Deref,
    path::PathBuf,
    process::{Child, Command, Output, Stdio},
};

use tempfile::TempDir;

use super::Caller;

/// The built binary, in a working directory of its own and with none of the machine's settings.
pub struct Program {
    dir: TempDir,
    variables: Vec<(String, String)>,
    /// Shell commands to run before it, in its process.
    pub preamble: Option<&'static str>,
}

/// A running `hopwell serve`. It dereferences to a caller with the key that it printed, if any.
pub struct Server {
    caller: Caller,
    child: Child,
    pub greeting: String,
    log: PathBuf,
}

impl Program {
    pub fn new() -> Self {
        let variables = vec![("HOPWELL_LISTEN".into(), "127.0.0.1:0".into())];
        Self { dir: tempfile::tempdir().unwrap(), variables, preamble: None }
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn command(&self, args: &[&str]) -> Command {
        let binary = env!("CARGO_BIN_EXE_hopwell");
        let mut command = Command::new(if self.preamble.is_some() { "/bin/sh" } else { binary });
        if let Some(preamble) = self.preamble {
            command.args(["-c", &format!("{preamble}; exec \"$@\""), "sh", binary]);
        }
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("HOPWELL_")) {
            command.env_remove(name);
        }
        command.args(args).envs(self.variables.clone()).current_dir(&self.dir);
        command
    }

    pub fn output(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    pub fn output_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        fs::write(self.path("input"), input).unwrap();
        self.command(args).stdin(File::open(self.path("input")).unwrap()).output().unwrap()
    }

    /// Runs a command that must succeed, and gives what it printed.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        let output = self.output(args);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    /// Runs a command that must fail with one line that has `cause` in it, and gives the line.
    #[track_caller]
    pub fn fails(&self, args: &[&str], cause: &str) -> String {
        let mut command = self.command(args);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // A server that starts after all would never end.
        if let Some(printed) = BufReader::new(child.stdout.take().unwrap()).lines().next() {
            child.kill().unwrap();
            child.wait().unwrap();
            panic!("{args:?} printed {printed:?}");
        }
        let output = child.wait_with_output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), error.lines().count()), (Some(1), 1), "{error}");
        assert!(error.contains(cause), "no {cause:?} in {error}");
        error
    }

    /// Runs `hopwell doctor`, which must print these findings, and no other failure.
    #[track_caller]
    pub fn doctor(&self, flags: &[&str], wanted: &[&str]) {
        let output = self.output(&[&["doctor"], flags].concat());
        let printed = String::from_utf8(output.stdout).unwrap();
        let findings = Vec::from_iter(printed.split_whitespace()).join(" ");
        for finding in wanted {
            assert!(findings.contains(finding), "no {finding:?} in\n{printed}");
        }
        let failures = wanted.iter().filter(|finding| finding.starts_with("FAIL")).count();
        assert_eq!(findings.matches("FAIL").count(), failures, "{printed}");
        assert_eq!(output.status.success(), failures == 0);
    }

    pub fn serve(&self, flags: &[&str]) -> Server {
        let log = self.path("log");
        let mut command = self.command(&[&["serve"], flags].concat());
        let mut child =
            command.stdout(Stdio::piped()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let mut greeting = String::new();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        while !greeting.contains("curl ") && stdout.read_line(&mut greeting).unwrap() > 0 {}
        let word = |wanted: fn(&&str) -> bool| greeting.split_whitespace().find(wanted);
        let base = word(|word| word.ends_with("/api/v1/shorten")).unwrap_or_default();
        let key = word(|word| word.starts_with("hw_")).unwrap_or_default();
        let caller = Caller::new(base.trim_end_matches("/api/v1/shorten").to_owned(), key);
        let server = Server { caller, child, greeting, log };
        assert!(!server.base.is_empty(), "it did not start: {}", server.log());
        server
    }

    /// `hopwell worker`. It dereferences to a caller of its health and metrics.
    #[allow(dead_code, reason = "only the tests on real engines have workers")]
    pub fn work(&self, flags: &[&str]) -> Server {
        let log = self.path(&hopwell_testkit::engines::unique("log"));
        let mut command =
            self.command(&[&["worker", "--worker-listen=127.0.0.1:0"], flags].concat());
        let mut child =
            command.stdout(Stdio::piped()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let mut greeting = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut greeting).unwrap();
        let base = greeting.split_whitespace().find_map(|word| word.strip_suffix("/-/metrics"));
        let caller = Caller::new(base.unwrap_or_default().to_owned(), "none");
        let worker = Server { caller, child, greeting, log };
        assert!(!worker.base.is_empty(), "it did not start: {}", worker.log());
        worker
    }
}

impl Server {
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// The one-time link that it printed, on the address where it listens.
    #[track_caller]
    pub fn set_up_link(&self) -> String {
        let (_, rest) = self.greeting.split_once("/-/welcome/").expect("a set-up link");
        format!("{}/-/welcome/{}", self.base, rest.lines().next().unwrap())
    }

    pub fn address(&self) -> &str {
        self.base.trim_start_matches("http://")
    }

    #[cfg(unix)]
    pub fn ask_to_stop(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("/bin/sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for a successful end, and gives the whole log.
    #[cfg(unix)]
    pub fn stopped(mut self) -> String {
        assert!(self.child.wait().unwrap().success(), "{}", self.log());
        self.log()
    }
}

impl Deref for Server {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}

/// Ends the server as `kill -9` does.
impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
