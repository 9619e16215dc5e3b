//! When pods restart: for an edit at once, and for new content in their turn.

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{
    facts::{PROGRESS_DEADLINE, WorkloadFacts},
    inherit,
    record::{Record, Served},
};
use crate::{
    json::{self, Json},
    plan::{
        Draft, Facts, Kind, Notice, Query, Step, Tls, is_on,
        metadata::{self, Strings},
        pod, status,
    },
    time::{earlier, later, whole_seconds},
};

/// How many renewals in a row may restart pods before `minRolloutInterval` spaces them out.
const RENEWAL_BURST: u32 = 3;
const CONFIG_MARK: &str = "rc.app.stacks/config";
const ANNOTATION_NAME_LIMIT: usize = 63;

pub struct Rollout {
    pub record: Record,
    /// `None` leaves the live template as it is.
    pub template: Option<Value>,
    /// Annotations to put on a template that is otherwise left as it is.
    pub marks: Strings,
    /// Why pods restart, if they do.
    pub cause: Option<Notice>,
}

/// `None` leaves the whole workload as it is, or uncreated.
pub fn decide(
    draft: &mut Draft,
    rendered: Value,
    live: Option<&WorkloadFacts>,
    tls: &Tls,
    is_held: bool,
) -> Step<Option<Rollout>> {
    let options = draft.app.spec.rollout.clone().unwrap_or_default();
    let tracks_config = is_on(options.on_config_change);
    let fresh = Record {
        source: json::digest(json::encode(&rendered) + if tracks_config { "+config" } else { "" }),
        secret: tls.secret_name.clone(),
        certificate_mark: tls.facts().map(|facts| facts.content.clone()),
        config_mark: if tracks_config { config_digest(draft, &rendered, tls)? } else { None },
        served: Served::of(tls),
        ..Record::default()
    };
    let rollout = |mut template: Value, record: Record, cause: Option<Notice>| {
        let marks = marks(&record);
        for (key, mark) in &marks {
            json::set_below(&mut template, ["metadata", "annotations", key], mark.as_str().into());
        }
        let template = (record.source == fresh.source && record.inherited.is_none()).then_some(template);
        let marks = if template.is_none() && cause.is_some() { marks } else { Strings::new() };
        Ok(Some(Rollout { record, template, marks, cause }))
    };

    let Some(live) = live else {
        return if is_held { Ok(None) } else { rollout(rendered, fresh.clone(), None) };
    };
    let mut record = match &live.record {
        Some(record)
            if !(draft.app.follows_predecessor() && live.is_rewritten) && record.inherited == live.template_digest =>
        {
            record.clone()
        }
        _ if is_held => return Ok(None),
        _ => adopt(draft, &rendered, &fresh, live)?,
    };
    draft.plan.follows_predecessor &= live.record.is_none();
    if is_held {
        return rollout(rendered, record, None);
    }
    if record.source != fresh.source {
        let cause = Notice {
            reason: "SpecChanged",
            message: "Replacing the pods, because their template has changed".to_owned(),
        };
        return rollout(rendered, Record { renewals_until: record.renewals_until, ..fresh.clone() }, Some(cause));
    }

    let is_renewed = tls.is_final && record.certificate_mark != fresh.certificate_mark;
    if tls.is_final && (!is_renewed || options.on_certificate_renewal == Some(false)) {
        record.served.clone_from(&fresh.served);
    }
    let is_renewed = is_renewed && options.on_certificate_renewal != Some(false);
    let is_reconfigured = fresh.config_mark.is_some() && record.config_mark != fresh.config_mark;
    if !(is_renewed || is_reconfigured) || !is_its_turn(draft, &record, is_renewed, is_reconfigured) {
        return rollout(rendered, record, None);
    }

    let now = whole_seconds(draft.now);
    let renewals_until = match is_renewed {
        true => Some(later(record.renewals_until.unwrap_or(now).max(now), draft.settings.min_rollout_interval)),
        false => record.renewals_until,
    };
    let cause = match (is_renewed, &fresh.secret) {
        (true, Some(secret)) => ("CertificateRenewed", format!("the certificate in Secret {secret} has changed")),
        _ => ("ConfigChanged", "a ConfigMap or Secret that they use has changed".to_owned()),
    };
    let config_mark = fresh.config_mark.clone().or(record.config_mark);
    let record =
        Record { inherited: record.inherited, config_mark, paced_at: Some(now), renewals_until, ..fresh.clone() };
    rollout(
        rendered,
        record,
        Some(Notice { reason: cause.0, message: format!("Replacing the pods, because {}", cause.1) }),
    )
}

/// The record for a template that we did not render.
fn adopt(draft: &Draft, rendered: &Value, fresh: &Record, live: &WorkloadFacts) -> Step<Record> {
    let owned = draft.world.read(&Query::Owned(draft.key(draft.app.workload_kind(), draft.app.name)))?;
    let template = owned.at("/spec/template");
    if !inherit::is_equivalent(draft.app, rendered, template) {
        return Ok(Record::default());
    }
    let mark =
        fresh.secret.as_ref().and_then(|secret| template.at("/metadata/annotations").get(mark_key(secret))?.as_str());
    let before = live.record.clone().unwrap_or_default();
    // Where the template does not say which content its pods have, they are taken to have the present one.
    let certificate_mark =
        mark.map(str::to_owned).or(before.certificate_mark.filter(|_| !draft.app.follows_predecessor()));
    Ok(Record {
        inherited: Some(inherit::digest(template)),
        certificate_mark: certificate_mark.or(fresh.certificate_mark.clone()),
        paced_at: before.paced_at,
        renewals_until: before.renewals_until,
        ..fresh.clone()
    })
}

fn is_its_turn(draft: &mut Draft, record: &Record, is_renewed: bool, is_reconfigured: bool) -> bool {
    let expires =
        record.served.as_ref().and_then(|served| served.expires).filter(|_| is_renewed).unwrap_or(Timestamp::MAX);
    let interval = draft.settings.min_rollout_interval;
    let allowed_from = record.renewals_until.zip(record.paced_at).map(|(until, last)| {
        // The second bound matters when the interval has been shortened since.
        earlier(until, interval.saturating_mul(RENEWAL_BURST - 1)).min(later(last, interval))
    });
    if let Some(time) = allowed_from.filter(|time| !is_reconfigured && later(*time, interval) < expires)
        && !draft.has_reached(time)
    {
        let message =
            format!("The certificate is being renewed too often, so the rollout for the latest one waits until {time}");
        draft.warn("RolloutRateLimited", message);
        return false;
    }
    // A rollout takes time, so waiting ends that long before the expiry.
    if draft.world.may_roll(expires)
        || (expires != Timestamp::MAX && draft.has_reached(earlier(expires, PROGRESS_DEADLINE)))
    {
        return true;
    }
    let limit = draft.settings.max_concurrent_rollouts;
    let message = format!("A rollout is queued: at most {limit} run at once (maxConcurrentRollouts)");
    draft.plan.remark = Some(Notice { reason: "RolloutQueued", message });
    false
}

/// `None` while something that pods need is missing: restarting them onto that would stop the app.
fn config_digest(draft: &mut Draft, template: &Value, tls: &Tls) -> Step<Option<String>> {
    let mut contents = Some(String::new());
    for ((kind, name), is_required) in pod::references(template) {
        if kind == Kind::Secret && Some(name) == tls.secret_name.as_deref() {
            continue;
        }
        let live = draft.lookup(kind, name)?;
        let content = match live.as_ref().map(|live| &live.facts) {
            Some(Facts::Secret(secret)) => secret.content.as_str(),
            Some(Facts::ConfigMap(content, _)) => content,
            _ if is_required => {
                draft.warn(status::DEPENDENCY_MISSING, format!("{kind} {name}, which the pods use, does not exist"));
                contents = None;
                continue;
            }
            _ => "",
        };
        contents.iter_mut().for_each(|all| all.push_str(&format!("{kind}/{name}={content}\n")));
    }
    Ok(contents.map(json::digest))
}

/// The annotations whose change makes the workload's controller replace the pods.
fn marks(record: &Record) -> Strings {
    let certificate = record.secret.as_deref().map(mark_key).zip(record.certificate_mark.clone());
    certificate.into_iter().chain(record.config_mark.clone().map(|mark| (CONFIG_MARK.to_owned(), mark))).collect()
}

fn mark_key(secret: &str) -> String {
    let mut name = format!("secret-{secret}");
    if name.len() > ANNOTATION_NAME_LIMIT {
        name = format!("secret-{}", json::digest(secret));
    }
    format!("{}{name}", metadata::OUR_PREFIX)
}
