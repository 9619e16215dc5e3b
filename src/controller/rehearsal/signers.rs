//! The root under which an issuer would sign.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::world::Stage;
use crate::{
    certs::{Authority, Issuer, secret_value},
    plan::{Key, Kind, Probe, World},
};

/// The pattern for a CA that does not exist yet, which has to parse when it is read back from a trust bundle or a
/// copy. Its key was never kept, and it is neither sent nor printed.
const PLACEHOLDER_CA: &str = include_str!("placeholder-ca.pem");
/// What comes before the 32 bytes of an Ed25519 key in a certificate.
const KEY_HEADER: [u8; 3] = [0x03, 0x21, 0x00];

/// `None` for a certificate that signs itself.
pub fn root_of(stage: &Stage, certificate: &Key, issuer: &Issuer) -> Option<Authority> {
    let kind = if issuer.is_cluster_wide() { Kind::ClusterIssuer } else { Kind::Issuer };
    let live = stage.get(&certificate.sibling(kind, &issuer.name)).ok().flatten();
    let state = live.as_ref().and_then(|live| live.issuer()).filter(|_| issuer.external_group.is_none());
    if state.is_some_and(|state| state.is_self_signed) {
        return None;
    }
    let own_ca = || {
        let name = state?.ca_secret.as_ref().filter(|_| kind == Kind::Issuer)?;
        let secret = stage.get(&certificate.sibling(Kind::Secret, name)).ok()??;
        secret.secret()?.leaf.as_ref().ok()?.root.as_deref().cloned()
    };
    let probe = Probe::of(stage, &certificate.namespace, issuer).ok().flatten();
    // A probe is ordered when the ledger is missing, or in doubt.
    let in_ledger = || {
        let ledger = probe.filter(|probe| probe.certificate() != *certificate)?.read_ledger(stage).ok()??;
        ledger.authorities.into_iter().find(|root| ledger.current.contains(&root.mark.id))
    };
    let place = if issuer.is_cluster_wide() { "" } else { &certificate.namespace };
    own_ca().or_else(in_ledger).or_else(|| {
        let name = format!("{place}/{issuer}");
        let mut guesses = stage.snapshot.guessed_roots.borrow_mut();
        guesses
            .entry(name.clone())
            .or_insert_with(|| last_used(stage, place, issuer))
            .clone()
            .or_else(|| invent(stage, &name))
    })
}

/// The root above the latest certificate that the issuer has really signed.
fn last_used(stage: &Stage, place: &str, issuer: &Issuer) -> Option<Authority> {
    let issued = stage.snapshot.all_found(Kind::Certificate).into_iter().filter_map(|(key, live)| {
        let is_from_it = live.certificate().filter(|it| it.issuer == *issuer && it.is_ready);
        let secret = &is_from_it.filter(|_| place.is_empty() || *key.namespace == *place)?.secret_name;
        let (entry, reply) = stage.snapshot.get(&key.sibling(Kind::Secret, secret))?.found?;
        let leaf = entry.live.secret()?.leaf.as_ref().ok()?;
        Some((leaf.chain_starts, leaf.lineage.anchor?, reply))
    });
    let (_, mark, secret) = issued.max_by_key(|(time, ..)| *time)?;
    let roots = Authority::parse_all(&secret_value(&secret.parse().ok()?, "ca.crt")?);
    roots.into_iter().find(|root| root.mark == mark)
}

/// A root that is the same for one name, and differs from every other.
pub fn invent(stage: &Stage, name: &str) -> Option<Authority> {
    let root = placeholder(name)?;
    stage.snapshot.invented_roots.borrow_mut().insert(root.mark.id);
    Some(root)
}

fn placeholder(name: &str) -> Option<Authority> {
    let lines: Vec<_> = PLACEHOLDER_CA.lines().collect();
    let [begin, body @ .., end] = lines.as_slice() else { return None };
    let mut der = BASE64_STANDARD.decode(body.concat()).ok()?;
    let start = memchr::memmem::find(&der, &KEY_HEADER)? + KEY_HEADER.len();
    der.get_mut(start..start + blake3::OUT_LEN)?.copy_from_slice(blake3::hash(name.as_bytes()).as_bytes());
    Authority::parse_all(format!("{begin}\n{}\n{end}\n", BASE64_STANDARD.encode(der)).as_bytes()).pop()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_has_a_root_of_its_own_that_can_be_read_back() {
        let [a, again, b] = ["a", "a", "b"].map(|name| placeholder(name).unwrap());
        assert!(a == again && a.mark.id != b.mark.id && a.key != b.key);
        assert_eq!(Authority::parse_all(a.pem.as_bytes()), [a]);
    }
}
