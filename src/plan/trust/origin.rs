//! The roots that a component's issuer signs under. This only reads, so it serves for a peer as well.

use std::cmp::Reverse;

use super::roots::{self, Root};
use crate::{
    certs::{Issuer, IssuerState, Loader, RootId},
    json,
    plan::{
        key::Key,
        kind::Kind,
        names::{CA_ISSUER, CA_SECRET, CUSTOM_CA_SECRET, CUSTOM_ISSUER, SERVICE_CA},
        observed::{Bundle, Group, Live, Signing},
        world::{Need, Step, World},
    },
};

#[derive(Default)]
pub struct Origin {
    /// Empty for a certificate that comes without its root.
    pub roots: Vec<Root>,
    /// Earlier roots of a probed issuer, which someone still presents.
    pub former: Vec<Root>,
    /// The root that the namespace's Issuer signs under until it may move to the new CA.
    pub interim: Option<Root>,
    /// The issuer signs under this root, which has been left out.
    pub distrusted: Option<RootId>,
    /// Whether `roots` could be told at all.
    pub is_known: bool,
    /// Empty where the root shows only in the component's own Secret.
    pub groups: Vec<Group>,
    pub probe: Option<Probe>,
}

/// An issuer whose root shows only in what it issues. The operator orders a certificate from it, and keeps a
/// ledger of the roots. For an issuer that namespaces share, both lie where no tenant can write.
#[derive(Clone)]
pub struct Probe {
    pub issuer: Issuer,
    pub namespace: String,
    pub is_service_issuer: bool,
}

impl Probe {
    const PREFIX: &str = "rco-probe-";

    /// Whether a Certificate of this name is one.
    pub fn is_named(name: &str) -> bool {
        name.strip_prefix(Self::PREFIX).is_some_and(|digest| digest.chars().all(|c| c.is_ascii_hexdigit()))
    }

    /// `None` for an issuer that needs none, or where there is no place for one.
    pub fn of(world: &dyn World, namespace: &str, issuer: &Issuer) -> Step<Option<Self>> {
        if world.settings().service_issuer.as_ref() == Some(issuer) {
            return Ok(Some(Self::of_service_issuer(world, issuer)));
        }
        let namespace = if issuer.is_cluster_wide() { world.own_namespace() } else { namespace.to_owned() };
        let state = issuer_state(world, &namespace, issuer)?;
        let shows_no_root = state.is_some_and(|it| it.is_self_signed || it.is_acme);
        let is_needed = !shows_no_root && world.watches(&namespace);
        Ok(is_needed.then(|| Self { issuer: issuer.clone(), namespace, is_service_issuer: false }))
    }

    pub fn of_service_issuer(world: &dyn World, issuer: &Issuer) -> Self {
        Self { issuer: issuer.clone(), namespace: world.own_namespace(), is_service_issuer: true }
    }

    pub fn certificate(&self) -> Key {
        Key::new(
            Kind::Certificate,
            &self.namespace,
            &format!("{}{}", Self::PREFIX, json::digest(self.issuer.to_string())),
        )
    }

    pub fn secret(&self) -> Key {
        Key { kind: Kind::Secret, ..self.certificate() }
    }

    /// The ledger and its spare, from which a lost one is made again.
    pub fn ledgers(&self) -> [Key; 2] {
        let name = format!("{}{}", Bundle::LEDGER_PREFIX, json::digest(self.issuer.to_string()));
        ["", "-spare"].map(|suffix| Key::new(Kind::ConfigMap, &self.namespace, &format!("{name}{suffix}")))
    }

    pub fn read_ledger(&self, world: &dyn World) -> Step<Option<Bundle>> {
        if !world.watches(&self.namespace) {
            return Ok(None);
        }
        let [ledger, spare] = self.ledgers().map(|key| world.lookup(&key));
        let both = [spare?, ledger?];
        let whole = both.iter().flatten().filter_map(|live| live.bundle()).filter(|it| !it.current.is_empty());
        Ok(whole.max_by_key(|ledger| ledger.changed_at).cloned())
    }

    pub fn group(&self) -> Group {
        let name = self.issuer.to_string();
        if self.issuer.is_cluster_wide() { Group::Cluster(name) } else { Group::Issuer(name) }
    }
}

/// What signs for the components of a namespace that name no issuer.
pub enum DefaultSigner {
    CustomIssuer,
    ServiceIssuer(Issuer),
    /// The operator's Issuer, with the CA in this Secret.
    Ca(&'static str),
}

impl DefaultSigner {
    /// For the certificate in `secret`. While `serviceIssuer` is unknown, that stays with the issuer that it has, and
    /// one that has none yet gets `None`.
    pub fn of(world: &dyn World, secret: &Key) -> Step<Option<Self>> {
        if world.get(&secret.sibling(Kind::Issuer, CUSTOM_ISSUER))?.is_some() {
            return Ok(Some(Self::CustomIssuer));
        }
        if world.lookup(&secret.sibling(Kind::Secret, CUSTOM_CA_SECRET))?.is_some() {
            return Ok(Some(Self::Ca(CUSTOM_CA_SECRET)));
        }
        let settings = world.settings();
        if settings.doubt(&["serviceIssuer"]).is_none() {
            return Ok(Some(settings.service_issuer.clone().map_or(Self::Ca(CA_SECRET), Self::ServiceIssuer)));
        }
        let writers = world.linked(&secret.sibling(Kind::Certificate, &secret.name))?;
        Ok(match writers.iter().find_map(|(_, live)| live.certificate()).map(|state| &state.issuer) {
            Some(issuer) if issuer.is_cluster_wide() => Some(Self::ServiceIssuer(issuer.clone())),
            Some(issuer) if *issuer == Issuer::local(CA_ISSUER) => Some(Self::Ca(CA_SECRET)),
            _ => None,
        })
    }
}

impl Origin {
    pub fn read(world: &dyn World, namespace: &str, signing: &Signing) -> Step<Self> {
        let secret = |name: &str| Key::new(Kind::Secret, namespace, name);
        let mut origin = match signing {
            Signing::Nobody => Self { is_known: true, ..Self::default() },
            Signing::Provided { secret: name } => Self::of_leaf(world, &secret(name))?,
            Signing::ServiceCa => Self::of_service_ca(world, namespace)?,
            Signing::Issued { .. } if !world.serves(Kind::Certificate)? => Self::of_service_ca(world, namespace)?,
            Signing::Issued { issuer: Some(issuer), secret: name } => Self::of_issuer(world, issuer, &secret(name))?,
            Signing::Issued { issuer: None, secret: name } => {
                let mut origin = match DefaultSigner::of(world, &secret(name))? {
                    None => Self::default(),
                    Some(DefaultSigner::CustomIssuer) => {
                        Self::of_issuer(world, &Issuer::local(CUSTOM_ISSUER), &secret(name))?
                    }
                    Some(DefaultSigner::ServiceIssuer(issuer)) => {
                        Self::of_probe(world, Probe::of_service_issuer(world, &issuer), &secret(name))?
                    }
                    Some(DefaultSigner::Ca(ca)) => Self::of_namespace(world, &secret(ca))?,
                };
                if origin.groups.iter().any(|group| *group != Group::Namespace) {
                    origin.groups.push(Group::Namespace);
                }
                origin
            }
        };
        let is_trusted = |root: &Root| !world.settings().distrusts(root.mark.id);
        if !origin.roots.iter().any(is_trusted) {
            origin.distrusted = origin.roots.first().map(|root| root.mark.id);
        }
        origin.is_known &= origin.distrusted.is_none();
        origin.roots.retain(is_trusted);
        origin.former.retain(is_trusted);
        origin.interim.take_if(|root| !is_trusted(root));
        Ok(origin)
    }

    /// The roots that a group's issuer signs under, for a component of `namespace` whose certificate is in `secret`.
    pub fn roots_of(world: &dyn World, group: &Group, namespace: &str, secret: String) -> Step<Vec<Root>> {
        let issuer = match group {
            Group::Namespace => None,
            Group::Issuer(name) | Group::Cluster(name) => name.parse().ok(),
        };
        let origin = Self::read(world, namespace, &Signing::Issued { issuer, secret })?;
        Ok(if origin.groups.contains(group) { origin.roots } else { Vec::new() })
    }

    /// The roots that stores must have before a certificate is ordered. Beside others, one that some runtime cannot
    /// load is waited for only once a certificate is under it.
    pub fn awaited_roots(&self) -> Vec<RootId> {
        let suits_all =
            |root: &&Root| [Loader::Java, Loader::OpenSsl].iter().all(|it| root.mark.obstacle(*it).is_none());
        let plain: Vec<_> = self.roots.iter().filter(suits_all).map(|root| root.mark.id).collect();
        if plain.is_empty() { roots::ids(&self.roots) } else { plain }
    }

    /// Whether the roots are the issuer's word, as opposed to whatever the component's Secret holds.
    pub fn is_vouched_for(&self) -> bool {
        !self.groups.is_empty()
    }

    fn of_namespace(world: &dyn World, ca: &Key) -> Step<Self> {
        let mut origin = Self::of_ca(world, ca, Group::Namespace)?;
        let (live, bundle) = (world.lookup(ca)?, world.lookup(&ca.sibling(Kind::ConfigMap, Bundle::NAME))?);
        let published = bundle.as_deref().and_then(Live::bundle).map_or(&[][..], |bundle| &bundle.authorities);
        // The operator's Issuer never signs with a CA that lacks its root or that cert-manager cannot read.
        // It renames its own if that clashes.
        let lacks_root = live.as_deref().and_then(Live::leaf).is_some_and(|ca| !ca.lineage.is_complete());
        let clashes = |root: &Root| published.iter().any(|other| root.mark.clashes_with(&other.mark));
        let is_unreadable = live.as_deref().and_then(Live::secret).is_some_and(|ca| ca.has_byte_order_mark);
        if lacks_root || is_unreadable || (*ca.name == *CA_SECRET && origin.roots.iter().any(clashes)) {
            (origin.roots, origin.is_known) = (Vec::new(), false);
        }
        let in_use = issuer_state(world, &ca.namespace, &Issuer::local(CA_ISSUER))?.and_then(|it| it.ca_secret);
        if let Some(other) = in_use.filter(|name| **name != *ca.name) {
            let mut roots = Self::of_ca(world, &ca.sibling(Kind::Secret, &other), Group::Namespace)?.roots;
            origin.interim = roots.pop().filter(|root| !roots::has(&origin.roots, root.mark.id));
        }
        Ok(origin)
    }

    fn of_issuer(world: &dyn World, issuer: &Issuer, secret: &Key) -> Step<Self> {
        let state = issuer_state(world, &secret.namespace, issuer)?.filter(|_| !issuer.is_cluster_wide());
        if let Some(ca) = state.and_then(|state| state.ca_secret) {
            return Self::of_ca(world, &secret.sibling(Kind::Secret, &ca), Group::Issuer(issuer.to_string()));
        }
        match Probe::of(world, &secret.namespace, issuer)? {
            Some(probe) => Self::of_probe(world, probe, secret),
            None => Self::of_leaf(world, secret),
        }
    }

    fn of_probe(world: &dyn World, probe: Probe, secret: &Key) -> Step<Self> {
        let origin = match probe.read_ledger(world)? {
            None if !probe.is_service_issuer => Self::of_leaf(world, secret)?,
            None => Self { groups: vec![probe.group()], ..Self::default() },
            Some(Bundle { mut authorities, current, .. }) => {
                // A list may hold a root and its renewal. Whoever takes only one of them takes the first.
                authorities.sort_by_key(|it| Reverse(it.expires));
                let (roots, former) = authorities.iter().map(Root::from).partition(|it| current.contains(&it.mark.id));
                Self { roots, former, is_known: true, groups: vec![probe.group()], ..Self::default() }
            }
        };
        Ok(Self { probe: Some(probe), ..origin })
    }

    fn of_ca(world: &dyn World, secret: &Key, group: Group) -> Step<Self> {
        let live = world.lookup(secret)?;
        let root = live.as_deref().and_then(|live| live.secret()?.usable(world.now()).ok()?.root.as_deref());
        let roots = root.map(Root::from).into_iter().collect();
        Ok(Self { roots, is_known: root.is_some(), groups: vec![group], ..Self::default() })
    }

    fn of_leaf(world: &dyn World, secret: &Key) -> Step<Self> {
        let live = world.lookup(secret)?;
        let leaf = live.as_deref().and_then(|live| live.secret()?.leaf.as_ref().ok());
        let root = leaf.and_then(|leaf| leaf.lineage.anchor).map(|mark| Root::held_in(secret, mark));
        Ok(Self { roots: root.into_iter().collect(), is_known: leaf.is_some(), ..Self::default() })
    }

    fn of_service_ca(world: &dyn World, namespace: &str) -> Step<Self> {
        let (name, data_key) = SERVICE_CA;
        let key = Key::new(Kind::ConfigMap, namespace, name);
        let live = world.lookup(&key)?;
        let marks = live.as_deref().and_then(|live| live.config_map()?.files.roots(data_key).ok()).unwrap_or_default();
        let roots = marks.iter().map(|mark| Root::held_in(&key, *mark)).collect();
        Ok(Self { roots, is_known: !marks.is_empty(), ..Self::default() })
    }
}

/// `None` too for an issuer that we cannot see.
pub fn issuer_state(world: &dyn World, namespace: &str, issuer: &Issuer) -> Step<Option<IssuerState>> {
    Ok(look_for_issuer(world, namespace, issuer)?.flatten())
}

pub fn is_issuer_missing(world: &dyn World, namespace: &str, issuer: &Issuer) -> Step<bool> {
    Ok(matches!(look_for_issuer(world, namespace, issuer)?, Some(None)))
}

/// The outer `None` is for an issuer that we cannot see.
fn look_for_issuer(world: &dyn World, namespace: &str, issuer: &Issuer) -> Step<Option<Option<IssuerState>>> {
    let live = match issuer.kind.as_str() {
        _ if issuer.external_group.is_some() => return Ok(None),
        "Issuer" => world.get(&Key::new(Kind::Issuer, namespace, &issuer.name))?,
        // The right to see these is optional.
        _ => match world.get(&Key::new(Kind::ClusterIssuer, "", &issuer.name)) {
            Err(Need::Unavailable(_)) => return Ok(None),
            known => known?,
        },
    };
    Ok(Some(live.and_then(|live| live.issuer().cloned())))
}
