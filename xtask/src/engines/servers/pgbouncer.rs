//! PgBouncer is only installed: a test starts its own.

use std::path::PathBuf;

use anyhow::Result;

use crate::engines::{Engine, install, state};

const PACKAGE: &str = "pgbouncer";

pub(super) static ENGINE: Engine = Engine {
    names: &[PACKAGE],
    follows: None,
    // Debian's package would start a server of its own.
    install: || {
        install::debian(&["libc-ares2", "libevent-2.1-7"])?;
        install::program_alone(PACKAGE, &program()?)
    },
    start: |_| Ok(vec![format!("file://{}", program()?.display())]),
};

fn program() -> Result<PathBuf> {
    Ok(state::cache_dir()?.join(PACKAGE))
}
