//! Carrying a plan out: the only place that writes children, and only where they differ.

mod actor;
mod apply;
mod permit;

pub use actor::Actor;
use actor::REISSUE;
use serde_json::Value;
use tokio::time::Instant;

use super::{
    cache::{Entry, Outcome},
    fights::Repair,
    operator::Operator,
    view::failure,
};
use crate::{
    cluster::{Error, write},
    plan::{Action, Discard, Effect, Key, Kind, Plan, Reason, Reissue, Round},
};

impl Actor<'_> {
    /// Returns whether the plan is now out of date.
    pub async fn carry_out(&mut self, plan: &mut Plan) -> bool {
        self.empty_needless(&mut plan.writes);
        // The plan was made from these, and so these are what each write must find unchanged.
        let planned_on: Vec<_> = plan.children().filter_map(|key| Some((key, self.view.entry(key)?))).collect();
        let mut round = Round::new(plan);
        while !self.is_put_off
            && let Some(action) = round.next_action()
        {
            let key = action.child().unwrap_or(self.view.component);
            let live = planned_on.iter().find(|(other, _)| *other == key).map(|(_, entry)| &**entry);
            let result = match (action, live) {
                (Action::Write(write), _) if write.is_second_choice() && self.refused.remove(key) => {
                    self.apply(write, live).await
                }
                _ if self.failures.contains_key(key) => Ok(Effect::Failed),
                (Action::Write(write), _) => self.apply(write, live).await,
                (Action::Remove(_), Some(live)) => self.remove(key, live).await,
                (Action::Discard(discard), _) => self.discard(discard).await,
                (Action::Reissue(reissue), Some(live)) => self.reissue(reissue, live).await,
                (Action::Remove(_) | Action::Reissue(_), None) => Ok(Effect::Unchanged),
                (Action::ConfirmComponent, _) => self.confirm_component().await,
            };
            let effect = match result {
                Ok(effect) => effect,
                Err(error) => self.handle_error(key, action, error).await,
            };
            if let (Some(permit), Effect::Changed) = (self.permit.take(), effect) {
                permit.stored();
            }
            round.record(action, effect);
        }
        let needs_new_plan = round.needs_new_plan();
        self.postponed = round.into_postponed();
        needs_new_plan
    }

    async fn remove(&mut self, key: &Key, live: &Entry) -> Result<Effect, Error> {
        let Operator { apis, cache, client, .. } = self.view.operator;
        if let Some(effect) = self.ask_to_write(key) {
            return Ok(effect);
        }
        let ticket = cache.ticket(key);
        live.target(apis.resource(key.kind), key).delete(client).await?;
        tracing::info!("deleted {} {}", key.kind, key.name);
        self.view.take_in(key, ticket, Outcome::Gone(Some(live.version)))?;
        Ok(Effect::Changed)
    }

    async fn discard(&mut self, Discard { key, uid }: &Discard) -> Result<Effect, Error> {
        let Operator { apis, client, .. } = self.view.operator;
        if self.discarded.insert(uid.clone())
            && write::discard(client, apis.resource(key.kind), &key.namespace, &key.name, uid).await?
        {
            tracing::info!("deleted {} {}", key.kind, key.name);
        }
        Ok(Effect::Unchanged)
    }

    async fn reissue(&mut self, reissue: &Reissue, live: &Entry) -> Result<Effect, Error> {
        let (view, key) = (self.view, &reissue.certificate);
        let Operator { apis, cache, client, memories, .. } = view.operator;
        if let Some(effect) = self.ask_to_write(key) {
            return Ok(effect);
        }
        // cert-manager writes the Secret before it ends an issuance. So if the Certificate is
        // unchanged and a read made after it shows the old Secret, none has happened.
        let secret = view.refresh(&reissue.secret).await?;
        if secret.as_ref().and_then(|entry| entry.live.secret()).is_none_or(|facts| facts.content != reissue.content) {
            return Ok(Effect::Outdated);
        }
        let repair = Repair { child: key, intent: REISSUE, damage: None };
        if self.is_held(view.component, &repair, &Value::Null).await {
            return Ok(Effect::Failed);
        }
        let (ticket, target) = (cache.ticket(key), live.target(apis.resource(key.kind), key));
        let stored = match target.patch_status(client, reissue.trigger.clone()).await {
            Err(error) if error.names_removed_version() => target.relabel(client).await?,
            reply => {
                let stored = reply?;
                memories.with(view.component, |memory| memory.fights.wrote(&repair, Instant::now()));
                let message =
                    format!("Asked cert-manager to reissue Certificate {}, because {}", key.name, reissue.why);
                self.events.push(Reason::ReissueRequested.because(message));
                stored
            }
        };
        view.take_in(key, ticket, Outcome::Found(&stored))?;
        Ok(Effect::Changed)
    }

    /// Turns an error into either a reason to plan again or a blocker.
    async fn handle_error(&mut self, key: &Key, action: Action<'_>, mut error: Error) -> Effect {
        let apis = &self.view.operator.apis;
        // Our view was stale. That is nobody's fault, and nothing to report or to sleep on.
        if error.is_conflict() {
            match self.view.refresh(key).await {
                Ok(_) => return Effect::Outdated,
                Err(next) => error = next,
            }
        }
        if let (Kind::Certificate, Error::Refused { message, .. }) = (key.kind, &error)
            && apis.learn_certificate_fields(&key.namespace, |fields| _ = fields.learn_from_refusal(message))
        {
            return Effect::Outdated;
        }
        if error.is_not_found() {
            apis.rediscovery.after_change(key.kind.info().group);
        }
        self.is_in_doubt |= error.is_ambiguous();
        if matches!(error.code(), Some(400 | 403 | 422)) && !self.failures.contains_key(key) {
            self.refused.insert(key.clone());
        }
        let detail = match (action, &error) {
            (Action::Write(write), Error::Refused { code, .. } | Error::Denied { code, .. })
                if write.is_sensitive && !error.is_missing_right() && !error.is_over_quota() =>
            {
                format!("the API server answered {code}; its message is withheld, since it may quote a Secret")
            }
            _ => error.to_string(),
        };
        self.note_any_hang(&error, &failure(&error, detail.clone()));
        let verb = match action {
            Action::Write(_) => "write",
            Action::Remove(_) | Action::Discard(_) => "delete",
            Action::Reissue(_) => "ask for the reissue of",
            Action::ConfirmComponent => "read",
        };
        self.failures
            .insert(key.clone(), failure(&error, format!("Cannot {verb} {} {}: {detail}", key.kind, key.name)));
        Effect::Failed
    }
}
