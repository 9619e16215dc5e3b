//! Which certificates keep a runtime from loading a store. One is enough, and then it has none of the others either.
//!
//! x509-parser takes much that the runtimes refuse. So this goes by what they are known to take, and leaves out a
//! damaged encoding even where some release would overlook it.

mod fields;
mod java;
mod obstacle;

use fields::Certificate;
pub use obstacle::Obstacle;

const LARGEST: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loader {
    Java,
    /// As in Node, Python and nginx.
    OpenSsl,
    /// It loads any file, and skips in silence what it cannot read.
    Go,
}

/// What the loaders make of one certificate.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Obstacles {
    java: Option<Obstacle>,
    openssl: Option<Obstacle>,
}

impl Obstacles {
    /// For a certificate that x509-parser has read.
    pub fn of(der: &[u8]) -> Self {
        let to_all = |obstacle| Self { java: Some(obstacle), openssl: Some(obstacle) };
        match Certificate::read(der) {
            _ if der.len() > LARGEST => to_all(Obstacle::TooLarge),
            None => to_all(Obstacle::Malformed),
            Some(certificate) => Self {
                java: java::obstacle(&certificate),
                openssl: fields::has_lax_value(der).then_some(Obstacle::LaxValue),
            },
        }
    }

    pub fn to(self, loader: Loader) -> Option<Obstacle> {
        match loader {
            Loader::Java => self.java,
            Loader::OpenSsl => self.openssl,
            Loader::Go => self.openssl.filter(|obstacle| *obstacle != Obstacle::LaxValue),
        }
    }
}
