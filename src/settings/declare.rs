//! The `settings!` macro, which turns one list of declarations into [`super::Settings`], its parser
//! and the table that flags, variables and the file are read by.

/// The part of a declaration that does not depend on the setting's type.
pub(super) struct Setting {
    pub name: &'static str,
    pub help: &'static str,
    /// The name of the value in `--help`, such as `DURATION`.
    pub placeholder: &'static str,
    pub default: Option<&'static str>,
    pub kinds: &'static [Kind],
}

#[derive(PartialEq)]
pub(super) enum Kind {
    /// No message ever quotes the value.
    Secret,
    /// The file may give the value as an array.
    List,
    /// The flag alone means `true`.
    Switch,
}

impl Setting {
    pub fn flag(&self) -> String {
        self.name.replace('_', "-")
    }

    pub fn variable(&self) -> String {
        format!("HOPWELL_{}", self.name.to_ascii_uppercase())
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }
}

/// Each declaration has this form:
///
/// ```text
/// /// The help text, on one line
/// name: Type = parser, PLACEHOLDER, default "text" [Secret, List, Switch];
/// ```
///
/// The default and the kinds are optional. A setting without a default has an `Option` type. A
/// parser takes `&str` or `&Value`, and may use the settings that are declared above it.
macro_rules! settings {
    ($(
        #[doc = $help:literal]
        $(#[$attribute:meta])*
        $name:ident: $type:ty = $parser:expr, $placeholder:ident $(, default $default:literal)?
            $([$($kind:ident),+])?;
    )*) => {
        #[cfg_attr(
            not(feature = "cluster"),
            expect(dead_code, reason = "the cluster's settings are parsed only to be refused")
        )]
        pub struct Settings {
            $(#[doc = $help] $(#[$attribute])* pub $name: $type,)*
        }

        const DECLARED: &[Setting] = &[$(Setting {
            name: stringify!($name),
            help: $help.trim_ascii(),
            placeholder: stringify!($placeholder),
            default: settings!(@default $($default)?),
            kinds: &[$($(Kind::$kind),+)?],
        }),*];

        impl Settings {
            fn parse(sources: &Sources) -> Result<Self> {
                $(let $name: $type = {
                    let parser = $parser;
                    let parsed = sources.parse(stringify!($name), |value| parser(value))?;
                    settings!(@field parsed $($default)?)
                };)*
                Ok(Self { $($name),* })
            }
        }
    };
    (@default) => { None };
    (@default $default:literal) => { Some($default) };
    (@field $parsed:ident) => { $parsed };
    (@field $parsed:ident $default:literal) => { $parsed.context("a default is empty")? };
}

pub(super) use settings;
