//! The `hopwell` program: commands, settings and wiring. It is the only crate that chooses back
//! ends.

mod admin;
mod backends;
mod client;
mod clock;
mod doctor;
mod output;
mod serve;
mod settings;
mod toml_file;
#[cfg(feature = "cluster")]
mod worker;

use std::{fs, io, path::PathBuf, process::ExitCode};

use anyhow::Context;
use clap::{
    CommandFactory, Parser, Subcommand,
    error::{ContextKind, ContextValue},
};
use mimalloc::MiMalloc;
use settings::Flags;

/// With the C library's allocator, a visit over TLS takes up to an eighth more CPU time.
#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// A URL shortener in one binary.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server
    Serve(Flags),
    /// Move clicks from Kafka into analytics, and into the archive
    Worker(Flags),
    /// Check a deployment, and say what to change; takes the server's settings
    Doctor(Flags),
    #[command(flatten)]
    Client(Box<client::Command>),
    /// Work on the server's storage directly, without a key
    Admin(admin::Admin),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write a manual page for each command into a directory
    Manual { dir: PathBuf },
}

fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| without_credentials(error).exit());
    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", output::printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

#[tokio::main]
async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Serve(flags) => serve::run(&flags).await,
        #[cfg(feature = "cluster")]
        Command::Worker(flags) => worker::run(&flags).await,
        #[cfg(not(feature = "cluster"))]
        Command::Worker(_) => anyhow::bail!(backends::NEEDS_CLUSTER),
        Command::Doctor(flags) => doctor::run(&flags).await,
        Command::Client(command) => command.run().await,
        Command::Admin(admin) => admin.run().await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hopwell", &mut script);
            Ok(output::line(String::from_utf8(script)?)?)
        }
        Command::Manual { dir } => fs::create_dir_all(&dir)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &dir))
            .with_context(|| format!("cannot write to {}", dir.display())),
    }
}

fn without_credentials(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidSubcommand, ContextKind::InvalidValue]
    {
        if let Some(ContextValue::String(typed)) = error.get(kind) {
            error.insert(kind, ContextValue::String(output::without_credentials(typed)));
        }
    }
    error
}

/// Detects a closed standard output, as with `hopwell links | head`.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
