//! Finds the programs that tests run, and installs them on first use.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::LazyLock,
};

/// Resolves a path from the root of the repository. An absolute path stays as it is.
pub fn repo_path(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The YAML files in a folder itself, and not those further down.
pub fn yaml_files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut files = entries_of(&repo_path(folder));
    files.retain(|file| file.extension().is_some_and(|it| it == "yaml"));
    files
}

/// The files with an extension at any depth of a folder, by their paths from the root of the repository.
pub fn files_under(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in entries_of(&repo_path(folder)) {
        let path = entry.strip_prefix(repo_path("")).expect("a folder in the repository");
        if entry.is_dir() && path != Path::new(".git") && path != Path::new("target") {
            files.extend(files_under(path, extension));
        } else if path.extension().is_some_and(|it| it == extension) {
            files.push(path.into());
        }
    }
    files
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The path that an environment variable names, unless it is unset or empty.
pub fn path_from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(repo_path)
}

/// The path that an ignored test needs. `what` completes "it must name".
#[track_caller]
pub fn required_path(variable: &str, what: &str) -> PathBuf {
    let Some(path) = path_from_env(variable) else { panic!("{variable} is not set. It must name {what}") };
    assert!(path.exists(), "{variable} must name {what}, but {} does not exist", path.display());
    path
}

/// Installs conda-forge packages, each `NAME` or `NAME=VERSION`, and returns the folder of their programs.
pub fn install(packages: &[&str]) -> PathBuf {
    run_installer("tests/tools/install", packages)
}

/// Unpacks Debian packages, and returns the folder that stands for their `/`.
pub fn unpack_debian(packages: &[&str]) -> PathBuf {
    run_installer("tests/tools/unpack-debian", packages)
}

/// The path of a program that comes with the real pods' runtimes, such as `java` or `openssl`.
pub fn runtime_program(name: &str) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| run_installer("tests/node/install-runtimes", &[]));
    FOLDER.join(name)
}

fn run_installer(script: &str, packages: &[&str]) -> PathBuf {
    let output = Command::new(repo_path(script)).args(packages).stderr(Stdio::inherit()).output();
    let output = output.unwrap_or_else(|error| panic!("{script}: {error}"));
    assert!(output.status.success(), "{script} could not install {packages:?}");
    String::from_utf8_lossy(&output.stdout).trim().into()
}

/// The two ends of the supported range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kubernetes {
    Oldest,
    Current,
}

impl Kubernetes {
    pub fn version(self) -> &'static str {
        match self {
            Self::Oldest => "1.18.2",
            Self::Current => "1.34.3",
        }
    }

    /// The path of `etcd`, `kube-apiserver`, `kube-controller-manager` or `kubectl`.
    ///
    /// `KUBEBUILDER_ASSETS` usually lacks the controller manager, so what it lacks is still installed.
    pub fn program(self, name: &str) -> PathBuf {
        let given = path_from_env("KUBEBUILDER_ASSETS")
            .map(|folder| folder.join(name))
            .filter(|program| self == Self::Current && program.exists());
        given.unwrap_or_else(|| {
            let server = format!("kubernetes-server={}", self.version());
            let client = format!("kubernetes-client={}", self.version());
            install(&["etcd=3.4.16", &server, &client]).join(name)
        })
    }
}
