//! The ServiceAccount and its pull secrets.

use serde_json::{Value, json};

use super::{Draft, Kind, Step, is_on, status};
use crate::json::{Json, non_empty};

/// The pull secrets that came from the component. The list itself is shared with other controllers,
/// and the server treats it as one value, so this is the only record of which entries are ours.
pub const PULL_SECRETS: &str = "rc.app.stacks/pull-secrets";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AccountFacts {
    pull_secrets: Vec<String>,
    ours: Option<String>,
}

impl AccountFacts {
    pub fn read(account: &Value) -> Self {
        Self {
            pull_secrets: account
                .items("/imagePullSecrets")
                .iter()
                .map(|entry| entry.text("/name").to_owned())
                .collect(),
            ours: account.annotation(PULL_SECRETS).map(str::to_owned),
        }
    }
}

/// Returns whether pods could start with this account.
pub fn plan(draft: &mut Draft) -> Step<bool> {
    match draft.app.custom_account() {
        Some(name) => custom(draft, name),
        None => generated(draft),
    }
}

fn custom(draft: &mut Draft, name: &str) -> Step<bool> {
    let app = draft.app;
    let Some(account) = draft.require(Kind::ServiceAccount, name, "the spec")? else {
        return Ok(false);
    };
    // Pods that are still running need the former account until they have been replaced.
    if name != app.name && super::workload::runs_as(draft, name)? {
        draft.remove(Kind::ServiceAccount, app.name)?;
        draft.plan.status.references.remove(status::PULL_SECRET_REFERENCE);
    }
    let is_trusted =
        app.is_legacy() || app.spec.service_account.as_ref().is_some_and(|it| is_on(it.skip_pull_secret_validation));
    match account.account().and_then(|account| account.pull_secrets.first()) {
        Some(first) if !is_trusted => {
            Ok(draft.require(Kind::Secret, first, &format!("ServiceAccount {name}"))?.is_some())
        }
        _ => Ok(true),
    }
}

fn generated(draft: &mut Draft) -> Step<bool> {
    let app = draft.app;
    let wanted = app.pull_secrets();
    let live = draft.child(Kind::ServiceAccount, app.name)?;
    let live = live.as_ref().and_then(|live| live.account()).cloned().unwrap_or_default();
    let former = live.ours.as_ref().or(app.component.status.references.get(status::PULL_SECRET_REFERENCE));
    let is_dropped =
        |name: &str| !wanted.contains(&name) && former.is_some_and(|all| all.split(',').any(|it| it.trim() == name));

    let mut names: Vec<&str> = live.pull_secrets.iter().map(String::as_str).filter(|name| !is_dropped(name)).collect();
    let missing: Vec<_> = wanted.iter().filter(|name| !names.contains(name)).collect();
    names.extend(missing);

    let ours = non_empty(wanted.join(","));
    let content = ours.as_ref().map_or(json!({}), |ours| json!({"metadata": {"annotations": {PULL_SECRETS: ours}}}));
    let account = draft.apply(Kind::ServiceAccount, app.name, content)?;
    account.has_drifted = names != live.pull_secrets;
    if account.has_drifted || !names.is_empty() {
        account.once = json!({"imagePullSecrets": names.iter().map(|name| json!({"name": name})).collect::<Value>()});
    }
    status::set_reference(&mut draft.plan.status, status::PULL_SECRET_REFERENCE, ours);

    let mut all_exist = true;
    for name in wanted.into_iter().filter(|_| !app.is_legacy()) {
        all_exist &= draft.require(Kind::Secret, name, "spec.pullSecret")?.is_some();
    }
    Ok(all_exist)
}
