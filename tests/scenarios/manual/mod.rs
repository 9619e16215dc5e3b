//! The links and manifests in every Markdown file, and the samples. `real_pods/tutorial.rs` runs the tutorial.

mod links;
mod manifests;
pub mod page;
