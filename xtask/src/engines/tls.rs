//! One certificate authority, and one certificate from it that every engine presents.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use hopwell_testkit::engines::state_dir;

use super::{install, state, tool};

/// Java insists on one. The file's permissions are what protects the key.
pub const KEY_STORE_PASSWORD: &str = "hopwell";

pub struct Tls {
    pub ca: PathBuf,
    pub certificate: PathBuf,
    pub key: PathBuf,
    /// The certificate and its key as PKCS #12, for Java.
    pub key_store: PathBuf,
}

impl Tls {
    /// Generates the files on first use.
    pub fn shared() -> Result<Self> {
        let _lock = state::lock(&state_dir(), "tls")?;
        let dir = state_dir().join("tls");
        if !dir.exists() {
            install::program("openssl", "openssl")?;
            let draft = dir.with_extension("new");
            fs::create_dir_all(&draft)?;
            generate(&draft)?;
            fs::rename(draft, &dir)?;
        }
        Ok(Self {
            ca: dir.join("ca.pem"),
            certificate: dir.join("server.pem"),
            key: dir.join("server.key"),
            key_store: dir.join("server.p12"),
        })
    }

    /// Succeeds if a client that trusts only our authority can shake hands on the port.
    pub fn handshake(&self, port: u16) -> Result<()> {
        let mut command = tool::client("openssl");
        command.args(["s_client", "-connect", &format!("127.0.0.1:{port}")]);
        command.args(["-verify_return_error", "-verify_ip", "127.0.0.1", "-CAfile"]).arg(&self.ca);
        tool::run(&mut command).map(drop)
    }

    /// `url` with the parameter by which Hopwell trusts our authority.
    pub fn trusted(&self, url: &str) -> String {
        format!("{url}?tls_ca={}", self.ca.display())
    }
}

fn generate(dir: &Path) -> Result<()> {
    let openssl = |arguments: &str| {
        tool::run(Command::new("openssl").args(arguments.split(' ')).current_dir(dir))
    };
    // An empty configuration, since the system's would mark the server as an authority too.
    let new_certificate = "req -x509 -config /dev/null -days 3650 -noenc \
                           -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    openssl(&format!(
        "{new_certificate} -subj /CN=hopwell-test-ca -keyout ca.key -out ca.pem \
         -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign"
    ))?;
    openssl(&format!(
        "{new_certificate} -subj /CN=localhost -keyout server.key -out server.pem \
         -CA ca.pem -CAkey ca.key -addext basicConstraints=critical,CA:FALSE \
         -addext extendedKeyUsage=serverAuth -addext subjectAltName=IP:127.0.0.1,DNS:localhost"
    ))?;
    openssl(&format!(
        "pkcs12 -export -in server.pem -inkey server.key -out server.p12 \
         -passout pass:{KEY_STORE_PASSWORD}"
    ))?;
    // With its key gone, the authority can vouch for nothing else.
    Ok(fs::remove_file(dir.join("ca.key"))?)
}
