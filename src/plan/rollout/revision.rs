//! What pods would run if they were started now: a template, and the content of what it refers to.

use serde_json::Value;

use super::{
    pull_secrets,
    salt::{self, Digests},
};
use crate::{
    json,
    plan::{
        app::is_on,
        certificate::Tls,
        children::legacy_bindings,
        draft::{Draft, metadata::Metadata},
        edition::{Correction, Edition},
        kind::Kind,
        observed::{Facts, Record},
        pod::{self, Parts},
        reason::Reason,
        trust::environment::{Environment, Sources},
        world::Step,
    },
};

pub struct Revision {
    /// Without the annotations that hold the record's digests.
    pub template: Value,
    pub record: Record,
}

/// What a template is rendered from, beside the spec.
pub struct Inputs<'a> {
    pub parts: &'a Parts<'a>,
    pub tls: &'a Tls,
    pub member: Option<&'a Sources>,
    /// For a member, the name of its copy.
    pub copy: Option<&'a str>,
}

impl Inputs<'_> {
    pub fn render(&self, draft: &mut Draft, edition: Edition) -> Step<Revision> {
        let (app, parts) = (draft.app, self.parts);
        let member = self.member.map(|sources| sources.environment(draft, edition));
        let metadata =
            if edition == Edition::LATEST { draft.metadata.clone() } else { Metadata::of(app, draft.world, edition)? };
        // A new key in a shared ConfigMap is no edit, so it must not show in the source.
        let without_imports =
            member.as_ref().and_then(|it| Some(Environment { variables: it.without_imports.clone()?, ..it.clone() }));
        let without_imports = without_imports
            .map(|plain| json::tree(&pod::template(app, metadata.clone(), parts, Some(&plain), edition)));
        let template = json::tree(&pod::template(app, metadata, parts, member.as_ref(), edition));
        let tracks_config = app.spec.rollout.as_ref().is_some_and(|rollout| is_on(rollout.on_config_change));
        let contents = if tracks_config { contents(draft, &template, parts.tls_secret, edition)? } else { None };
        let digest = |template| json::digest(json::encode(template) + if tracks_config { "+config" } else { "" });
        let record = Record {
            source: digest(without_imports.as_ref().unwrap_or(&template)),
            source_with_imports: without_imports.is_some().then(|| digest(&template)),
            addresses: member.as_ref().map(|it| it.addresses.clone()),
            imports: member.as_ref().map(Environment::imports).unwrap_or_default(),
            port_name: draft.ports.borrowed_name.clone(),
            edition,
            handover: pod::handover::wanted(draft),
            secret: parts.tls_secret.map(str::to_owned),
            config_digest: if tracks_config {
                contents.as_ref().map(|lines| json::digest(String::from_iter(lines.iter().map(|line| &*line.own))))
            } else {
                let secret = legacy_bindings::referenced_secret(draft)?;
                Digests::new(edition).of(draft, secret.as_deref())?
            },
            contents: contents
                .iter()
                .flatten()
                .map(|line| json::digest([app.namespace, &line.shared].join("/")))
                .collect(),
            pull_secrets_seen: edition
                .has(Correction::LatePullSecrets)
                .then(|| pull_secrets::added_by_others(draft))
                .flatten(),
            ..Record::default()
        };
        Ok(Revision { template, record: self.tls.noted_in(record, self.copy) })
    }
}

/// An object's name and the digest of its content, as it stands for this app alone and for all that use it.
struct Line {
    own: String,
    shared: String,
}

/// A line for each ConfigMap and Secret. `None` while one that pods need is missing: restarting them onto that would
/// stop the app.
fn contents(
    draft: &mut Draft,
    template: &Value,
    tls_secret: Option<&str>,
    edition: Edition,
) -> Step<Option<Vec<Line>>> {
    let (mut contents, mut digests) = (Some(Vec::new()), Digests::new(edition));
    let references = pod::references(template);
    draft.prefetch(references.keys().copied())?;
    for ((kind, name), is_required) in references {
        if kind == Kind::Secret && Some(name) == tls_secret {
            continue;
        }
        let live = draft.lookup(kind, name)?;
        let of_secret = digests.of(draft, live.as_deref())?;
        let content = match live.as_ref().map(|live| &live.facts) {
            _ if let Some(digest) = &of_secret => digest.as_str(),
            Some(Facts::ConfigMap(config_map)) => &config_map.digest,
            _ if is_required => {
                draft.warn(Reason::DependencyMissing, format!("{kind} {name}, which the pods use, does not exist"));
                contents = None;
                continue;
            }
            _ => "",
        };
        let shared = live.as_deref().and_then(|live| salt::shared_digest(live, edition));
        let [own, shared] = [content, shared.as_deref().unwrap_or(content)].map(|it| format!("{kind}/{name}={it}\n"));
        if let Some(all) = &mut contents {
            all.push(Line { own, shared });
        }
    }
    Ok(contents)
}
