//! The result of classifying a user agent.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Agent {
    pub is_bot: bool,
    /// `Other` for a bot.
    pub device: Device,
    /// A name for display: a browser, an app with one inside, or a well-known bot.
    pub browser: &'static str,
    pub os: &'static str,
}

impl Agent {
    /// The name of a browser or a system that is not recognised.
    pub const UNKNOWN: &'static str = "unknown";
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Device {
    Desktop,
    Mobile,
    Tablet,
    /// Televisions, consoles, cars and the like.
    Other,
}

impl Device {
    pub const ALL: [Self; 4] = [Self::Desktop, Self::Mobile, Self::Tablet, Self::Other];

    pub fn name(self) -> &'static str {
        match self {
            Self::Desktop => "desktop",
            Self::Mobile => "mobile",
            Self::Tablet => "tablet",
            Self::Other => "other",
        }
    }
}
