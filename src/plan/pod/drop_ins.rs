//! Liberty's files of configuration. Each is an annotation of the pod, so it needs no object and changes with the template.

use k8s_openapi::api::core::v1::{
    DownwardAPIProjection, DownwardAPIVolumeFile, ObjectFieldSelector, PodSpec, ProjectedVolumeSource, Volume,
    VolumeMount, VolumeProjection,
};

use super::copy::mount;
use crate::{
    api::{Trust, runtime::Layer},
    plan::app::Strings,
};

const DEFAULTS: &str = "/config/configDropins/defaults";
const OVERRIDES: &str = "/config/configDropins/overrides";

pub fn mount_all(pod: &mut PodSpec, annotations: &mut Strings, lines: &[(Layer, String)]) {
    // Liberty reads a folder in the order of the alphabet, and the last file wins. The start script has to write into
    // the overrides, so only the defaults can be a folder that takes no further file.
    let defaults = if is_read_only(pod, DEFAULTS) { OVERRIDES } else { DEFAULTS };
    let files = [
        (Layer::Defaults, "rc.app.stacks/liberty-defaults", defaults, "0-rco.xml"),
        (Layer::Overrides, "rc.app.stacks/liberty-overrides", OVERRIDES, "zz-rco.xml"),
    ];
    let (mut items, Some(app)) = (Vec::new(), pod.containers.first_mut()) else { return };
    for (layer, annotation, folder, file) in files {
        let content: String = lines.iter().filter(|it| it.0 == layer).map(|(_, line)| format!("  {line}\n")).collect();
        if content.is_empty() {
            continue;
        }
        annotations.insert(annotation.to_owned(), format!("<server>\n{content}</server>\n"));
        let field_path = format!("metadata.annotations['{annotation}']");
        let field_ref = Some(ObjectFieldSelector { api_version: Some("v1".to_owned()), field_path });
        items.push(DownwardAPIVolumeFile { path: file.to_owned(), field_ref, ..DownwardAPIVolumeFile::default() });
        let mount = mount(Trust::DROP_IN_VOLUME, &format!("{folder}/{file}"));
        let mount = VolumeMount { sub_path: Some(file.to_owned()), read_only: Some(true), ..mount };
        app.volume_mounts.get_or_insert_default().push(mount);
    }
    if !items.is_empty() {
        // Knative takes the downward API only in a projected volume.
        let downward_api = Some(DownwardAPIProjection { items: Some(items) });
        let sources = Some(vec![VolumeProjection { downward_api, ..VolumeProjection::default() }]);
        let projected = Some(ProjectedVolumeSource { sources, ..ProjectedVolumeSource::default() });
        let volume = Volume { name: Trust::DROP_IN_VOLUME.to_owned(), projected, ..Volume::default() };
        pod.volumes.get_or_insert_default().push(volume);
    }
}

fn is_read_only(pod: &PodSpec, folder: &str) -> bool {
    let is_scratch = |name: &str| pod.volumes.iter().flatten().any(|it| it.name == name && it.empty_dir.is_some());
    let mut mounts = pod.containers.iter().take(1).flat_map(|app| &app.volume_mounts).flatten();
    mounts.any(|mount| mount.mount_path.trim_end_matches('/') == folder && !is_scratch(&mount.name))
}
