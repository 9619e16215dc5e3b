//! What a member's peers need to know of its spec.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::{
    api::{Api, Component, Runtime, runtime::Library},
    certs::{Issuer, Loader},
    plan::{
        app::{App, given, is_on},
        key::Key,
        kind::Kind,
    },
};

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub callees: Box<[Key]>,
    pub admitted: Box<[Admitted]>,
    pub address: Address,
    pub signing: Signing,
    /// It lists roots, and so may trust a certificate that comes without its root.
    pub lists_roots: bool,
    pub runtime: Option<&'static Runtime>,
    pub is_mutual: bool,
    pub application: String,
    pub is_suspended: bool,
    /// It is suspended or invalid, so its children may not be what its spec says.
    pub is_frozen: bool,
}

/// An entry of `connections.from`.
#[derive(Clone, Debug, PartialEq)]
pub struct Admitted {
    pub namespace: Rc<str>,
    pub name: Option<Rc<str>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub url: String,
    /// What its pods listen on. Knative's are not called directly.
    pub port: Option<i32>,
}

/// Who signs a component's certificate, as far as its spec says.
#[derive(Clone, Debug, PartialEq)]
pub enum Signing {
    Nobody,
    /// cert-manager fills the Secret. With no issuer, the namespace and the settings decide.
    Issued {
        issuer: Option<Issuer>,
        secret: String,
    },
    Provided {
        secret: String,
    },
    ServiceCa,
}

impl Member {
    /// `None` for any other component.
    pub fn read(component: &str) -> Option<Self> {
        // Most components are cleared without being decoded.
        if !component.contains("\"connections\"") && !component.contains("\"trust\"") {
            return None;
        }
        let component = Some(Component::salvage(Api::V1, component)).filter(Component::is_member)?;
        let is_frozen = is_on(component.spec.suspend) || !component.validate().is_empty();
        Some(Self { is_frozen, ..Self::of(App::new(&component)) })
    }

    pub fn of(app: App) -> Self {
        let connections = app.spec.connections.iter();
        let namespace = |named| given(named).unwrap_or(app.namespace);
        let callees = connections.clone().flat_map(|it| &it.to);
        // An entry that says nothing is refused, and must not read as consent meanwhile.
        let callers =
            connections.flat_map(|it| &it.from).filter(|it| it.name.is_some() || given(&it.namespace).is_some());
        let scheme = if app.assumes_https() { "https" } else { "http" };
        Self {
            callees: callees.map(|it| Key::new(Kind::Component, namespace(&it.namespace), &it.name)).collect(),
            admitted: callers
                .map(|it| Admitted {
                    namespace: namespace(&it.namespace).into(),
                    name: it.name.as_deref().map(Rc::from),
                })
                .collect(),
            address: match app.is_knative() {
                true => Address { url: format!("http://{}", app.service_host()), port: None },
                false => Address {
                    url: format!("{scheme}://{}:{}", app.service_host(), app.port()),
                    port: Some(app.container_port()),
                },
            },
            signing: Signing::of(app),
            lists_roots: app.listed_roots().next().is_some(),
            runtime: app.component.runtime(),
            is_mutual: app.component.is_mutual(),
            application: app.application_name().to_owned(),
            is_suspended: is_on(app.spec.suspend),
            is_frozen: false,
        }
    }

    /// What reads its store. Most programs that name no runtime use OpenSSL.
    pub fn loader(&self) -> Loader {
        match self.runtime.map(|runtime| runtime.library) {
            Some(Library::Java) => Loader::Java,
            Some(Library::Go) => Loader::Go,
            Some(Library::OpenSsl) | None => Loader::OpenSsl,
        }
    }

    /// The namespaces that it admits without naming a component.
    pub fn admitted_whole(&self) -> impl Iterator<Item = &str> {
        self.admitted.iter().filter(|entry| entry.name.is_none()).map(|entry| &*entry.namespace)
    }

    pub fn admits(&self, caller: &Key) -> bool {
        self.admitted.iter().any(|entry| entry.covers(caller))
    }
}

impl Address {
    /// The Service's port in a URL. One for Knative has none.
    pub fn port_in(url: &str) -> Option<i32> {
        url.rsplit(':').next()?.parse().ok()
    }

    /// The component that a URL leads to.
    pub fn callee_in(url: &str) -> Option<Key> {
        let mut labels = url.split_once("//")?.1.split('.');
        let (name, namespace) = labels.next().zip(labels.next())?;
        Some(Key::new(Kind::Component, namespace, name))
    }

    pub fn is_secure(url: &str) -> bool {
        url.starts_with("https:")
    }
}

impl Admitted {
    pub fn covers(&self, caller: &Key) -> bool {
        self.namespace == caller.namespace && self.name.as_ref().is_none_or(|name| *name == caller.name)
    }
}

impl Signing {
    /// For a v1 component.
    pub fn of(app: App) -> Self {
        let asked = app.service.certificate.as_ref();
        match given(&app.service.certificate_secret_ref) {
            _ if app.is_knative() => Self::Nobody,
            Some(secret) => Self::Provided { secret: secret.to_owned() },
            None if !app.assumes_https() => Self::Nobody,
            None if app.service_ca_request().is_some() => Self::ServiceCa,
            None => Self::Issued {
                issuer: asked.and_then(|it| it.issuer_ref.as_ref()).map(Issuer::from),
                secret: asked
                    .and_then(|it| given(&it.secret_name))
                    .map_or_else(|| app.certificate_name(), str::to_owned),
            },
        }
    }
}
