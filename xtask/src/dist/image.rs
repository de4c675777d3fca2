//! The OCI image, which holds the program, the libraries that it needs and the root certificates.

use std::{
    env::consts::ARCH,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use super::{ROOT, VERSION};
use crate::engines::tool;

/// The `Dockerfile`'s user gets the same id, so that both images can use one volume.
const USER_ID: u32 = 999;
const WRITABLE: [&str; 2] = ["var/lib/hopwell", "var/lib/hopwell-archive"];
const ROOT_CERTIFICATES: &str = "/etc/ssl/certs/ca-certificates.crt";
const CONFIG: [&str; 10] = [
    "--config.entrypoint=/usr/local/bin/hopwell",
    "--config.cmd=serve",
    "--config.env=PATH=/usr/local/bin",
    "--config.env=HOPWELL_LISTEN=0.0.0.0:8080",
    "--config.env=HOPWELL_DATA_DIR=/var/lib/hopwell",
    "--config.volume=/var/lib/hopwell",
    "--config.exposedports=8080/tcp",
    "--config.exposedports=8443/tcp",
    "--config.label=org.opencontainers.image.title=Hopwell",
    concat!("--config.label=org.opencontainers.image.version=", env!("CARGO_PKG_VERSION")),
];

/// `libraries` lists Debian packages as a `Depends` field does.
pub fn pack(program: &Path, libraries: &str, out: &Path) -> Result<PathBuf> {
    let stage = tempfile::tempdir()?;
    let (root, layer) = (stage.path().join("root"), stage.path().join("layer.tar"));
    lay_out(program, libraries, &root)?;
    let tar = |owner: u32| {
        let mut tar = Command::new("tar");
        tar.args(["--sort=name", "--numeric-owner"]).current_dir(&root);
        tar.args([format!("--owner={owner}"), format!("--group={owner}")]);
        tar
    };
    tool::run(tar(0).arg("-cf").arg(&layer).arg("."))?;
    // A new volume takes the owner of its directory.
    WRITABLE.iter().try_for_each(|dir| fs::create_dir(root.join(dir)))?;
    tool::run(tar(USER_ID).args(["--mode=700", "-rf"]).arg(&layer).args(WRITABLE))?;

    let (image, user) = (format!("--image=layout:{VERSION}"), format!("{USER_ID}:{USER_ID}"));
    let umoci = |args: &[&str]| tool::run(Command::new("umoci").args(args).current_dir(&stage));
    umoci(&["init", "--layout=layout"])?;
    umoci(&["new", &image])?;
    umoci(&["raw", "add-layer", &image, "layer.tar"])?;
    umoci(&[&["config", &image, "--config.user", &user][..], &CONFIG].concat())?;
    umoci(&["gc", "--layout=layout"])?;
    let file = out.join(format!("hopwell-{VERSION}-{ARCH}-linux.oci.tar"));
    let mut archive = tar(0);
    archive.current_dir(stage.path().join("layout")).arg("-cf").arg(&file);
    tool::run(archive.args(["oci-layout", "index.json", "blobs"])).map(|_| file)
}

fn lay_out(program: &Path, libraries: &str, root: &Path) -> Result<()> {
    let write = |path: &str, content: &[u8]| {
        let path = root.join(path.trim_start_matches('/'));
        fs::create_dir_all(path.parent().unwrap_or(root)).and_then(|()| fs::write(path, content))
    };
    let copy = |from: &Path, to: &str| {
        write(to, b"").and_then(|()| fs::copy(from, root.join(to.trim_start_matches('/'))))
    };
    copy(program, "usr/local/bin/hopwell")?;
    copy(&Path::new(ROOT).join("LICENSE"), "usr/share/doc/hopwell/copyright")?;
    let linked = tool::run(Command::new("ldd").arg(program))?;
    for library in linked.split_whitespace().filter(|word| word.starts_with('/')) {
        copy(library.as_ref(), library)?;
    }
    copy("/usr/lib/os-release".as_ref(), "etc/os-release")?;
    write(ROOT_CERTIFICATES, &mozillas_roots()?)?;

    let packages = libraries.split(',').flat_map(|entry| entry.split_whitespace().next());
    for package in packages.chain(["ca-certificates"]) {
        let copyright = format!("/usr/share/doc/{package}/copyright");
        copy(copyright.as_ref(), &copyright)?;
        // Vulnerability scanners look here for the packages' versions.
        let status = tool::run(Command::new("dpkg-query").args(["--status", package]))?;
        write(&format!("var/lib/dpkg/status.d/{package}"), status.as_bytes())?;
    }
    let user = format!("hopwell:x:{USER_ID}:{USER_ID}::/var/lib/hopwell:\n");
    write("etc/passwd", user.as_bytes())?;
    write("etc/group", format!("hopwell:x:{USER_ID}:\n").as_bytes())?;
    tool::run(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(root))?;
    tool::run(Command::new("mkdir").arg("--mode=1777").arg(root.join("tmp"))).map(drop)
}

/// Does not use this machine's bundle, which may also trust a company's own authority.
fn mozillas_roots() -> Result<Vec<u8>> {
    let files = tool::run(Command::new("dpkg-query").args(["--listfiles", "ca-certificates"]))?;
    let roots =
        files.lines().filter(|file| file.starts_with("/usr/share/ca-certificates/mozilla/"));
    Ok(roots.map(fs::read).collect::<Result<Vec<_>, _>>()?.join(&b'\n'))
}
