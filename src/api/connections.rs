//! Whom an app calls, who may call it, and whom it trusts.

use super::{Runtime, block::blocks, given};

blocks! {
    pub struct Connections {
        /// The components that this app calls. Each must name this one in its own `from`.
        #[schemars(length(max = 100))]
        pub to: Vec<Callee>,
        /// Who may call this app. The NetworkPolicy admits them beside those that it admits anyway.
        #[schemars(length(max = 100))]
        pub from: Vec<Caller>,
    }

    #[schemars(extend("required" = ["name"]))]
    pub struct Callee {
        /// Name of the component.
        pub name: String,
        /// Its namespace. Defaults to this component's.
        pub namespace: Option<String>,
        /// The variable that gets its address. Defaults to its name in capitals, with `_` for `-`,
        /// and then `_URL`.
        pub env: Option<String>,
    }

    pub struct Caller {
        /// Name of the component. If absent, every pod in `namespace` may call.
        pub name: Option<String>,
        /// Its namespace. Defaults to this component's.
        pub namespace: Option<String>,
    }

    pub struct Trust {
        /// Sets the variables by which this runtime finds the roots and, where it can, the app's own
        /// certificate.
        #[schemars(extend("enum" = Runtime::names()))]
        pub runtime: Option<String>,
        /// Makes the app's server demand a certificate from every caller. It needs the runtime `spring-boot`,
        /// `quarkus` or `liberty`.
        pub mutual: Option<bool>,
        /// Whether the app may call servers under public roots. Defaults to true with a `runtime`, except
        /// for `java` beside `connections.from` or `expose`.
        pub public_roots: Option<bool>,
        /// Further roots to trust, as PEM in ConfigMaps of this namespace.
        #[schemars(length(max = 16))]
        pub config_maps: Vec<RootsReference>,
        /// The same from Secrets, where a database's operator may publish its CA. Only certificates are taken.
        #[schemars(length(max = 16))]
        pub secrets: Vec<RootsReference>,
    }

    #[schemars(extend("required" = ["name"]))]
    pub struct RootsReference {
        /// Name of the ConfigMap or Secret.
        pub name: String,
        /// The key that holds the roots. Defaults to `ca.crt`. For a Secret it may have one `*`, as in `*.crt`.
        pub key: Option<String>,
        /// Whether clients under these roots may also call this app. Otherwise they only verify the servers
        /// that it calls.
        pub callers: Option<bool>,
    }
}

impl Connections {
    pub const LIMIT: usize = 100;
}

impl Callee {
    pub fn variable(&self) -> String {
        given(&self.env)
            .map_or_else(|| format!("{}_URL", self.name.to_ascii_uppercase().replace('-', "_")), str::to_owned)
    }
}

impl Trust {
    pub const LIST_LIMIT: usize = 16;
    pub const VOLUME: &str = "rco-trust";
    pub const PUBLIC_VOLUME: &str = "rco-trust-public";
    pub const DROP_IN_VOLUME: &str = "rco-drop-ins";
    pub const DIRECTORY_VARIABLE: &str = "TRUST_DIR";
    pub const DEFAULT_DIRECTORY: &str = "/etc/x509/trust";

    /// Where the same roots are together with the public ones.
    pub fn public_directory(directory: &str) -> String {
        format!("{}-public", directory.trim_end_matches('/'))
    }
}

impl RootsReference {
    pub fn key(&self) -> &str {
        given(&self.key).unwrap_or("ca.crt")
    }
}
