//! Components that run the apps of `tests/node/frameworks`, and the servers and clients that are strangers to them.

use std::{path::PathBuf, sync::Arc};

use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_rustls::TlsConnector;

use super::{
    apps::{App, Link},
    company::authority,
    site::{Site, required},
};
use crate::support::{
    tools::{path_from_env, required_path},
    *,
};

const PUBLIC_ROOTS: &str = "public-roots";
const LISTED_ROOTS: &str = "database-ca";
const OUTSIDE_SERVER: &str = r#"
    const read = (name) => fs.readFileSync(`${process.env.TLS_DIR}/${name}`);
    const answer = (_, reply) => reply.setHeader("Connection", "close").end("hello");
    https.createServer({ cert: read("tls.crt"), key: read("tls.key") }, answer).listen(8443);
"#;

/// A site with two servers that are no members: one under a stand-in for a public root, and one under a listed root.
pub struct Surroundings {
    pub site: Site,
    pub public: Identity,
    pub listed: Identity,
}

impl Surroundings {
    pub async fn open(topic: &str, settings: Value) -> Self {
        let values = json!({
            "settings": merged(json!({"trustBundleDelay": "2s", "publicRoots": PUBLIC_ROOTS}), settings),
            // Starting JVMs would otherwise crowd the operator out of its Lease.
            "resources": {"requests": {"cpu": "200m"}},
            "extraArgs": ["--lease-duration=5m"],
        });
        let site = Site::spanning(topic, &["front", "back"], values).await;
        let (public, listed) = (authority("Public"), authority("Database"));
        let roots = |name, ca: &Identity| object(CONFIG_MAP, name, json!({"data": {"ca.crt": ca.certificate}}));
        site.create(roots(PUBLIC_ROOTS, &public)).await;
        for tenant in &site.tenants {
            allow_host_paths(&site, tenant).await;
            site.within(tenant).create(roots(LISTED_ROOTS, &listed)).await;
        }
        for (name, ca) in [("public", &public), ("listed", &listed)] {
            site.create(ca.issue(&[&format!("{name}.{}.svc", site.namespace)], pki::VALID).secret(name)).await;
            let spec = json!({
                "applicationImage": required("REAL_PODS_RUNTIMES_IMAGE"),
                "command": ["node", "--eval", OUTSIDE_SERVER],
                "service": {"port": 8443, "certificateSecretRef": name},
            });
            site.apply(component(name, spec)).await;
        }
        for name in ["public", "listed"] {
            site.wait_for_pods(COMPONENT, name, "be Ready", |server| is_true(server, "Ready")).await;
        }
        Self { site, public, listed }
    }

    /// Of the public server and of the listed one.
    pub fn urls(&self) -> [String; 2] {
        ["public", "listed"].map(|name| format!("https://{name}.{}.svc:8443", self.site.namespace))
    }

    /// A member that runs `program`, and calls its callees and both servers.
    pub fn spec(&self, app: App, program: Program, links: &[Link]) -> Value {
        let mut spec = app.spec(&self.site, links);
        let callees = std::mem::replace(&mut spec["args"], json!([]));
        let urls: Vec<_> =
            callees.as_array().unwrap().iter().map(|it| text(it).to_owned()).chain(self.urls()).collect();
        let own = json!({
            "env": [{"name": "URLS", "value": urls.join(" ")}],
            "trust": {"configMaps": [{"name": LISTED_ROOTS}]},
        });
        program.run_in(merged(merged(spec, programs_from_the_node()), own))
    }
}

/// The part of a spec that gives an app the programs in [`folder`]. Its namespace needs [`allow_host_paths`].
pub fn programs_from_the_node() -> Value {
    // Its links lead into the folders beside it.
    let cache = folder().parent().unwrap().to_owned();
    json!({
        "applicationImage": "localhost/real-pods-frameworks:1",
        "volumes": [{"name": "programs", "hostPath": {"path": cache}}, {"name": "scratch", "emptyDir": {}}],
        "volumeMounts": [
            {"name": "programs", "mountPath": cache, "readOnly": true},
            {"name": "scratch", "mountPath": "/tmp"},
        ],
    })
}

pub async fn allow_host_paths(site: &Site, namespace: &str) {
    let labels = json!({"pod-security.kubernetes.io/enforce": "privileged"});
    site.cluster.patch(NAMESPACE, namespace, json!({"metadata": {"labels": labels}})).await;
}

pub fn folder() -> PathBuf {
    required_path("REAL_PODS_FRAMEWORKS", "the folder that tests/node/frameworks/install prints")
}

#[derive(Clone, Copy, Debug)]
pub enum Program {
    /// Of this major version.
    SpringBoot(u8),
    /// Built with `quarkus.http.ssl.client-auth=required`.
    Quarkus,
    StockQuarkus,
    Liberty,
    Jdk(u8),
    Python,
}

impl Program {
    fn run_in(self, mut spec: Value) -> Value {
        let folder = folder();
        let at = |path: &str| format!("{}/{path}", folder.display());
        spec["command"] = match self {
            Self::SpringBoot(major) => {
                let app = at(&format!("spring-boot-{major}"));
                json!(["java", "-cp", format!("{app}/classes:{app}/lib/*"), "app.App"])
            }
            Self::Quarkus => json!(["java", "-jar", at("quarkus/demanding/quarkus-run.jar")]),
            Self::StockQuarkus => json!(["java", "-jar", at("quarkus/stock/quarkus-run.jar")]),
            Self::Liberty => {
                // Our image's folders belong to root, and the start script writes into them.
                spec["securityContext"] = json!({"runAsUser": 0});
                json!([libertys_start_script(&mut spec), at("liberty/wlp/bin/server"), "run", "defaultServer"])
            }
            Self::Jdk(release) => json!([at(&format!("jdks/{release}/java")), "-cp", at("jdks/classes"), "app.Bare"]),
            Self::Python => json!([at("python/bin/python"), at("python/libraries.py")]),
        };
        spec
    }
}

/// The real one if `LIBERTY_START_SCRIPT` names it, with the files that it reads, and otherwise ours.
fn libertys_start_script(spec: &mut Value) -> &'static str {
    let Some(script) = path_from_env("LIBERTY_START_SCRIPT") else { return "start-liberty" };
    let volume = json!({"name": "helpers", "hostPath": {"path": script.ancestors().nth(2)}});
    spec["volumes"].as_array_mut().unwrap().push(volume);
    spec["volumeMounts"].as_array_mut().unwrap().push(json!({"name": "helpers", "mountPath": "/opt/ol/helpers"}));
    "/opt/ol/helpers/runtime/docker-server.sh"
}

/// Whether an app, whose own chain must lead to `root`, answers a client with this certificate.
pub async fn answers(site: &Site, app: App, root: &str, client: Option<&Identity>) -> bool {
    let certificates = |pem: &str| CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect::<Vec<_>>();
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates(root));
    #[expect(deprecated, reason = "ring is the one provider that is built")]
    let builder = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let config = match client {
        None => builder.with_no_client_auth(),
        Some(Identity { key, certificate, .. }) => {
            let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap();
            builder.with_client_auth_cert(certificates(certificate), key).unwrap()
        }
    };
    let (host, pods) = (app.host(site), app.pods(site).await);
    let socket = TcpStream::connect((text(&pods[0]["status"]["podIP"]), 8443)).await.unwrap();
    // In TLS 1.3 the client's handshake is over before the server judges its certificate.
    let connector = TlsConnector::from(Arc::new(config));
    let mut stream = connector.connect(ServerName::try_from(host.clone()).unwrap(), socket).await.unwrap();
    let (request, mut reply) = (format!("GET / HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"), [0; 12]);
    let is_answered = stream.write_all(request.as_bytes()).await.is_ok() && stream.read_exact(&mut reply).await.is_ok();
    assert!(!is_answered || reply == *b"HTTP/1.1 200", "{}: {}", app.name, String::from_utf8_lossy(&reply));
    is_answered
}

/// Whether anything in the app's pod listens on this port.
pub async fn listens_on(site: &Site, app: App, port: u16) -> bool {
    TcpStream::connect((text(&app.pods(site).await[0]["status"]["podIP"]), port)).await.is_ok()
}
