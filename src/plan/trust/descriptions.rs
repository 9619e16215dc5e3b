//! What a person can tell the roots of a change apart by.

use super::{
    facts::Facts,
    roots::{self, Root},
};
use crate::{
    api::RootDescription,
    certs::{Authority, Issuer},
    plan::{
        draft::Draft,
        names::CA_ISSUER,
        observed::Group,
        world::{Step, unless_unavailable},
    },
};

const MOST_DESCRIBED: usize = 10;

/// Each is worked out once. That may take a request, and only at first does the status name the old root's issuer.
pub fn of(draft: &Draft, facts: &Facts, retiring: &[Root]) -> Step<Vec<RootDescription>> {
    let known = draft.app.component.status.rotation.iter().flat_map(|it| &it.authorities);
    let describe = |root: &Root| {
        let id = root.mark.id.to_string();
        if let Some(known) = known.clone().find(|it| it.id == id) {
            return Ok(known.clone());
        }
        let pem = unless_unavailable(roots::pem(draft.world, std::slice::from_ref(root)))?.unwrap_or_default();
        let subject = Authority::parse_all(pem.as_bytes()).first().and_then(Authority::subject);
        Ok(RootDescription { id, subject, issuer: issuer_of(draft, facts, root) })
    };
    facts.origin.roots.iter().chain(retiring).take(MOST_DESCRIBED).map(describe).collect()
}

fn issuer_of(draft: &Draft, facts: &Facts, root: &Root) -> Option<String> {
    let issuer = if roots::has(&facts.origin.roots, root.mark.id) {
        match facts.origin.groups.first()? {
            Group::Namespace => Issuer::local(CA_ISSUER).to_string(),
            Group::Issuer(name) | Group::Cluster(name) => name.clone(),
        }
    } else if facts.serves(root.mark.id) {
        draft.app.component.status.certificate.as_ref()?.issuer.clone()?
    } else {
        return None;
    };
    let is_shared = issuer.parse::<Issuer>().is_ok_and(|it| it.is_cluster_wide());
    Some(if is_shared { issuer } else { format!("{issuer} in {}", facts.own.namespace) })
}
