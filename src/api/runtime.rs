//! What each runtime must be told, as rows of data.
//!
//! | In a value | Stands for |
//! |---|---|
//! | `{roots}` | The folder with the roots that verify servers, and the public ones if the app has those |
//! | `{callers}` | The PKCS #12 store with the roots that verify callers |
//! | `{identity}`, `{password}` | The PKCS #12 store with the app's own key, and its password |
//! | `{port}` | The container's port |

use Setting::{DropIn, JavaOption, Variable};

#[derive(Debug, PartialEq)]
pub struct Runtime {
    pub name: &'static str,
    pub library: Library,
    pub settings: &'static [(When, &'static [Setting])],
    /// It adds the roots that we give it to those of its image, and so needs no public ones.
    pub keeps_own_roots: bool,
    /// It verifies callers with the store that it calls out with.
    pub has_one_store: bool,
    /// Where it would serve plain HTTP as well. That port is closed under `mutual`.
    pub plain_port: Option<i32>,
    /// Unless the user sets this variable, its management port demands a certificate if the main one does.
    pub management_tls: Option<&'static str>,
}

/// What reads its roots.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Library {
    Java,
    Go,
    OpenSsl,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    Always,
    /// There is a root to verify servers with.
    Roots,
    /// `trust.publicRoots` is false.
    NoPublicRoots,
    /// The app has a certificate and a key in PEM.
    Certificate,
    /// It has those, and its port is the runtime's plain one.
    OnPlainPort,
    Mutual,
}

#[derive(Debug, PartialEq)]
pub enum Setting {
    Variable(&'static str, &'static str),
    /// It is left out as a whole if the user sets its first property.
    JavaOption(&'static str),
    /// A line in one of Liberty's files of configuration.
    DropIn(Layer, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    /// Gives way to the app's `server.xml`, and to what the image's start script writes.
    Defaults,
    /// Wins over both.
    Overrides,
}

const RUNTIMES: [Runtime; 7] = [JAVA, NODE, GO, PYTHON, LIBERTY, SPRING_BOOT, QUARKUS];

const PLAIN: Runtime = Runtime {
    name: "",
    library: Library::OpenSsl,
    settings: &[],
    keeps_own_roots: false,
    has_one_store: false,
    plain_port: None,
    management_tls: None,
};

const JVM_ROOTS: Setting = JavaOption("-Djavax.net.ssl.trustStore={roots}/truststore.p12");
const JVM_IDENTITY: Setting =
    JavaOption("-Djavax.net.ssl.keyStore={identity} -Djavax.net.ssl.keyStorePassword={password}");

pub const JAVA: Runtime = Runtime {
    name: "java",
    library: Library::Java,
    settings: &[(When::Roots, &[JVM_ROOTS]), (When::Certificate, &[JVM_IDENTITY])],
    has_one_store: true,
    ..PLAIN
};

const NODE: Runtime = Runtime {
    name: "node",
    settings: &[(When::Roots, &[Variable("NODE_EXTRA_CA_CERTS", "{roots}/ca.crt")])],
    keeps_own_roots: true,
    ..PLAIN
};

const GO: Runtime = Runtime {
    name: "go",
    library: Library::Go,
    settings: &[(When::Roots, &[Variable("SSL_CERT_FILE", "{roots}/ca.crt")])],
    keeps_own_roots: true,
    ..PLAIN
};

#[rustfmt::skip]
const PYTHON: Runtime = Runtime {
    name: "python",
    settings: &[(When::Roots, &[
        Variable("SSL_CERT_FILE", "{roots}/ca.crt"),
        Variable("REQUESTS_CA_BUNDLE", "{roots}/ca.crt"),
    ])],
    ..PLAIN
};

/// Spring Boot 3 reads the first two, and 4 the last.
const SPRING_CLIENTS: &[Setting] = &[
    Variable("SPRING_HTTP_CLIENT_SSL_BUNDLE", "rcoclient"),
    Variable("SPRING_HTTP_REACTIVECLIENT_SSL_BUNDLE", "rcoclient"),
    Variable("SPRING_HTTP_CLIENTS_SSL_BUNDLE", "rcoclient"),
];
const SPRING_SERVER: &[Setting] = &[
    Variable("SERVER_SSL_ENABLED", "true"),
    Variable("SERVER_SSL_BUNDLE", "rcoserver"),
    Variable("SPRING_SSL_BUNDLE_JKS_RCOSERVER_TRUSTSTORE_LOCATION", "{callers}"),
];

#[rustfmt::skip]
const SPRING_BOOT: Runtime = Runtime {
    name: "spring-boot",
    library: Library::Java,
    settings: &[
        // A connection outlasts any drain, and a stopping Tomcat drops the next request on it with no answer.
        (When::Always, &[Variable("SERVER_TOMCAT_MAXKEEPALIVEREQUESTS", "1")]),
        (When::Roots, SPRING_CLIENTS),
        (When::Roots, &[
            JVM_ROOTS,
            Variable("SPRING_SSL_BUNDLE_JKS_RCOCLIENT_TRUSTSTORE_LOCATION", "{roots}/truststore.p12"),
        ]),
        (When::Certificate, SPRING_CLIENTS),
        (When::Certificate, &[
            JVM_IDENTITY,
            Variable("SPRING_SSL_BUNDLE_JKS_RCOCLIENT_KEYSTORE_LOCATION", "{identity}"),
            Variable("SPRING_SSL_BUNDLE_JKS_RCOCLIENT_KEYSTORE_PASSWORD", "{password}"),
            Variable("SPRING_SSL_BUNDLE_JKS_RCOSERVER_KEYSTORE_LOCATION", "{identity}"),
            Variable("SPRING_SSL_BUNDLE_JKS_RCOSERVER_KEYSTORE_PASSWORD", "{password}"),
            Variable("SERVER_PORT", "{port}"),
        ]),
        (When::Certificate, SPRING_SERVER),
        (When::Mutual, SPRING_SERVER),
        (When::Mutual, &[Variable("SERVER_SSL_CLIENTAUTH", "need")]),
    ],
    management_tls: Some("MANAGEMENT_SERVER_SSL_ENABLED"),
    ..PLAIN
};

const QUARKUS_CLIENTS: Setting = Variable("QUARKUS_REST_CLIENT_TLS_CONFIGURATION_NAME", "rcoclient");
const QUARKUS_SERVER: &[Setting] = &[
    Variable("QUARKUS_HTTP_INSECURE_REQUESTS", "disabled"),
    Variable("QUARKUS_HTTP_TLS_CONFIGURATION_NAME", "rcoserver"),
    Variable("QUARKUS_TLS_RCOSERVER_TRUST_STORE_P12_PATH", "{callers}"),
];

/// It insists on a password for a trust store, and ours open with any.
#[rustfmt::skip]
const QUARKUS: Runtime = Runtime {
    name: "quarkus",
    library: Library::Java,
    settings: &[
        (When::Roots, &[
            JVM_ROOTS,
            QUARKUS_CLIENTS,
            Variable("QUARKUS_TLS_RCOCLIENT_TRUST_STORE_P12_PATH", "{roots}/truststore.p12"),
            Variable("QUARKUS_TLS_RCOCLIENT_TRUST_STORE_P12_PASSWORD", "{password}"),
        ]),
        (When::Certificate, &[
            JVM_IDENTITY,
            QUARKUS_CLIENTS,
            Variable("QUARKUS_TLS_RCOCLIENT_KEY_STORE_P12_PATH", "{identity}"),
            Variable("QUARKUS_TLS_RCOCLIENT_KEY_STORE_P12_PASSWORD", "{password}"),
            Variable("QUARKUS_TLS_RCOSERVER_KEY_STORE_P12_PATH", "{identity}"),
            Variable("QUARKUS_TLS_RCOSERVER_KEY_STORE_P12_PASSWORD", "{password}"),
            Variable("QUARKUS_TLS_RCOSERVER_TRUST_STORE_P12_PASSWORD", "{password}"),
            Variable("QUARKUS_HTTP_SSL_PORT", "{port}"),
        ]),
        (When::Certificate, QUARKUS_SERVER),
        (When::Mutual, QUARKUS_SERVER),
        // Only the app's build can set the first. The second stops an app that was built without it from starting.
        (When::Mutual, &[
            Variable("QUARKUS_HTTP_SSL_CLIENT_AUTH", "required"),
            Variable("QUARKUS_CONFIG_BUILD_TIME_MISMATCH_AT_RUNTIME", "fail"),
        ]),
    ],
    plain_port: Some(8080),
    ..PLAIN
};

/// `defaultSSLConfig` is left to verify callers, so that an app which demands certificates there goes on doing so.
#[rustfmt::skip]
const LIBERTY_CLIENTS: &[Setting] = &[
    DropIn(Layer::Defaults, "<featureManager><feature>transportSecurity-1.0</feature></featureManager>"),
    DropIn(Layer::Defaults, r#"<keyStore id="defaultTrustStore" location="${env.TRUST_DIR}/truststore.p12"/>"#),
    DropIn(Layer::Defaults, r#"<variable name="SEC_TLS_TRUSTDEFAULTCERTS" defaultValue="true"/>"#),
    DropIn(Layer::Defaults, r#"<ssl id="rcoclient" keyStoreRef="defaultKeyStore" trustStoreRef="defaultTrustStore"/>"#),
    DropIn(Layer::Defaults, r#"<ssl id="rcoclient" trustDefaultCerts="${SEC_TLS_TRUSTDEFAULTCERTS}"/>"#),
    DropIn(Layer::Defaults, r#"<sslDefault outboundSSLRef="rcoclient"/>"#),
];
const LIBERTY_NO_PLAIN: Setting = DropIn(Layer::Overrides, r#"<httpEndpoint id="defaultHttpEndpoint" httpPort="-1"/>"#);

/// The image's start script makes `defaultKeyStore` from `$TLS_DIR`, and `defaultTrustStore` only if it finds `ca.crt`.
#[rustfmt::skip]
const LIBERTY: Runtime = Runtime {
    name: "liberty",
    library: Library::Java,
    settings: &[
        (When::Roots, &[Variable("cert_defaultTrustStore", "{roots}/ca.crt")]),
        (When::Roots, LIBERTY_CLIENTS),
        (When::NoPublicRoots, &[Variable("SEC_TLS_TRUSTDEFAULTCERTS", "false")]),
        (When::Certificate, LIBERTY_CLIENTS),
        (When::Certificate, &[
            DropIn(Layer::Overrides, r#"<keyStore id="rcocallers" location="${env.TRUST_DIR}/callers.p12"/>"#),
            DropIn(Layer::Overrides, r#"<ssl id="defaultSSLConfig" trustStoreRef="rcocallers" trustDefaultCerts="false"/>"#),
            DropIn(Layer::Overrides, r#"<httpEndpoint id="defaultHttpEndpoint" httpsPort="{port}"/>"#),
        ]),
        (When::OnPlainPort, &[LIBERTY_NO_PLAIN]),
        (When::Mutual, &[
            LIBERTY_NO_PLAIN,
            DropIn(Layer::Overrides, r#"<ssl id="defaultSSLConfig" clientAuthentication="true"/>"#),
            DropIn(Layer::Overrides, r#"<sslDefault sslRef="defaultSSLConfig"/>"#),
            DropIn(Layer::Overrides, r#"<httpEndpoint id="defaultHttpEndpoint"><sslOptions sslRef="defaultSSLConfig"/></httpEndpoint>"#),
        ]),
    ],
    plain_port: Some(9080),
    ..PLAIN
};

impl Runtime {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        RUNTIMES.iter()
    }

    pub fn names() -> Vec<&'static str> {
        Self::all().map(|runtime| runtime.name).collect()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|runtime| runtime.name == name)
    }

    /// The settings whose condition holds. One may come more than once.
    pub fn settings(&self, holds: impl Fn(When) -> bool) -> impl Iterator<Item = &'static Setting> {
        self.settings.iter().filter(move |(when, _)| holds(*when)).flat_map(|(_, settings)| *settings)
    }

    pub fn can_demand_certificates(&self) -> bool {
        self.settings(|when| when == When::Mutual).next().is_some()
    }

    /// Such a runtime reads its key and its roots as PKCS #12.
    pub fn takes_java_options(&self) -> bool {
        self.settings(|_| true).any(|setting| matches!(setting, JavaOption(_)))
    }

    pub fn sets(&self, variable: &str) -> bool {
        self.settings(|_| true).any(|setting| match setting {
            Variable(name, _) => *name == variable,
            JavaOption(_) => [JAVA_TOOL_OPTIONS, LAST_JAVA_OPTIONS].contains(&variable),
            DropIn(..) => false,
        })
    }
}

pub const JAVA_TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
/// The JVM reads these after all others. Unlike `JDK_JAVA_OPTIONS`, Java 8 knows them.
pub const LAST_JAVA_OPTIONS: &str = "_JAVA_OPTIONS";
