//! Certificates that others order from our issuers, such as a database's. A root stays while one is under it.
//!
//! They are never reissued from here. Only a Secret shows its root, so Secrets are read only during a change of root,
//! and only a few of those on an issuer that namespaces share.

use std::rc::Rc;

use k8s_openapi::jiff::Timestamp;

use super::{
    origin::Probe,
    roots::{self, Root},
};
use crate::{
    certs::{Authority, CertificateState, Issuer, RootId},
    plan::{
        draft::Draft,
        key::Key,
        kind::Kind,
        observed::{Bundle, Census, Group, Live, Question, Topic},
        world::Step,
    },
};

#[derive(Default)]
pub struct Unmanaged {
    pub certificates: Vec<Dependent>,
    /// The roots that must stay for them.
    pub roots: Vec<Root>,
    /// A namespace that cannot be listed, and may have more.
    pub unreadable: Option<Rc<str>>,
    first_expiry: Option<Timestamp>,
    /// A chain that leads to one of these needs no other root, even if it leads to that too.
    staying: Vec<Root>,
}

pub struct Dependent {
    pub key: Key,
    pub group: Group,
    pub renews_at: Option<Timestamp>,
}

impl Unmanaged {
    /// For a member that is in these groups, or was. `current` are its issuer's roots, and `others` those that
    /// it would drop.
    pub fn of_groups(draft: &Draft, groups: &[&Group], current: &[Root], others: &[Root]) -> Step<Self> {
        let mut found = Self::beside(current.iter().cloned());
        if others.is_empty() {
            return Ok(found);
        }
        found.add_from_namespace(draft, others, |group| {
            !matches!(group, Group::Cluster(_)) && groups.contains(&group)
        })?;
        for group in groups {
            let Group::Cluster(name) = group else { continue };
            let Ok(issuer) = name.parse::<Issuer>() else { continue };
            let probe = Probe::of(draft.world, draft.app.namespace, &issuer)?;
            let mut ledger = probe.map_or(Ok(None), |probe| probe.read_ledger(draft.world))?.unwrap_or_default();
            // No renewal moves a certificate off an issuer that the member has left.
            if !ledger.current.iter().any(|root| roots::has(current, *root)) {
                (ledger.current, ledger.changed_at) = (Vec::new(), None);
            }
            found.add_from_issuer(draft, &issuer, &ledger, others)?;
        }
        Ok(found)
    }

    /// Those that are under a former root in an issuer's ledger.
    pub fn of_ledger(draft: &Draft, issuer: &Issuer, ledger: &Bundle) -> Step<Self> {
        let (mut found, former) = (Self::beside(ledger.current_roots().map(Root::from)), former_roots(ledger));
        match issuer.is_cluster_wide() {
            true => found.add_from_issuer(draft, issuer, ledger, &former)?,
            false => found.add_from_namespace(draft, &former, |group| *group == Group::of(issuer))?,
        }
        Ok(found)
    }

    pub fn of_bundle(draft: &Draft, current: &[Authority], former: &Authority) -> Step<Self> {
        let mut found = Self::beside(current.iter().map(Root::from));
        found.add_keepers_of_bundle(draft, &[former.into()])?;
        Ok(found)
    }

    /// Those of the namespace that are under one of these roots. The ledger answers for `serviceIssuer`.
    pub fn add_keepers_of_bundle(&mut self, draft: &Draft, roots: &[Root]) -> Step {
        let answered = draft.settings.service_issuer.as_ref().map(Group::of);
        self.add_from_namespace(draft, roots, |group| Some(group) != answered.as_ref())
    }

    /// One that has expired keeps no root, and no object changes when it does.
    pub fn look_again_at_expiry(&self, draft: &mut Draft) {
        self.first_expiry.inspect(|expiry| _ = draft.has_reached(*expiry));
    }

    pub fn is_empty(&self) -> bool {
        self.certificates.is_empty() && self.unreadable.is_none()
    }

    pub fn may_need(&self, root: RootId) -> bool {
        self.unreadable.is_some() || roots::has(&self.roots, root)
    }

    fn beside(staying: impl Iterator<Item = Root>) -> Self {
        Self { staying: staying.collect(), ..Self::default() }
    }

    fn add_from_namespace(&mut self, draft: &Draft, roots: &[Root], is_wanted: impl Fn(&Group) -> bool) -> Step {
        if roots.is_empty() {
            return Ok(());
        }
        let topic = Topic::unmanaged_in(draft.app.namespace);
        draft.world.follow(&topic);
        for (key, live) in draft.world.related(&topic)? {
            let is_passed_over = draft.settings.passed_over.contains(&Key { kind: Kind::Component, ..key.clone() });
            // One that is not ready may be on its way to another issuer, and still be under this one's root.
            let state = live.certificate().filter(|it| is_wanted(&Group::of(&it.issuer)) || !it.is_ready);
            let knows_enough = self.certificates.len() >= Census::MOST_CERTIFICATES
                && roots.iter().all(|root| roots::has(&self.roots, root.mark.id));
            if let Some(state) = state.filter(|_| !is_passed_over && !knows_enough) {
                self.add_if_under(draft, &key, state, roots)?;
            }
        }
        Ok(())
    }

    /// Whatever was issued after the ledger's last change is under a present root.
    fn add_from_issuer(&mut self, draft: &Draft, issuer: &Issuer, ledger: &Bundle, roots: &[Root]) -> Step {
        let question = Question::about(Topic::unmanaged_of(&issuer.to_string()), draft.settings.passed_over.clone());
        let valid_by = Some(ledger.changed_at.unwrap_or(Timestamp::MAX));
        let census = match draft.ask(&Question { valid_by, ..question })? {
            Ok(census) => census,
            Err(namespace) => {
                self.unreadable = Some(namespace);
                return Ok(());
            }
        };
        // Of a crowd no Secret is read, and every former root stays.
        let is_crowd = census.certificates.len() == Census::MOST_CERTIFICATES;
        let kept: Vec<_> = former_roots(ledger).into_iter().filter(|it| roots::has(roots, it.mark.id)).collect();
        for key in &census.certificates {
            let live = draft.world.get(key)?;
            match live.as_deref().and_then(Live::certificate) {
                Some(state) if !is_crowd => self.add_if_under(draft, key, state, roots)?,
                Some(state) if !kept.is_empty() => self.add(key, state, kept.iter().cloned()),
                _ => {}
            }
        }
        Ok(())
    }

    fn add_if_under(&mut self, draft: &Draft, key: &Key, state: &CertificateState, roots: &[Root]) -> Step {
        let secret = draft.world.lookup(&key.sibling(Kind::Secret, &state.secret_name))?;
        let leaf = secret.as_deref().and_then(Live::leaf).filter(|leaf| draft.now < leaf.chain_expires);
        let leaf = leaf.filter(|leaf| roots::above(leaf, &self.staying).is_none());
        let root = leaf.and_then(|leaf| roots::above(leaf, roots)).filter(|it| !draft.settings.distrusts(it.mark.id));
        if let Some((leaf, root)) = leaf.zip(root) {
            self.first_expiry = self.first_expiry.into_iter().chain([leaf.chain_expires]).min();
            self.add(key, state, [root.clone()]);
        }
        Ok(())
    }

    fn add(&mut self, key: &Key, state: &CertificateState, roots: impl IntoIterator<Item = Root>) {
        roots::add(&mut self.roots, roots);
        if !self.certificates.iter().any(|it| it.key == *key) {
            let (key, group) = (key.clone(), Group::of(&state.issuer));
            self.certificates.push(Dependent { key, group, renews_at: state.renews_at() });
        }
    }
}

fn former_roots(ledger: &Bundle) -> Vec<Root> {
    ledger.authorities.iter().filter(|it| !ledger.current.contains(&it.mark.id)).map(Root::from).collect()
}
