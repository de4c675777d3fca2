//! API clients from PyPI. They are only installed, and a test gets the interpreter that has them.

use crate::engines::{Engine, python::Packages};

const PACKAGES: Packages = Packages {
    name: "python-clients",
    requirements: include_str!("../../../engines/python-clients/requirements.txt"),
};

pub(super) static ENGINE: Engine = Engine {
    names: &[PACKAGES.name],
    follows: None,
    install: || PACKAGES.install(),
    start: |_| Ok(vec![format!("file://{}", PACKAGES.python()?.get_program().display())]),
};
