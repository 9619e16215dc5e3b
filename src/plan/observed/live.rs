//! One object: who owns it, and the facts of its kind.

use std::rc::Rc;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::{
    account::Account,
    bundle::Bundle,
    config_map::ConfigMap,
    copy::Copy,
    excerpt::{Head, OwnerReference, excerpt},
    image_stream,
    ingress::Ingress,
    member::Member,
    public_store::PublicStore,
    route::{Answer, Route},
    service::Service,
    workload::Workload,
};
use crate::{
    api::{Api, Component},
    certs::{CertificateState, IssuerState, Leaf, RequestState, SecretFacts},
    json::Json,
    plan::{
        key::Key,
        kind::Kind,
        names::{CORRECTED, INSTANCE, MANAGED_BY, OPERATOR},
    },
};

#[derive(Clone, Debug, PartialEq)]
pub struct Live {
    pub uid: Box<str>,
    pub generation: i64,
    pub owner: Rc<Owner>,
    pub is_terminating: bool,
    pub is_corrected: bool,
    pub facts: Facts,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Component {
        api: Api,
        name: Box<str>,
        uid: Box<str>,
    },
    /// The kind and name of some other owner.
    Other(Box<str>),
    /// No owner, so its labels decide whether it may be adopted.
    None {
        instance: Option<Box<str>>,
        managed_by: Option<Box<str>>,
        was_written_by_us: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Facts {
    None,
    Workload(Box<Workload>),
    Certificate(Box<CertificateState>),
    Request(Box<RequestState>),
    Issuer(Box<IssuerState>),
    Secret(Box<SecretFacts>),
    Copy(Rc<Copy>),
    DamagedCopy,
    PublicStore(Box<PublicStore>),
    /// A component that is a member. Others have no facts.
    Member(Box<Member>),
    ConfigMap(Box<ConfigMap>),
    Account(Box<Account>),
    Service(Box<Service>),
    Ingress(Box<Ingress>),
    Route(Box<Route>),
    Answers(Box<[Answer]>),
    /// Each tag, and the image that it stands for.
    ImageStream(Box<[(String, String)]>),
}

/// What is known of who wrote an object.
pub struct Provenance<'a> {
    /// We have written it.
    pub is_stamped: bool,
    pub last_write: &'a str,
    /// Copies the part that is ours. Few objects need that.
    pub owned: &'a dyn Fn() -> Value,
}

impl Provenance<'_> {
    pub const UNKNOWN: Self = Self { is_stamped: false, last_write: "", owned: &Value::default };
}

impl Live {
    pub fn read(kind: Kind, object: &Value, provenance: &Provenance) -> Self {
        let Provenance { is_stamped, last_write, owned } = *provenance;
        let facts = match kind {
            _ if Kind::WORKLOADS.contains(&kind) => Facts::Workload(Workload::read(kind, object, owned).into()),
            Kind::Certificate => Facts::Certificate(CertificateState::read(object, last_write).into()),
            Kind::Request => Facts::Request(RequestState::read(object).into()),
            Kind::Issuer | Kind::ClusterIssuer => Facts::Issuer(IssuerState::read(object).into()),
            Kind::Secret => {
                Facts::Secret(SecretFacts { written_at: last_write.parse().ok(), ..SecretFacts::read(object) }.into())
            }
            Kind::ConfigMap => Facts::ConfigMap(ConfigMap::read(object).into()),
            Kind::Copy if let Some(store) = PublicStore::read(object) => Facts::PublicStore(store.into()),
            Kind::Copy => Copy::read(object).map_or(Facts::DamagedCopy, |copy| Facts::Copy(copy.into())),
            Kind::ServiceAccount => Facts::Account(Account::read(object).into()),
            Kind::Service => Facts::Service(Service::read(object, is_stamped.then_some(owned)).into()),
            Kind::Ingress => Facts::Ingress(Ingress::read(object).into()),
            Kind::Route => Facts::Route(Route::read(object, &owned()).into()),
            Kind::HttpRoute | Kind::BackendTlsPolicy => Facts::Answers(Answer::read_all(object)),
            Kind::ListenerSet => Facts::Answers(Answer::to_listener_set(object).into_iter().collect()),
            Kind::ImageStream => Facts::ImageStream(image_stream::tags(object)),
            _ => Facts::None,
        };
        let Head { metadata } = excerpt(object);
        Self {
            uid: metadata.uid.into(),
            generation: metadata.generation,
            owner: Owner::read(object, &metadata.owner_references, is_stamped).into(),
            is_terminating: metadata.deletion_timestamp.is_some(),
            is_corrected: object.annotation(CORRECTED).is_some(),
            facts,
        }
    }

    /// Whether a watch should keep this. Unrelated objects must cost no memory.
    pub fn is_worth_caching(&self) -> bool {
        match &self.facts {
            Facts::Certificate(_) | Facts::Issuer(_) => true,
            Facts::Request(request) => !request.is_issued(),
            _ => matches!(*self.owner, Owner::Component { .. }) || self.is_shared_by_us(),
        }
    }

    /// Whether this has no owner, as objects that a namespace shares do, and is ours to write.
    pub fn is_shared_by_us(&self) -> bool {
        matches!(&*self.owner, Owner::None { managed_by, was_written_by_us, .. }
            if *was_written_by_us || managed_by.as_deref() == Some(OPERATOR))
    }

    /// A Certificate that someone else has ordered, once it has been issued.
    pub fn unmanaged_certificate(&self) -> Option<&CertificateState> {
        let is_ours = matches!(*self.owner, Owner::Component { .. }) || self.is_shared_by_us();
        self.certificate().filter(|state| !is_ours && state.valid_since.is_some())
    }

    pub fn is_owned_by(&self, component: &Component) -> bool {
        matches!(&*self.owner, Owner::Component { uid, .. } if Some(&**uid) == component.metadata.uid.as_deref())
    }

    /// The component that owns this, given the object's own key.
    pub fn owner_key(&self, key: &Key) -> Option<Key> {
        match &*self.owner {
            Owner::Component { api, name, .. } => Some(key.sibling(Kind::of_component(*api), name)),
            _ => None,
        }
    }

    /// The name by which this is also looked up: a Certificate's Secret, a request's Certificate, or a Route's component.
    pub fn link(&self) -> Option<&str> {
        match &self.facts {
            Facts::Route(_) if let Owner::Component { name, .. } = &*self.owner => Some(name),
            Facts::Certificate(certificate) => Some(&certificate.secret_name),
            Facts::Request(request) => Some(&request.certificate),
            _ => None,
        }
    }

    pub fn bundle(&self) -> Option<&Bundle> {
        self.config_map()?.bundle.as_deref()
    }

    pub fn secret(&self) -> Option<&SecretFacts> {
        match &self.facts {
            Facts::Secret(secret) => Some(secret),
            Facts::Copy(copy) => Some(&copy.secret),
            _ => None,
        }
    }

    /// The certificate in a Secret, if it has a good one.
    pub fn leaf(&self) -> Option<&Leaf> {
        self.secret()?.leaf.as_ref().ok()
    }

    pub fn copy(&self) -> Option<&Rc<Copy>> {
        if let Facts::Copy(copy) = &self.facts { Some(copy) } else { None }
    }

    /// Adds what a component's text says. Its spec is never part of the tree that the rest is read from.
    pub fn with_spec(self, kind: Kind, text: &str) -> Self {
        match (kind == Kind::Component).then(|| Member::read(text)).flatten() {
            Some(member) => Self { facts: Facts::Member(member.into()), ..self },
            None => self,
        }
    }

    /// Until when it counts against the limit on rollouts.
    pub fn holds_slot_until(&self) -> Option<Timestamp> {
        match &self.facts {
            Facts::Workload(workload) => workload.holds_slot_until(),
            Facts::Certificate(certificate) => certificate.holds_slot_until(),
            _ => None,
        }
    }
}

macro_rules! accessors {
    ($($name:ident: $variant:ident => $type:ty,)*) => {
        impl Live {$(
            pub fn $name(&self) -> Option<&$type> {
                if let Facts::$variant(facts) = &self.facts { Some(facts) } else { None }
            }
        )*}
    };
}

accessors! {
    workload: Workload => Workload,
    certificate: Certificate => CertificateState,
    request: Request => RequestState,
    issuer: Issuer => IssuerState,
    config_map: ConfigMap => ConfigMap,
    member: Member => Member,
    public_store: PublicStore => PublicStore,
    account: Account => Account,
    service: Service => Service,
    ingress: Ingress => Ingress,
    route: Route => Route,
    answers: Answers => [Answer],
    tags: ImageStream => [(String, String)],
}

impl Owner {
    fn read(object: &Value, owners: &[OwnerReference], was_written_by_us: bool) -> Self {
        // By group and not by version, which may be any that the CRD has ever served.
        let component = owners.iter().filter(|owner| owner.kind == Component::KIND).find_map(|owner| {
            let (group, _) = owner.api_version.split_once('/')?;
            let api = Api::ALL.into_iter().find(|api| api.group() == group)?;
            Some(Self::Component { api, name: owner.name.into(), uid: owner.uid.into() })
        });
        component.unwrap_or_else(|| match owners.first() {
            Some(owner) => Self::Other(format!("{} {}", owner.kind, owner.name).into()),
            None => Self::None {
                instance: object.label(INSTANCE).map(Into::into),
                managed_by: object.label(MANAGED_BY).map(Into::into),
                was_written_by_us,
            },
        })
    }
}
