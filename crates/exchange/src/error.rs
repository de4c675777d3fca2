//! Why a file cannot be read.

use std::io;

/// A fault of the file as a whole. A fault of one row is in its [`Row`](crate::Row).
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// The cause and the remedy.
    #[error("{0}")]
    Content(String),
    #[error("The file could not be read: {0}.")]
    Io(#[from] io::Error),
}

impl Unreadable {
    pub(crate) fn because(message: impl Into<String>) -> Self {
        Self::Content(message.into())
    }

    pub(crate) fn not_utf8(row: u64) -> Self {
        Self::Content(format!(
            "Row {row} is not valid UTF-8. Save the file as UTF-8, or set `encoding` to the one \
             that it is in, such as windows-1252."
        ))
    }
}

/// What ends a pass before the end of the file.
pub(crate) enum Halt {
    Enough,
    Unreadable(Unreadable),
}

impl Halt {
    pub fn outcome(pass: Result<(), Self>) -> Result<(), Unreadable> {
        match pass {
            Ok(()) | Err(Self::Enough) => Ok(()),
            Err(Self::Unreadable(fault)) => Err(fault),
        }
    }
}

impl<Fault: Into<Unreadable>> From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Unreadable(fault.into())
    }
}

/// The start of a stranger's text, fit for a message.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((cut, _)) => format!("{:?}", format!("{}…", &text[..cut])),
        None => format!("{text:?}"),
    }
}
