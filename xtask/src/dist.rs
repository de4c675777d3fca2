//! Builds a tarball and a Debian package, and smoke-tests each.

mod smoke_test;

use std::{
    env::consts::ARCH,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};

use crate::{engines::tool, hopwell};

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
    /// Where the two files go
    #[arg(long, default_value = "target/dist")]
    out: PathBuf,
    /// A build to pack, in place of a new release build with the feature `cluster`
    #[arg(long)]
    program: Option<PathBuf>,
}

pub async fn run(Options { out, program }: Options) -> Result<()> {
    let program = program.map_or_else(|| hopwell::build("hopwell", "cluster"), Ok)?;
    fs::create_dir_all(&out)?;
    let (out, stage) = (out.canonicalize()?, tempfile::tempdir()?);
    let root = stage.path().join("root");
    lay_out(&program, &root.join("usr"))?;
    let (tarball, package) = (pack_tarball(&root, &out)?, pack_deb(stage.path(), &root, &out)?);

    let unpacked = tempfile::tempdir()?;
    let mut tar = Command::new("tar");
    tool::run(tar.args(["--strip-components=1", "-xf"]).arg(&tarball).current_dir(&unpacked))?;
    tool::run(Command::new("dpkg-deb").arg("--extract").arg(&package).arg(unpacked.path()))?;
    for (file, program) in [(tarball, "bin/hopwell"), (package, "usr/bin/hopwell")] {
        let tried = smoke_test::run(&unpacked.path().join(program)).await;
        tried.with_context(|| format!("{} does not work", file.display()))?;
        println!("{} ({:.1} MB)", file.display(), fs::metadata(&file)?.len() as f64 / 1e6);
    }
    Ok(())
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
    tar.arg(format!("--transform=s/^usr/{name}/")).arg("-czf").arg(&file).arg("usr");
    tool::run(tar.current_dir(root)).map(|_| file)
}

fn pack_deb(stage: &Path, root: &Path, out: &Path) -> Result<PathBuf> {
    let source = Path::new(ROOT).join("deploy/debian");
    let install = |name: &str, dir: &str, mode: &str| {
        let mut install = Command::new("install");
        tool::run(
            install.args(["-D", "-m", mode]).arg(source.join(name)).arg(root.join(dir).join(name)),
        )
    };
    install("hopwell.service", "lib/systemd/system", "644")?;
    for script in ["postinst", "prerm", "postrm"] {
        install(script, "DEBIAN", "755")?;
    }
    let size = tool::run(Command::new("du").args(["-sk", "usr"]).current_dir(root))?;
    let architecture = tool::run(Command::new("dpkg").arg("--print-architecture"))?;
    let control = fs::read_to_string(source.join("control"))?
        .replace("{{version}}", VERSION)
        .replace("{{architecture}}", architecture.trim())
        .replace("{{size}}", size.split('\t').next().unwrap_or_default())
        .replace("{{libraries}}", &libraries(stage, &root.join("usr/bin/hopwell"))?);
    fs::write(root.join("DEBIAN/control"), control)?;
    fs::set_permissions(root, Permissions::from_mode(0o755))?;

    let file = out.join(format!("hopwell_{VERSION}_{}.deb", architecture.trim()));
    let mut build = Command::new("dpkg-deb");
    tool::run(build.args(["--root-owner-group", "-Zgzip", "--build"]).arg(root).arg(&file))?;
    Ok(file)
}

/// Returns the Debian packages of the libraries that the program links against.
fn libraries(stage: &Path, program: &Path) -> Result<String> {
    // The tool does not run without this file.
    fs::create_dir(stage.join("debian"))?;
    fs::write(stage.join("debian/control"), "")?;
    let found =
        tool::run(Command::new("dpkg-shlibdeps").arg("-O").arg(program).current_dir(stage))?;
    Ok(found.trim().trim_start_matches("shlibs:Depends=").into())
}
