//! The CRDs that tests install: ours from `crds/`, and minimal ones for other projects' kinds.
//! `UPSTREAM_CRDS` replaces the minimal ones with the real thing.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::{
    api::{Api, Refusal, granted},
    kinds::*,
    objects::*,
    tools::{Kubernetes, path_from_env, repo_path},
    wait::eventually,
};

fn upstream() -> Option<PathBuf> {
    path_from_env("UPSTREAM_CRDS")
}

fn read_folder(folder: &Path) -> Vec<Value> {
    let entries =
        std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "yaml")
    });
    files.sort();
    files
        .iter()
        .flat_map(yaml_file)
        .filter(|object| object["kind"] == CRD.name)
        .collect()
}

/// The `rc.app.stacks` CRDs.
pub fn current() -> Vec<Value> {
    read_folder(&repo_path("crds"))
}

/// The `app.stacks` CRDs.
pub fn legacy() -> Vec<Value> {
    read_folder(&repo_path("crds/legacy"))
}

/// An API that the operator uses where the cluster has it.
#[derive(Clone, Copy, Debug)]
pub enum Optional {
    Route,
    ServiceMonitor,
    Knative,
    Gateway,
}

impl Optional {
    pub fn crds(self) -> Vec<Value> {
        let (folder, kinds): (_, &[Kind]) = match self {
            Self::Route => ("openshift", &[ROUTE]),
            Self::ServiceMonitor => ("prometheus-operator", &[SERVICE_MONITOR]),
            Self::Knative => ("knative", &[KNATIVE_SERVICE]),
            Self::Gateway => ("gateway-api", &[HTTP_ROUTE, BACKEND_TLS_POLICY]),
        };
        match upstream() {
            Some(root) => read_folder(&root.join(folder)),
            None => kinds.iter().copied().map(schemaless).collect(),
        }
    }
}

/// A CRD that accepts any `spec` and `status`.
pub fn schemaless(kind: Kind) -> Value {
    let (group, version) = kind
        .api_version
        .split_once('/')
        .expect("a kind with a group");
    let mut crd = definition(
        group,
        kind.name,
        vec![served(version, true, anything(), anything())],
    );
    if group.ends_with(".k8s.io") {
        crd["metadata"]["annotations"] =
            json!({"api-approved.kubernetes.io": "unapproved, for tests"});
    }
    crd
}

/// The CRDs of one cert-manager release.
#[derive(Clone, Copy, Debug)]
pub struct CertManagerCrds {
    release: (u32, u32, u32),
    /// The first is the stored one.
    versions: &'static [&'static str],
}

impl CertManagerCrds {
    pub const V0_13: Self = Self {
        release: (0, 13, 1),
        versions: &["v1alpha2"],
    };
    pub const V0_15: Self = Self {
        release: (0, 15, 1),
        versions: &["v1alpha2", "v1alpha3"],
    };
    pub const V1_5: Self = Self {
        release: (1, 5, 5),
        versions: &["v1", "v1beta1", "v1alpha3", "v1alpha2"],
    };
    pub const V1_11: Self = Self {
        release: (1, 11, 5),
        versions: &["v1"],
    };
    pub const V1_21: Self = Self {
        release: (1, 21, 1),
        versions: &["v1"],
    };

    /// Serves only these versions, and stores the first. One that the release lacks gets its stored schema.
    pub const fn serving(self, versions: &'static [&'static str]) -> Self {
        Self { versions, ..self }
    }

    pub fn stored_version(self) -> &'static str {
        self.versions[0]
    }

    pub fn crds(self, kubernetes: Kubernetes) -> Vec<Value> {
        let Some(root) = upstream() else {
            return [CERTIFICATE, CERTIFICATE_REQUEST, ISSUER, CLUSTER_ISSUER]
                .map(|kind| self.minimal(kind))
                .into();
        };
        let (major, minor, patch) = self.release;
        let mut folder = root.join(format!("cert-manager/v{major}.{minor}.{patch}"));
        // Releases before 1.0 shipped apiextensions v1beta1, which only old servers take.
        if major == 0 && kubernetes == Kubernetes::Current {
            folder.push("apiextensions-v1");
        }
        read_folder(&folder)
            .into_iter()
            .map(|crd| self.narrowed(crd))
            .collect()
    }

    fn narrowed(self, mut crd: Value) -> Value {
        let all = items(&crd["spec"]["versions"]);
        let pick = |&name: &&str| {
            let own = all.iter().find(|version| version["name"] == name);
            let version = own.or_else(|| all.iter().find(|version| version["storage"] == true));
            let changes =
                json!({"name": name, "served": true, "storage": name == self.stored_version()});
            merged(version.expect("a stored version").clone(), changes)
        };
        crd["spec"]["versions"] = self.versions.iter().map(pick).collect();
        crd
    }

    fn since(self, major: u32, minor: u32) -> bool {
        self.release >= (major, minor, 0)
    }

    fn minimal(self, kind: Kind) -> Value {
        let version = |&name: &&str| {
            let (spec, status) = match kind {
                CERTIFICATE => (self.certificate_spec(name), self.certificate_status()),
                _ => (anything(), anything()),
            };
            served(name, name == self.stored_version(), spec, status)
        };
        definition(
            "cert-manager.io",
            kind.name,
            self.versions.iter().map(version).collect(),
        )
    }

    fn certificate_spec(self, version: &str) -> Value {
        let alpha = version.starts_with("v1alpha");
        let before_v1 = alpha || version == "v1beta1";
        let organization_in_subject = version != "v1alpha2";
        let subject = record([
            (organization_in_subject, "organizations", strings()),
            (
                true,
                "countries organizationalUnits localities provinces streetAddresses postalCodes",
                strings(),
            ),
            (true, "serialNumber", string()),
        ]);
        let algorithms: &[&str] = if before_v1 {
            &["RSA", "ECDSA"]
        } else {
            &["RSA", "ECDSA", "Ed25519"]
        };
        let private_key = record([
            (true, "rotationPolicy", string()),
            (!alpha, "algorithm", one_of(algorithms)),
            (!alpha, "encoding", one_of(&["PKCS1", "PKCS8"])),
            (!alpha, "size", integer()),
        ]);
        let keystore = |own_field: (bool, &'static str, Value)| {
            record([
                (true, "create", boolean()),
                (
                    true,
                    "passwordSecretRef",
                    record([(true, "name key", string())]),
                ),
                (self.since(1, 17), "password", string()),
                own_field,
            ])
        };
        let keystores = record([
            (
                true,
                "jks",
                keystore((self.since(1, 15), "alias", string())),
            ),
            (
                true,
                "pkcs12",
                keystore((self.since(1, 14), "profile", string())),
            ),
        ]);
        let string_map = json!({"type": "object", "additionalProperties": string()});
        let issuer = merged(
            record([(true, "name kind group", string())]),
            json!({"required": ["name"]}),
        );
        let spec = record([
            (true, "secretName commonName duration renewBefore", string()),
            (true, "dnsNames ipAddresses usages", strings()),
            (true, "isCA", boolean()),
            (true, "issuerRef", issuer),
            (true, "subject", subject),
            (!organization_in_subject, "organization", strings()),
            (alpha, "keyAlgorithm", one_of(&["rsa", "ecdsa"])),
            (alpha, "keyEncoding", one_of(&["pkcs1", "pkcs8"])),
            (alpha, "keySize", integer()),
            (before_v1, "uriSANs", strings()),
            (before_v1 && self.since(0, 14), "emailSANs", strings()),
            (!before_v1, "uris emailAddresses", strings()),
            (self.since(0, 15), "privateKey", private_key),
            (self.since(0, 15), "keystores", keystores),
            (self.since(1, 1), "encodeUsagesInRequest", boolean()),
            (self.since(1, 3), "revisionHistoryLimit", integer()),
            (
                self.since(1, 5),
                "secretTemplate",
                record([(true, "labels annotations", string_map)]),
            ),
            (
                self.since(1, 7),
                "additionalOutputFormats",
                list(anything()),
            ),
            (self.since(1, 9), "literalSubject", string()),
            (self.since(1, 16), "renewBeforePercentage", integer()),
            (self.since(1, 18), "signatureAlgorithm", string()),
        ]);
        merged(spec, json!({"required": ["secretName", "issuerRef"]}))
    }

    fn certificate_status(self) -> Value {
        let condition = record([
            (
                true,
                "type status reason message lastTransitionTime",
                string(),
            ),
            (self.since(1, 3), "observedGeneration", integer()),
        ]);
        record([
            (true, "conditions", list(condition)),
            (true, "notAfter lastFailureTime", string()),
            (self.since(0, 15), "revision", integer()),
            (self.since(0, 15), "nextPrivateKeySecretName", string()),
            (self.since(0, 16), "notBefore renewalTime", string()),
            (self.since(1, 8), "failedIssuanceAttempts", integer()),
        ])
    }
}

fn definition(group: &str, kind: &str, versions: Vec<Value>) -> Value {
    let scope = if is_cluster_scoped(kind) {
        "Cluster"
    } else {
        "Namespaced"
    };
    let names = json!({"kind": kind, "plural": plural(kind)});
    let spec = json!({"group": group, "scope": scope, "names": names, "versions": versions});
    object(
        CRD,
        &format!("{}.{group}", plural(kind)),
        json!({"spec": spec}),
    )
}

fn served(name: &str, storage: bool, spec: Value, status: Value) -> Value {
    json!({
        "name": name,
        "served": true,
        "storage": storage,
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": record([(true, "spec", spec), (true, "status", status)])},
    })
}

/// An object schema from rows of: whether the fields exist, their names, and their schema.
fn record<const N: usize>(rows: [(bool, &str, Value); N]) -> Value {
    let mut properties = Map::new();
    for (_, names, schema) in rows.iter().filter(|(exists, ..)| *exists) {
        properties.extend(names.split(' ').map(|name| (name.into(), schema.clone())));
    }
    json!({"type": "object", "properties": properties})
}

fn anything() -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

fn string() -> Value {
    json!({"type": "string"})
}

fn integer() -> Value {
    json!({"type": "integer"})
}

fn boolean() -> Value {
    json!({"type": "boolean"})
}

fn one_of(values: &[&str]) -> Value {
    json!({"type": "string", "enum": values})
}

fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn strings() -> Value {
    list(string())
}

impl Api {
    /// Installs CRDs, or upgrades them in place, and waits until they are served.
    pub async fn install_crds(&self, crds: Vec<Value>) {
        for crd in &crds {
            match self.try_create(crd.clone()).await {
                Err(Refusal { code: 409, .. }) => self.upgrade_crd(crd).await,
                reply => drop(granted(reply, "create", name_of(crd))),
            }
        }
        for crd in &crds {
            self.wait_served(crd).await;
        }
    }

    /// Deletes CRDs, and with them their objects.
    pub async fn remove_crds(&self, crds: Vec<Value>) {
        for crd in &crds {
            self.delete(CRD, name_of(crd)).await;
        }
        for crd in &crds {
            self.wait_gone(CRD, name_of(crd)).await;
        }
    }

    /// What an administrator does: serve old and new, store every object anew, then drop the old.
    async fn upgrade_crd(&self, new: &Value) {
        let name = name_of(new);
        let wanted = items(&new["spec"]["versions"]);
        let old = self.get(CRD, name).await;
        let dropped: Vec<_> = items(&old["spec"]["versions"])
            .iter()
            .filter(|version| wanted.iter().all(|kept| kept["name"] != version["name"]))
            .map(|version| merged(version.clone(), json!({"storage": false})))
            .collect();
        if !dropped.is_empty() {
            self.patch(
                CRD,
                name,
                json!({"spec": {"versions": ([wanted, &dropped].concat())}}),
            )
            .await;
            self.wait_served(new).await;
            let stored = &wanted
                .iter()
                .find(|version| version["storage"] == true)
                .expect("a stored version")["name"];
            let path = collection(new, text(stored));
            eventually(
                &format!("every object of {name} to be stored anew"),
                || async {
                    let list = self
                        .get_path(&path)
                        .await
                        .map_err(|refusal| refusal.message)?;
                    for object in items(&list["items"]) {
                        self.try_replace(object)
                            .await
                            .map_err(|refusal| refusal.message)?;
                    }
                    Ok(())
                },
            )
            .await;
            self.patch_status(CRD, name, json!({"storedVersions": [stored]}))
                .await;
        }
        self.patch(CRD, name, json!({"spec": {"versions": wanted}}))
            .await;
    }

    async fn wait_served(&self, crd: &Value) {
        for version in items(&crd["spec"]["versions"])
            .iter()
            .filter(|version| version["served"] == true)
        {
            let path = collection(crd, text(&version["name"]));
            let (discovery, plural) = path.rsplit_once('/').expect("a path");
            eventually(&format!("{path} to be served"), || async {
                let found = self
                    .get_path(discovery)
                    .await
                    .map_err(|refusal| refusal.message)?;
                if !items(&found["resources"])
                    .iter()
                    .any(|resource| resource["name"] == plural)
                {
                    return Err(describe(&found));
                }
                self.get_path(&path)
                    .await
                    .map_err(|refusal| refusal.message)
            })
            .await;
        }
    }
}

fn collection(crd: &Value, version: &str) -> String {
    let spec = &crd["spec"];
    format!(
        "/apis/{}/{version}/{}",
        text(&spec["group"]),
        text(&spec["names"]["plural"])
    )
}
