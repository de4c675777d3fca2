//! Builds the files of a release, and smoke-tests each.

mod debian;
mod image;
mod smoke_test;

use std::{
    env::consts::ARCH,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

use crate::{
    engines::{install, tool},
    hopwell::{self, WITH_CLUSTER},
};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/hopwell"),
    ("fish", "share/fish/vendor_completions.d/hopwell.fish"),
    ("zsh", "share/zsh/vendor-completions/_hopwell"),
];
/// Laid out as in the repository, so that the links between them work.
const MANUAL: [&str; 6] = ["README.md", "CHANGELOG.md", "SECURITY.md", "LICENSE", "docs", "deploy"];

#[derive(clap::Args)]
pub struct Options {
    /// Where the files go
    #[arg(long, default_value = "target/dist")]
    out: PathBuf,
    /// A build to pack, in place of a new release build with the feature `cluster`
    #[arg(long)]
    program: Option<PathBuf>,
    /// A static build to pack, in place of a new release build for musl
    #[arg(long, value_name = "PROGRAM")]
    static_program: Option<PathBuf>,
}

pub async fn run(Options { out, program, static_program }: Options) -> Result<()> {
    install::debian(&["ca-certificates", "dpkg-dev", "umoci"])?;
    let program = program.map_or_else(|| hopwell::build(&WITH_CLUSTER), Ok)?;
    let static_program = static_program.map_or_else(build_static, Ok)?;
    fs::create_dir_all(&out)?;
    // Checksums are written last, so that only files that work have any.
    let (out, root) = (out.canonicalize()?, tempfile::tempdir()?);
    let checksums = out.join("SHA256SUMS");
    fs::write(&checksums, "")?;

    let binary = pack_static(&static_program, &out)?;
    lay_out(&program, &root.path().join("usr"))?;
    let stripped = root.path().join("usr/bin/hopwell");
    let libraries = debian::libraries(&stripped)?;
    let tarball = pack_tarball(root.path(), &out)?;
    let package = debian::pack(root.path(), &libraries, &out)?;
    let image = image::pack(&stripped, &libraries, &out)?;

    let unpacked = tempfile::tempdir()?;
    let mut tar = Command::new("tar");
    tool::run(tar.args(["--strip-components=1", "-xf"]).arg(&tarball).current_dir(&unpacked))?;
    tool::run(Command::new("dpkg-deb").arg("--extract").arg(&package).arg(unpacked.path()))?;
    let mut sha256sum = Command::new("sha256sum");
    for (file, tried) in [
        (&tarball, smoke_test::program(&unpacked.path().join("bin/hopwell")).await),
        (&package, smoke_test::program(&unpacked.path().join("usr/bin/hopwell")).await),
        (&binary, smoke_test::program(&binary).await),
        (&image, smoke_test::image(&image, &stripped).await),
    ] {
        tried.with_context(|| format!("{} does not work", file.display()))?;
        println!("{} ({:.1} MB)", file.display(), fs::metadata(file)?.len() as f64 / 1e6);
        sha256sum.args(file.file_name());
    }
    Ok(fs::write(checksums, tool::run(sha256sum.current_dir(&out))?)?)
}

/// Lays out the files as they are installed under `/usr` or `/usr/local`.
fn lay_out(program: &Path, prefix: &Path) -> Result<()> {
    let place = |path: &str| {
        let path = prefix.join(path);
        fs::create_dir_all(path.parent().unwrap_or(prefix)).map(|()| path)
    };
    tool::run(Command::new("strip").arg(program).arg("-o").arg(place("bin/hopwell")?))?;
    for (shell, path) in COMPLETIONS {
        fs::write(place(path)?, tool::run(Command::new(program).args(["completions", shell]))?)?;
    }
    let pages = place("share/man/man1")?;
    tool::run(Command::new(program).arg("manual").arg(&pages))?;
    tool::run(Command::new("gzip").args(["-9", "--no-name", "--recursive"]).arg(pages))?;

    let docs = place("share/doc/hopwell/copyright")?.with_file_name("");
    fs::copy(format!("{ROOT}/LICENSE"), docs.join("copyright"))?;
    // Only what is committed, since `deploy` may hold an operator's secrets.
    let files = tool::run(Command::new("git").arg("ls-files").args(MANUAL).current_dir(ROOT))?;
    tool::run(Command::new("cp").arg("--parents").args(files.lines()).arg(docs).current_dir(ROOT))?;
    tool::run(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(prefix)).map(drop)
}

fn pack_tarball(root: &Path, out: &Path) -> Result<PathBuf> {
    let name = format!("hopwell-{VERSION}-{ARCH}-linux");
    let file = out.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--sort=name", "--owner=0", "--group=0", "--numeric-owner"]);
    // Under `/usr/local`, zsh looks in another directory.
    tar.arg("--transform=s,zsh/vendor-completions,zsh/site-functions,");
    tar.arg(format!("--transform=s/^usr/{name}/")).arg("-czf").arg(&file).arg("usr");
    tool::run(tar.current_dir(root)).map(|_| file)
}

fn pack_static(program: &Path, out: &Path) -> Result<PathBuf> {
    let needs = tool::run(Command::new("readelf").arg("--dynamic").arg(program))?;
    ensure!(!needs.contains("(NEEDED)"), "{} needs shared libraries", program.display());
    let file = out.join(format!("hopwell-{VERSION}-{ARCH}-linux-static"));
    tool::run(Command::new("strip").arg(program).arg("-o").arg(&file)).map(|_| file)
}

/// Leaves out `cluster`, because librdkafka needs OpenSSL and a C++ compiler, and Debian has neither
/// for musl.
fn build_static() -> Result<PathBuf> {
    let target = format!("{ARCH}-unknown-linux-musl");
    install::debian(&["musl-tools"])?;
    tool::run(Command::new("rustup").args(["target", "add", &target]))?;
    hopwell::build(&["--package=hopwell", "--target", &target])
}
