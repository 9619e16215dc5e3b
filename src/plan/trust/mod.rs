//! Which roots an app's pods trust, and when they may present a new one.
//!
//! [`gather`] reads the [`Facts`], and [`store`] and [`rules`] answer from those alone. Nothing records a phase of a
//! change of CA: each plan works it out from what pods hold.
//!
//! A member is a component with `connections` or `trust`. Its pods mount a copy of their certificate and roots. The
//! pods of any other component mount cert-manager's Secret, and their clients read the namespace's [`bundle`].

pub mod bundle;
pub mod connections;
pub mod contents;
pub mod copy;
mod descriptions;
pub mod environment;
mod facts;
pub mod flaws;
mod gather;
mod imports;
mod java_options;
mod left_out;
mod listed;
pub mod origin;
pub mod peers;
pub mod public;
pub mod public_store;
mod room;
pub mod roots;
mod roots_in_use;
pub mod rules;
pub mod shape;
mod sharers;
pub mod status;
pub mod store;
pub mod unmanaged;
pub mod upkeep;

pub use facts::Facts;
pub use flaws::foreseen as foreseen_flaws;
pub use gather::gather;
