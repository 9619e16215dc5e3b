//! The ServiceAccount and its pull secrets.

use k8s_openapi::api::core::v1::{LocalObjectReference, ServiceAccount};

use crate::{
    json::non_empty,
    plan::{
        app::{given, is_on},
        draft::{Draft, metadata::strings, removal::When},
        kind::Kind,
        names::PULL_SECRETS,
        observed::Dependency,
        status::{self, PULL_SECRET_REFERENCE},
        world::{Step, unless_unavailable},
    },
};

/// Whether new pods could start with the account that the spec asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum AccountState {
    Usable,
    /// They can once this plan has written it. A pod takes its pull secrets only when it is created.
    NeedsWrite,
    Unusable,
}

/// Pods must not change their identity with nobody watching, so a renewal does not bring this correction.
pub fn choose(draft: &mut Draft) -> Step {
    let app = draft.app;
    let is_nameless = app.spec.service_account.as_ref().is_some_and(|account| given(&account.name).is_none());
    if let (true, Some(name)) = (is_nameless, given(&app.spec.service_account_name)) {
        let effect = format!("runs as ServiceAccount {name}, which spec.serviceAccountName names");
        let is_obeyed = unless_unavailable(draft.corrects(app.workload_kind(), app.name, &effect))?;
        draft.app.ignores_account_name = is_obeyed != Some(true);
    }
    Ok(())
}

pub fn plan(draft: &mut Draft) -> Step<AccountState> {
    match draft.app.custom_account() {
        Some(name) => custom(draft, name),
        None => generated(draft),
    }
}

fn custom(draft: &mut Draft, name: &str) -> Step<AccountState> {
    let app = draft.app;
    let Some(account) = draft.require(Kind::ServiceAccount, name, "the spec")? else {
        return Ok(AccountState::Unusable);
    };
    if name != app.name {
        draft.remove(Kind::ServiceAccount, app.name, When::Unused(Dependency::Account(app.name)))?;
        if draft.child(Kind::ServiceAccount, app.name)?.is_none() {
            draft.plan.status_mut().references.remove(PULL_SECRET_REFERENCE);
        }
    }
    let is_trusted =
        app.is_legacy() || app.spec.service_account.as_ref().is_some_and(|it| is_on(it.skip_pull_secret_validation));
    if let Some(first) = account.account().and_then(|account| account.pull_secrets.first()).filter(|_| !is_trusted)
        && draft.require(Kind::Secret, first, &format!("ServiceAccount {name}"))?.is_none()
    {
        return Ok(AccountState::Unusable);
    }
    Ok(AccountState::Usable)
}

fn generated(draft: &mut Draft) -> Step<AccountState> {
    let app = draft.app;
    let wanted = app.pull_secrets();
    let live = draft.child(Kind::ServiceAccount, app.name)?;
    let live = live.as_ref().and_then(|live| live.account());
    let listed = live.map_or(&[][..], |live| &live.pull_secrets);
    let former =
        live.and_then(|live| live.ours.as_ref()).or(app.component.status.references.get(PULL_SECRET_REFERENCE));
    let is_dropped =
        |name: &str| !wanted.contains(&name) && former.is_some_and(|all| all.split(',').any(|it| it.trim() == name));

    let mut names: Vec<&str> = listed.iter().map(String::as_str).filter(|name| !is_dropped(name)).collect();
    let missing: Vec<_> = wanted.iter().filter(|name| !names.contains(name)).collect();
    names.extend(missing);
    let has_drifted = names != listed;

    let ours = non_empty(wanted.join(","));
    let mut account = ServiceAccount::default();
    account.metadata.annotations = ours.as_deref().map(|ours| strings([(PULL_SECRETS, ours)]));
    if has_drifted || !names.is_empty() {
        account.image_pull_secrets = Some(names.iter().map(|&it| LocalObjectReference { name: it.into() }).collect());
    }
    let write = draft.write(app.name, account)?;
    write.do_not_enforce("/imagePullSecrets");
    write.has_drifted = has_drifted;
    status::set_reference(draft.plan.status_mut(), PULL_SECRET_REFERENCE, ours);

    let mut state = if has_drifted || live.is_none() { AccountState::NeedsWrite } else { AccountState::Usable };
    let checked = if app.is_legacy() { Vec::new() } else { wanted };
    draft.prefetch(checked.iter().map(|name| (Kind::Secret, *name)))?;
    for name in checked {
        if draft.require(Kind::Secret, name, "spec.pullSecret")?.is_none() {
            state = AccountState::Unusable;
        }
    }
    Ok(state)
}
