//! Roots that are no member's: a partner's that apps list, and public ones. Their clients get in only where invited.

use serde_json::json;

use super::{
    apps::Listing,
    authorities::OWN_NAMESPACE,
    disturbances::NAMESPACES,
    history::History,
    log::labels,
    observation::Observation,
    rules::{Outcome, PATIENCE, Rule, Unmet, unmet},
    verifier::Certificate,
};
use crate::{
    json::Json,
    plan::{Key, Kind, tests::model::Ca},
};

const PARTNER: &str = "Partner";
const PUBLIC: &str = "Public";

pub fn is_partners(root: &Certificate) -> bool {
    root.label.starts_with(PARTNER)
}

fn is_public(root: &Certificate) -> bool {
    root.label.starts_with(PUBLIC)
}

fn public_list() -> Key {
    Key::new(Kind::ConfigMap, OWN_NAMESPACE, "public-roots")
}

impl History {
    pub fn set_up_strangers(&mut self) {
        let partner = Ca::Custom.but(|it| (it.name, it.key) = (PARTNER.to_owned(), 1000));
        for namespace in NAMESPACES {
            let list = Key::new(Kind::ConfigMap, namespace, "partner");
            self.cluster.put(&list, json!({"data": {"ca.crt": partner.pem()}}));
        }
        self.cluster.settings.public_roots = Some(public_list().name.to_string());
        self.list_public_roots();
    }

    pub fn list_public_roots(&mut self) {
        let key = self.rng.u64(1001..10_000);
        let root = Ca::Custom.but(|it| (it.name, it.key) = (format!("{PUBLIC} {key}"), key));
        self.cluster.put(&public_list(), json!({"data": {"ca.crt": root.pem()}}));
        self.note(format!("the public root is {key}"));
    }

    pub fn lacks_public_roots(&self) -> bool {
        !self.cluster.has(&public_list())
    }

    pub fn change_public_roots(&mut self) {
        if self.lacks_public_roots() || self.rng.bool() {
            return self.list_public_roots();
        }
        self.cluster.delete(&public_list());
        self.note("the list of public roots is deleted".to_owned());
    }

    pub fn change_trust(&mut self, index: usize) {
        let app = &mut self.apps[index];
        if self.rng.u8(..3) == 0 {
            app.has_runtime ^= true;
        } else {
            app.partner = Listing::choose(&mut self.rng);
            app.has_admitted_partner |= app.partner == Some(Listing::Callers);
        }
        let event = format!("has a runtime: {}, and lists the partner for {:?}", app.has_runtime, app.partner);
        self.apply(index, &event);
    }
}

impl Observation<'_> {
    pub fn no_stranger_is_let_in(&self) -> Outcome {
        for it in &self.instances {
            let is_invited = self.history.apps[it.app].has_admitted_partner;
            if it.callers.iter().any(|root| is_public(root) || (is_partners(root) && !is_invited)) {
                return Err(Rule::StrangersStayOut.broken(format!(
                    "{} lets in {}",
                    self.name_of(it),
                    labels(&it.callers)
                )));
            }
            if it.store.as_ref().is_some_and(|store| store.iter().any(is_public)) {
                return Err(Rule::StrangersStayOut.broken(format!("{} has a public root in ca.crt", self.name_of(it))));
            }
        }
        Ok(())
    }

    pub fn a_runtime_has_public_roots(&self) -> Outcome {
        for it in &self.instances {
            let template = it.pod.map_or(self.pod_template(it.app), |pod| &pod.template);
            let has_runtime = template.items("/spec/containers/0/env").iter().any(|it| it["name"] == "SSL_CERT_FILE");
            if has_runtime && !it.public.as_ref().is_some_and(|store| store.iter().any(is_public)) {
                return Err(Rule::PublicRootsStay.broken(format!("{} has no public root", self.name_of(it))));
            }
        }
        Ok(())
    }

    pub fn a_root_that_is_no_longer_listed_for_callers_goes(&self, app: usize) -> Option<Unmet> {
        let (cluster, it) = (&self.history.cluster, &self.history.apps[app]);
        let is_let_in = self.template(app)?.callers.iter().any(is_partners);
        let may_wait = it.past.is_newcomer || cluster.unlistable.is_some() || self.depends_on_stuck_app(app);
        if !is_let_in || it.partner == Some(Listing::Callers) || !self.has_usable_spec(app) || may_wait {
            return None;
        }
        unmet(PATIENCE, "still lets the partner in")
    }

    /// Once all is at rest, an app lets in its own CA, those of its callers, and the partner if it says so.
    pub fn is_too_open_or_too_closed(&self, app: usize) -> Option<String> {
        let (apps, template) = (&self.history.apps, self.template(app).filter(|it| it.store.is_some())?);
        let callers = self.existing().filter(|other| apps[*other].callees.contains(&app));
        let mut expected: Vec<_> = callers.chain([app]).filter_map(|it| Some(self.present_ca(it)?.1)).collect();
        // An app that is no member may stay on an earlier root of the same issuer.
        expected.extend(self.instances.iter().filter(|it| it.store.is_none()).map(|it| it.issuer.clone()));
        let is_expected = |root| is_partners(root) || expected.iter().any(|it| it[0].has_name_and_key_of(root));
        let is_right = template.callers.iter().all(is_expected)
            && template.callers.iter().any(is_partners) == (apps[app].partner == Some(Listing::Callers));
        (!is_right).then(|| format!("lets in {}", labels(&template.callers)))
    }

    /// An app that needs public roots cannot get them while there is no list.
    pub fn has_usable_spec(&self, app: usize) -> bool {
        let it = &self.history.apps[app];
        let has_store = || self.template(app).is_some_and(|it| it.public.is_some());
        it.has_usable_spec() && !(it.is_member && it.has_runtime && self.history.lacks_public_roots() && !has_store())
    }
}
