//! A real Traefik on the node, as an Ingress controller and as a Gateway.

use std::{net::SocketAddr, path::PathBuf};

use tokio::sync::OnceCell;

use super::{
    apps::{App, at_rest, holds, wait_for_apps, wait_for_rest},
    load::Load,
    site::{Site, connect, required},
    traffic::TRUST_BUNDLE,
};
use crate::support::{
    process::{Port, Process, Scratch},
    tools::required_path,
    *,
};

const INGRESS_CLASS: Kind = Kind::new("networking.k8s.io/v1", "IngressClass");
const GATEWAY_CLASS: Kind = Kind::new("gateway.networking.k8s.io/v1", "GatewayClass");
/// It starts only once it can list each of these.
const OWN_KINDS: [&str; 10] = [
    "IngressRoute",
    "IngressRouteTCP",
    "IngressRouteUDP",
    "Middleware",
    "MiddlewareTCP",
    "ServersTransport",
    "ServersTransportTCP",
    "TLSOption",
    "TLSStore",
    "TraefikService",
];

pub struct Traefik {
    process: Process,
    port: Port,
    _scratch: Scratch,
}

fn folder() -> PathBuf {
    required_path("REAL_PODS_TRAEFIK", "the folder that tests/node/install-traefik prints")
}

impl Traefik {
    /// Its CRDs and classes. An operator that watches only some namespaces should start after this.
    pub async fn install() {
        static INSTALLED: OnceCell<()> = OnceCell::const_new();
        let install = || async {
            let cluster = connect().await;
            let own = OWN_KINDS.map(|name| crds::schemaless(Kind::new(SERVERS_TRANSPORT.api_version, name)));
            cluster.install_crds([crds::read_folder(&folder().join("crds")), own.into()].concat()).await;
            let (ingress, gateway) = ("traefik.io/ingress-controller", "traefik.io/gateway-controller");
            cluster.apply(object(INGRESS_CLASS, "traefik", json!({"spec": {"controller": ingress}}))).await;
            cluster.apply(object(GATEWAY_CLASS, "traefik", json!({"spec": {"controllerName": gateway}}))).await;
        };
        INSTALLED.get_or_init(install).await;
    }

    /// Serves the site's tenants on a port of the loopback address.
    pub fn start(site: &Site) -> Self {
        let (port, scratch) = (Port::reserve(), Scratch::create());
        let providers = ["kubernetesgateway", "kubernetesingress", "kubernetescrd"];
        let mut flags =
            Vec::from(providers.map(|it| format!("--providers.{it}.namespaces={}", site.tenants.join(","))));
        flags
            .extend(["--global.checknewversion=false".into(), format!("--entrypoints.web.address={}", port.address())]);
        let env = [("KUBECONFIG".into(), site.kubeconfig.display().to_string())];
        let process = Process::spawn(&folder().join("bin/traefik"), &flags, &env, &scratch.path("traefik.log"));
        Self { process, port, _scratch: scratch }
    }

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }
}

impl Drop for Traefik {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The end of Traefik's log:\n{}", self.process.log_tail(30));
        }
    }
}

#[tokio::test]
#[ignore = "needs a node that runs pods: see tests/node/README.md"]
async fn traefik_loses_no_request_through_a_change_of_ca_as_a_gateway_or_as_an_ingress_controller() {
    const APPS: [App; 2] = [App::new("ingress", "front", "node"), App::new("gateway", "front", "node")];
    Traefik::install().await;
    let settings = json!({"trustBundleDelay": required("REAL_PODS_VOLUME_DELAY")});
    let site = Site::spanning("traefik", &["front"], json!({"settings": settings})).await;
    let (traefik, front) = (Traefik::start(&site), APPS[0].api(&site));
    let listener = json!({"name": "web", "protocol": "HTTP", "port": traefik.address().port()});
    front
        .create(object(GATEWAY, "edge", json!({"spec": {"gatewayClassName": "traefik", "listeners": [listener]}})))
        .await;
    let routes = [json!({"ingressClassName": "traefik"}), json!({"parentRefs": [{"name": "edge"}]})];
    for (app, route) in APPS.into_iter().zip(routes) {
        let own = json!({
            "command": ["node", "/app/shop.mjs", "serve"],
            "expose": true,
            "route": merged(route, json!({"host": app.name})),
        });
        app.apply(&site, merged(app.spec(&site, &[]), own)).await;
    }
    wait_for_rest(&site).await;
    let loads = futures::future::join_all(APPS.map(|app| Load::start(traefik.address(), app.name, 10))).await;

    let old_root = APPS[0].root(&site).await;
    front.delete(SECRET, "rco-ca-tls").await;
    wait_for_apps(&site, "the old root to be retired", async |apps, pods| {
        let bundle = front.get(CONFIG_MAP, TRUST_BUNDLE).await;
        if holds(text(&bundle["data"]["ca.crt"]), &old_root) {
            Err("it is in the bundle".into())
        } else {
            at_rest(apps, pods)
        }
    })
    .await;
    for (app, load) in APPS.into_iter().zip(loads) {
        let count = load.stop().await.unwrap_or_else(|failures| panic!("Through the {}, {failures}", app.name));
        eprintln!("{}: {count} requests through the {}", site.namespace, app.name);
        assert!(count > 100 && !is_true(&front.get(COMPONENT, app.name).await, "Warning"));
    }
    site.close().await;
}
