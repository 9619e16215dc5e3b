//! `scripts/release`, against a registry on loopback. `real_pods/release.rs` installs what `contents.rs` publishes.

mod contents;
mod refusals;

use std::{
    fs,
    net::SocketAddr,
    path::{Path, PathBuf},
};

use tokio::process::Command;

use crate::support::{
    helm::output_of,
    process::Scratch,
    registry::Registry,
    tools::{install, required_path},
    *,
};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const ARCHITECTURE: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };

/// A clean checkout of the working tree.
struct Checkout(Scratch);

impl Checkout {
    async fn create() -> Self {
        let folder = Scratch::create();
        output_of(Command::new(repo_path("tests/tools/snapshot")).arg(folder.path(""))).await.unwrap();
        Self(folder)
    }

    async fn release(&self, arguments: &[&str]) -> Result<String, String> {
        let mut script = Command::new(self.0.path("scripts/release"));
        output_of(script.args(arguments).current_dir(self.0.path("")).env_remove("CARGO_TARGET_DIR")).await
    }
}

/// The folder that keeps a release from one test to the next: its files, and its registry's storage.
pub struct Release(PathBuf);

impl Release {
    pub fn from_env() -> Self {
        Self(required_path("RELEASE_FOLDER", "a folder for a test release"))
    }

    fn files(&self) -> PathBuf {
        self.0.join("files")
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.files().join(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    pub async fn serve(&self, address: SocketAddr) -> Registry {
        Registry::start(address, &self.0.join("registry")).await
    }

    /// Where its registry listened. Everything is under the path `platform` there.
    pub fn address(&self) -> SocketAddr {
        self.read("images.txt").split('/').next().unwrap().parse().unwrap()
    }

    /// `REGISTRY/NAME@DIGEST` of something that it pushed.
    pub fn pinned(&self, name: &str) -> String {
        let (listed, repository) = (self.read("images.txt"), format!("{}/platform/{name}", self.address()));
        let digest = listed.lines().find_map(|line| line.strip_prefix(&format!("{repository}:{VERSION}@")));
        format!("{repository}@{}", digest.unwrap_or_else(|| panic!("{name} is not in:\n{listed}")))
    }

    pub async fn unpack_plugin(&self) -> Scratch {
        unpack(&self.files().join(format!("kubectl-rco-{VERSION}-linux-{ARCHITECTURE}.tar.gz"))).await
    }
}

async fn unpack(archive: &Path) -> Scratch {
    let folder = Scratch::create();
    output_of(Command::new("tar").arg("-xf").arg(archive).current_dir(folder.path(""))).await.unwrap();
    folder
}

async fn crane(arguments: &[&str]) -> String {
    output_of(Command::new(install(&["crane=0.21.6"]).join("crane")).args(arguments)).await.unwrap()
}
