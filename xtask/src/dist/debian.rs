//! The Debian package.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use super::{ROOT, VERSION};
use crate::engines::tool;

pub fn pack(root: &Path, libraries: &str, out: &Path) -> Result<PathBuf> {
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
        .replace("{{libraries}}", libraries);
    fs::write(root.join("DEBIAN/control"), control)?;
    fs::set_permissions(root, Permissions::from_mode(0o755))?;

    let file = out.join(format!("hopwell_{VERSION}_{}.deb", architecture.trim()));
    let mut build = Command::new("dpkg-deb");
    tool::run(build.args(["--root-owner-group", "-Zgzip", "--build"]).arg(root).arg(&file))?;
    Ok(file)
}

/// Returns the Debian packages of the libraries that the program links against, as in
/// `libc6 (>= 2.34), libssl3 (>= 3.0.0)`.
pub fn libraries(program: &Path) -> Result<String> {
    // The tool does not run without this file.
    let stage = tempfile::tempdir()?;
    fs::create_dir(stage.path().join("debian"))?;
    fs::write(stage.path().join("debian/control"), "")?;
    let found =
        tool::run(Command::new("dpkg-shlibdeps").arg("-O").arg(program).current_dir(&stage))?;
    Ok(found.trim().trim_start_matches("shlibs:Depends=").into())
}
