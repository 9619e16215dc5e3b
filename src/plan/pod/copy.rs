//! How pods mount a volume, and a member's their copy.
//!
//! A template is rendered without the copy's name. So a new copy is new content, which waits for its turn, and no edit.

use k8s_openapi::api::core::v1::{KeyToPath, PodSpec, SecretVolumeSource, Volume, VolumeMount};
use serde_json::Value;

use crate::{
    api::Trust,
    json::{self, Json},
    plan::{
        names::{CALLERS_FILES, CERTIFICATE_VOLUME, TRUST_FILES},
        observed::PublicStore,
        trust::environment::Environment,
    },
};

pub fn mount_roots(pod: &mut PodSpec, member: &Environment) {
    let files = TRUST_FILES.iter().chain(if member.has_callers { &CALLERS_FILES[..] } else { &[] });
    let items = files.map(|(key, path)| KeyToPath { key: (*key).into(), path: (*path).into(), ..KeyToPath::default() });
    mount_secret(pod, Trust::VOLUME, &member.trust_directory, Some(items.collect()));
    if member.has_public_roots {
        mount_secret(pod, Trust::PUBLIC_VOLUME, &Trust::public_directory(&member.trust_directory), None);
    }
}

fn mount_secret(pod: &mut PodSpec, volume: &str, directory: &str, items: Option<Vec<KeyToPath>>) {
    let secret = Some(SecretVolumeSource { items, ..SecretVolumeSource::default() });
    pod.volumes.get_or_insert_default().push(Volume { name: volume.to_owned(), secret, ..Volume::default() });
    if let Some(app) = pod.containers.first_mut() {
        let mount = VolumeMount { read_only: Some(true), ..mount(volume, directory) };
        app.volume_mounts.get_or_insert_default().push(mount);
    }
}

pub fn name_copy(template: &mut Value, copy: &str, has_certificate: bool) {
    for volume in template.pointer_mut("/spec/volumes").and_then(Value::as_array_mut).into_iter().flatten() {
        let secret = match volume.text("/name") {
            Trust::VOLUME => copy.to_owned(),
            CERTIFICATE_VOLUME if has_certificate => copy.to_owned(),
            Trust::PUBLIC_VOLUME if let Some(store) = PublicStore::name_for(copy) => store,
            _ => continue,
        };
        json::set(volume, "/secret/secretName", secret.into());
    }
}

pub fn mount(volume: &str, path: &str) -> VolumeMount {
    VolumeMount { name: volume.to_owned(), mount_path: path.to_owned(), ..VolumeMount::default() }
}
