//! Logs, on standard error.

use std::{io, sync::OnceLock};

use tracing::Level;
use tracing_subscriber::{
    Layer, Registry, filter::Targets, fmt, layer::SubscriberExt, reload, util::SubscriberInitExt,
};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Unset where `RUST_LOG` has fixed the level.
static FILTER: OnceLock<reload::Handle<Targets, Registry>> = OnceLock::new();

pub fn init(format: Format) {
    let fixed: Option<Level> = std::env::var("RUST_LOG").ok().and_then(|level| level.parse().ok());
    let (filter, handle) = reload::Layer::new(only_ours(fixed.unwrap_or(Level::INFO)));
    let output = fmt::layer().with_writer(io::stderr).with_target(false);
    let output = match format {
        Format::Text => output.boxed(),
        Format::Json => output.json().flatten_event(true).boxed(),
    };
    if tracing_subscriber::registry().with(filter).with(output).try_init().is_ok() && fixed.is_none() {
        FILTER.get_or_init(|| handle);
    }
}

pub fn set_level(level: Level) {
    if let Some(filter) = FILTER.get() {
        // This fails only once the subscriber is gone, and then there is nobody to tell.
        let _ = filter.reload(only_ours(level));
    }
}

/// Libraries stay silent at every level, since some of them log what they send and receive.
fn only_ours(level: Level) -> Targets {
    Targets::new().with_target(env!("CARGO_CRATE_NAME"), level)
}
