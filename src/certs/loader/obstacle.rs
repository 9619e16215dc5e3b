//! Why a root stays out of a store.

/// Each reads as the end of a sentence about a certificate.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Obstacle {
    /// Java overlooks a damaged name. But it passes that on to its callers, who do not.
    #[error("is not well-formed X.509")]
    Malformed,
    /// Any runtime would load it, but a few such would leave a Secret no room for the other roots.
    #[error("is larger than 64 KiB")]
    TooLarge,
    #[error("has a padded number or a time without seconds, so OpenSSL cannot load it")]
    LaxValue,
    #[error("has an empty subject or issuer, so Java cannot load it")]
    EmptyName,
    #[error("has a key that Java cannot load, such as one with explicit curve parameters")]
    Key,
    #[error("has a signature algorithm that Java cannot load")]
    Algorithm,
    #[error("has an extension twice, so Java cannot load it")]
    RepeatedExtension,
    #[error("has a critical extension that Java cannot load, such as a name constraint with an empty address")]
    CriticalExtension,
    #[error("is not in the strict encoding that Java needs")]
    Encoding,
}

impl Obstacle {
    pub fn remedy(self) -> &'static str {
        match self {
            Self::EmptyName => "Issue it again with a commonName",
            Self::Malformed | Self::LaxValue | Self::Encoding => "Issue it again with another tool",
            Self::TooLarge => "Have a CA sign it",
            _ => "Issue it again without that",
        }
    }
}
