//! A real container registry on loopback, over plain HTTP.

use std::{net::SocketAddr, path::Path};

use serde_json::json;

use super::{
    operator::http_get,
    process::{Process, Scratch},
    tools::unpack_debian,
    wait::eventually,
};

/// Stops when dropped. What was pushed stays in its storage folder.
pub struct Registry {
    _process: Process,
    _folder: Scratch,
}

impl Registry {
    pub async fn start(address: SocketAddr, storage: &Path) -> Self {
        let folder = Scratch::create();
        let config =
            json!({"version": "0.1", "storage": {"filesystem": {"rootdirectory": storage}}, "http": {"addr": address}});
        let config = folder.write("config.json", config.to_string());
        let program = unpack_debian(&["docker-registry"]).join("usr/bin/docker-registry");
        let process = Process::spawn(&program, &[Path::new("serve"), &config], &[], &folder.path("log"));
        eventually("the registry to answer", || async {
            (http_get(address, "/v2/").await.0 == 200).then_some(()).ok_or_else(|| process.log_tail(20))
        })
        .await;
        Self { _process: process, _folder: folder }
    }
}
