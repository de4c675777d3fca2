//! libpq's `sslmode`, whose weaker values encrypt without checking who answers.

use hopwell_core::InvalidValue;
use hopwell_server_url::{Address, Check, Tls};
use rustls::ClientConfig;
use tokio_postgres::config::SslMode;

/// Takes `sslmode`, `sslrootcert`, `sslcert` and `sslkey`.
pub(crate) fn take(address: &mut Address) -> Result<(SslMode, ClientConfig), InvalidValue> {
    let [mode, mut root, certificate, key] =
        ["sslmode", "sslrootcert", "sslcert", "sslkey"].map(|name| address.take_option(name));
    let trusts_system = root.take_if(|root| root == "system").is_some();
    let mode = mode.as_deref().unwrap_or(if trusts_system { "verify-full" } else { "prefer" });
    let files = Tls::from_files(root, certificate, key)?;
    let refuse = |why| Err(InvalidValue::new(why));
    let ssl_mode = match mode {
        "verify-full" => return Ok((SslMode::Require, files.client_config()?)),
        // Anybody can get a public authority's certificate for some name.
        _ if trusts_system => return refuse("sslrootcert=system needs sslmode=verify-full"),
        "verify-ca" if files.authorities.is_none() => return refuse("verify-ca needs sslrootcert"),
        "verify-ca" | "require" => SslMode::Require,
        "prefer" | "allow" => SslMode::Prefer,
        "disable" => SslMode::Disable,
        _ => return refuse("its sslmode is disable, prefer, require, verify-ca or verify-full"),
    };
    // As in libpq, the issuer is checked in every mode if an authority was named.
    Ok((ssl_mode, files.client_config_checking(Check::Issuer)?))
}
