//! The Secret in which a provider publishes its address and credentials.

use k8s_openapi::{ByteString, api::core::v1::Secret};

use super::shared::{self, Data, Role, Shared};
use crate::{
    api::{OPENAPI, Provides, provided_secret},
    certs::secret_value,
    json::Json,
    plan::{
        app::{App, Strings, given},
        draft::{
            Draft,
            metadata::{strings, unless_empty},
            ownership,
        },
        kind::Kind,
        names::{CONSENT, INSTANCE},
        reason::Reason,
        status::set_reference,
        world::Step,
    },
};

/// Secrets are not listed, so the status is what remembers that there is one to withdraw.
const PROVIDED_REFERENCE: &str = "providedSecretName";
/// Tells consent that goes with the component's annotation from consent that was found on the Secret.
const CONSENT_SOURCE: (&str, &str) = ("rc.app.stacks/consent-from", "component");

pub fn plan(draft: &mut Draft) -> Step {
    let app = draft.app;
    let name = provided_secret(app.namespace, app.name);
    let Some(provides) = app.component.legacy.provides.as_ref().filter(|it| it.category == OPENAPI) else {
        return withdraw(draft, &name);
    };
    let found = Shared::read(draft, &draft.key(Kind::Secret, &name))?;
    if let Some(found) = &found
        && let Some(obstacle) = obstacle(app, found)
    {
        return Err(found.is_in_the_way(draft, &obstacle));
    }
    // Without its credentials, what was published stays. A change of consent still takes effect.
    let lacks_domain = draft.lacks_settings(&["clusterDomain"], found.is_some())?;
    let data = match (credentials(draft, provides)?, &found) {
        (_, Some(found)) if lacks_domain => found.data(),
        (Some(credentials), _) => address(draft, provides).chain(credentials).collect(),
        (None, Some(found)) => found.data(),
        (None, None) => return Ok(()),
    };
    let mut secret = Secret { data: Some(data), ..Secret::default() };
    let mut annotations = draft.metadata.annotations.clone();
    annotations.extend(consent(app, found.as_ref()));
    secret.metadata.labels = Some(draft.metadata.labels.clone());
    secret.metadata.annotations = unless_empty(annotations);
    shared::write(draft, &name, secret, found.as_ref(), Role::Provider)?;
    set_reference(draft.plan.status_mut(), PROVIDED_REFERENCE, Some(name));
    Ok(())
}

fn withdraw(draft: &mut Draft, name: &str) -> Step {
    let app = draft.app;
    // An edit can come before any status that remembers the Secret, and the Go operator's never does.
    let may_be_unrecorded = app.has_pending_edit() && app.component.metadata.generation > Some(1);
    if !may_be_unrecorded && !app.component.status.references.contains_key(PROVIDED_REFERENCE) {
        return Ok(());
    }
    let found = Shared::read(draft, &draft.key(Kind::Secret, name))?;
    let own = found.filter(|it| it.role(draft.app) == Some(Role::Provider) && !it.live.is_terminating);
    set_reference(draft.plan.status_mut(), PROVIDED_REFERENCE, own.as_ref().map(|_| name.to_owned()));
    own.map_or(Ok(()), |own| own.leave(draft))
}

fn obstacle(app: App, found: &Shared) -> Option<String> {
    let was_left_to_consumers = found.has_only_consumers() && found.object.label(INSTANCE) == Some(app.name);
    if !found.live.is_terminating && (was_left_to_consumers || found.role(app) == Some(Role::Provider)) {
        return None;
    }
    let is_copy = || found.has_only_consumers().then(|| "is the copy of another provider's".to_owned());
    ownership::obstacle(app, &found.live).or_else(is_copy)
}

/// The component's annotation decides. Until it has had one, what the Secret says stays.
fn consent(app: App, found: Option<&Shared>) -> Strings {
    if let Some(granted) = app.component.metadata.annotations.as_ref().and_then(|all| all.get(CONSENT)) {
        return strings([(CONSENT, granted.as_str()), CONSENT_SOURCE]);
    }
    // A provider that has come back does not take over what an earlier one granted.
    let found = found.filter(|it| !it.has_only_consumers() && it.object.annotation(CONSENT_SOURCE.0).is_none());
    strings(found.and_then(|it| Some((CONSENT, it.object.annotation(CONSENT)?))))
}

fn address(draft: &Draft, provides: &Provides) -> impl Iterator<Item = (String, ByteString)> {
    let app = draft.app;
    let hostname = format!("{}.{}", app.service_host(), draft.settings.cluster_domain);
    let protocol = given(&provides.protocol).unwrap_or("http").to_owned();
    let port = (!app.is_knative()).then(|| draft.ports.published.number.to_string());
    let context = given(&provides.context).map(|path| path.strip_prefix('/').unwrap_or(path).to_owned());
    let after = |mark, part: &Option<String>| part.as_ref().map(|part| format!("{mark}{part}")).unwrap_or_default();
    let url = format!("{protocol}://{hostname}{}{}", after(':', &port), after('/', &context));
    [
        ("hostname", Some(hostname)),
        ("protocol", Some(protocol)),
        ("port", port),
        ("context", context),
        ("url", Some(url)),
    ]
    .into_iter()
    .filter_map(|(key, value)| Some((key.to_owned(), ByteString(value?.into_bytes()))))
}

/// `None`, and a blocker, if one is missing.
fn credentials(draft: &mut Draft, provides: &Provides) -> Step<Option<Data>> {
    let (mut data, mut is_complete) = (Data::new(), true);
    for (field, selector) in provides.credentials() {
        if let Some(value) = secret_value(&*draft.read_secret(&selector.name)?, &selector.key) {
            data.insert(field.to_owned(), ByteString(value));
        } else if selector.optional != Some(true) {
            let (name, key) = (&selector.name, &selector.key);
            draft.wait_for(Kind::Secret, name);
            let message = format!(
                "Secret {name}, named by spec.service.provides.auth.{field}, does not exist or has no key {key:?}, \
                 so nothing new is published"
            );
            draft.block(Reason::DependencyMissing, message);
            is_complete = false;
        }
    }
    Ok(is_complete.then_some(data))
}
