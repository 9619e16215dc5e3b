//! Checks of `connections` and `trust`.

use std::collections::{HashMap, HashSet};

use super::report::Report;
use super::syntax::{self, Verdict, require};
use crate::api::{Component, Connections, Runtime, Spec, Trust, given};

pub(super) fn check(component: &Component, report: &mut Report) {
    let spec = &component.spec;
    if let Some(connections) = &spec.connections {
        check_callees(component, connections, report);
        check_callers(connections, report);
    }
    if let Some(trust) = &spec.trust {
        check_trust(trust, report);
    }
    if component.is_member() {
        check_room_for_roots(spec, report);
    }
}

fn check_callees(component: &Component, connections: &Connections, report: &mut Report) {
    report.check("spec.connections.to", at_most(connections.to.len(), Connections::LIMIT));
    let own_namespace = given(&component.metadata.namespace).unwrap_or("default");
    let is_ours = |name: &str| {
        ["TLS_DIR", Trust::DIRECTORY_VARIABLE].contains(&name) || component.runtime().is_some_and(|it| it.sets(name))
    };
    let (mut callees, mut variables) = (HashSet::new(), HashMap::new());
    for (index, callee) in connections.to.iter().enumerate() {
        let (at, variable) = (format_args!("spec.connections.to[{index}]"), callee.variable());
        report.check(format_args!("{at}.name"), syntax::dns_label(&callee.name));
        report.text(format_args!("{at}.namespace"), &callee.namespace, syntax::dns_label);
        if given(&callee.env).is_some() || syntax::dns_label(&callee.name).is_ok() {
            report.check(format_args!("{at}.env"), portable_variable(&variable));
        }
        let namespace = given(&callee.namespace).unwrap_or(own_namespace);
        if !callees.insert((namespace, &callee.name)) {
            report.refuse(at, format!("an earlier item also names {:?} in {namespace:?}", callee.name));
        } else if is_ours(&variable) {
            report
                .refuse(format_args!("{at}.env"), format!("the operator sets {variable} itself; choose another name"));
        } else if let Some(earlier) = variables.insert(variable.clone(), index) {
            let message = format!("item {earlier} also makes the variable {variable:?}; rename one of them with env");
            report.refuse(format_args!("{at}.env"), message);
        }
    }
}

fn check_callers(connections: &Connections, report: &mut Report) {
    report.check("spec.connections.from", at_most(connections.from.len(), Connections::LIMIT));
    for (index, caller) in connections.from.iter().enumerate() {
        let at = format_args!("spec.connections.from[{index}]");
        report.text(format_args!("{at}.name"), &caller.name, syntax::dns_label);
        report.text(format_args!("{at}.namespace"), &caller.namespace, syntax::dns_label);
        // A template that leaves a value empty must not open the app to more than was meant.
        if caller.name.as_deref() == Some("") {
            report.refuse(format_args!("{at}.name"), "is empty; to admit a whole namespace, leave the field out");
        } else if caller.name.is_none() && given(&caller.namespace).is_none() {
            report.refuse(at, "needs a name, a namespace or both");
        }
    }
}

fn check_trust(trust: &Trust, report: &mut Report) {
    report.choice("spec.trust.runtime", &trust.runtime, &Runtime::names());
    for (field, entries, stars) in [("configMaps", &trust.config_maps, 0), ("secrets", &trust.secrets, 1)] {
        report.check(format_args!("spec.trust.{field}"), at_most(entries.len(), Trust::LIST_LIMIT));
        for (index, roots) in entries.iter().enumerate() {
            report.check(format_args!("spec.trust.{field}[{index}].name"), syntax::object_name(&roots.name));
            let example = roots.key.as_ref().map(|key| key.replacen('*', "x", stars));
            match given(&example).is_some_and(|key| key.contains('*')) {
                true => report.refuse(
                    format_args!("spec.trust.{field}[{index}].key"),
                    "only a Secret's key may have a `*`, and only one",
                ),
                false => report.text(format_args!("spec.trust.{field}[{index}].key"), &example, syntax::data_key),
            }
        }
    }
}

fn check_room_for_roots(spec: &Spec, report: &mut Report) {
    let ours = [Trust::VOLUME, Trust::PUBLIC_VOLUME, Trust::DROP_IN_VOLUME];
    if let Some(index) = spec.volumes.iter().position(|it| ours.contains(&&*it.name)) {
        let message = "is the name of a volume that the operator adds; choose another";
        report.refuse(format_args!("spec.volumes[{index}].name"), message);
    }
    let value = |name| spec.env.iter().rfind(|variable| variable.name == name).map(|it| given(&it.value));
    let directory = match value(Trust::DIRECTORY_VARIABLE) {
        None => Trust::DEFAULT_DIRECTORY,
        Some(Some(path)) if path.starts_with('/') && !path.contains(['$', ' ']) => path,
        Some(_) => return report.refuse("spec.env", "TRUST_DIR must be a plain absolute path with no space in it"),
    };
    let certificates = value("TLS_DIR").flatten().unwrap_or("/etc/x509/certs");
    let public = Trust::public_directory(directory);
    let clashes = |path: &str| [directory.trim_end_matches('/'), &public].contains(&path.trim_end_matches('/'));
    if clashes(certificates) {
        report.refuse("spec.env", format!("TRUST_DIR and TLS_DIR both lead to {certificates:?}; they must differ"));
    }
    if let Some(path) = spec.volume_mounts.iter().map(|mount| &mount.mount_path).find(|path| clashes(path)) {
        let message = format!(
            "something else is mounted at {path:?}, where the operator mounts the roots; move it, or set TRUST_DIR to another path"
        );
        report.refuse("spec.volumeMounts", message);
    }
}

fn at_most(count: usize, limit: usize) -> Verdict {
    require(count <= limit, || format!("has more than the limit of {limit} entries"))
}

/// What every shell and every release of Kubernetes takes.
fn portable_variable(name: &str) -> Verdict {
    let is_valid =
        !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    require(is_valid, || {
        format!("{name:?} is no valid variable; set env to letters, digits and '_', with no digit first")
    })
}
