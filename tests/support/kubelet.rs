//! Plays the kubelet for the pods that the real controller manager creates, and remembers what each one held.
//!
//! A pod starts once the Secrets that it mounts exist. Like most apps, it reads them only then.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use super::{
    api::Api,
    kinds::{POD, SECRET},
    objects::*,
    process::Task,
    verifiers::Roots,
    wait::millis,
    watch::{Change, resource_version},
};

/// A point in the cluster's history. One etcd gives out all resource versions, so they order events of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub version: u64,
    /// Seconds since the epoch.
    pub time: i64,
}

impl Moment {
    pub fn of(changed: &Value) -> Self {
        Self { version: resource_version(changed), time: now() }
    }
}

#[derive(Clone, Debug)]
pub struct Pod {
    pub namespace: String,
    pub name: String,
    pub app: String,
    pub image: String,
    /// `None` until it has started.
    pub files: Option<Files>,
    pub ready_at: Option<Moment>,
    pub ended_at: Option<Moment>,
    /// The names of its Secrets, by volume.
    pub secrets: BTreeMap<String, String>,
    is_failing_to_pull: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Files {
    pub chain: String,
    /// Only a member has any.
    pub roots: Roots,
    /// The part of them that verifies callers.
    pub callers: Roots,
}

/// Whether a pod that has started is ready, given all the pods that exist.
type Probe = Box<dyn Fn(&Pod, &[Pod]) -> bool + Send>;

struct Node {
    /// By UID, those that have ended too.
    pods: BTreeMap<String, Pod>,
    probe: Probe,
    missing_images: BTreeSet<String>,
}

/// Stops when it is dropped.
pub struct Kubelet {
    node: Arc<Mutex<Node>>,
    _tasks: Vec<Task>,
}

impl Kubelet {
    pub fn start(cluster: &Api, namespaces: &[&str]) -> Self {
        let node = Node { pods: BTreeMap::new(), probe: Box::new(|_, _| true), missing_images: BTreeSet::new() };
        let node = Arc::new(Mutex::new(node));
        let mut tasks = vec![Task::spawn(keep_running(cluster.as_manager("kubelet"), node.clone()))];
        for namespace in namespaces {
            let node = node.clone();
            tasks.push(cluster.within(namespace).watch(POD, move |change| node.lock().unwrap().note(change)));
        }
        Self { node, _tasks: tasks }
    }

    /// Sets which pods may turn ready, given all that exist. One that is ready stays so.
    pub fn ready_when(&self, probe: impl Fn(&Pod, &[Pod]) -> bool + Send + 'static) {
        self.node.lock().unwrap().probe = Box::new(probe);
    }

    /// Makes these images, and no others, fail to pull.
    pub fn lacks_images(&self, images: &[&str]) {
        self.node.lock().unwrap().missing_images = images.iter().map(|image| image.to_string()).collect();
    }

    /// Every pod that there has been.
    pub fn history(&self) -> Vec<Pod> {
        self.node.lock().unwrap().pods.values().cloned().collect()
    }
}

impl Pod {
    fn read(pod: &Value) -> Self {
        let secret = |volume: &Value| {
            Some((text(&volume["name"]).to_owned(), volume["secret"]["secretName"].as_str()?.to_owned()))
        };
        Self {
            namespace: namespace_of(pod).into(),
            name: name_of(pod).into(),
            app: text(&pod["metadata"]["labels"]["app.kubernetes.io/instance"]).into(),
            image: text(&pod["spec"]["containers"][0]["image"]).into(),
            files: None,
            ready_at: None,
            ended_at: None,
            secrets: items(&pod["spec"]["volumes"]).iter().filter_map(secret).collect(),
            is_failing_to_pull: false,
        }
    }

    /// Empty until it has started.
    pub fn chain(&self) -> &str {
        self.files.as_ref().map_or("", |files| &files.chain)
    }

    /// Empty until it has started.
    pub fn roots(&self) -> &str {
        self.files.as_ref().map_or("", |files| &files.roots.pem)
    }

    /// `None` while a Secret is missing.
    async fn mount(&self, api: &Api) -> Option<Files> {
        let mut files = Files::default();
        for (volume, name) in &self.secrets {
            let secret = api.try_get(SECRET, name).await.ok()?;
            if volume == "svc-certificate" {
                files.chain = secret_entry(&secret, "tls.crt");
            } else if volume == "rco-trust" {
                let roots = |pem, pkcs12| Roots {
                    pem: secret_entry(&secret, pem),
                    pkcs12: Some(secret_bytes(&secret, pkcs12)),
                };
                files.roots = roots(".roots-pem", ".roots-p12");
                // A released operator's copy has one store for both.
                let has_callers = secret["data"].get(".callers-pem").is_some();
                files.callers = if has_callers { roots(".callers-pem", ".callers-p12") } else { files.roots.clone() };
            }
        }
        Some(files)
    }

    /// `None` if the pod has gone.
    async fn report(&self, api: &Api, phase: &str, is_ready: bool, state: Value) -> Option<Moment> {
        let ready = if is_ready { "True" } else { "False" };
        let status = json!({"status": {
            "phase": phase,
            "conditions": [{"type": "Ready", "status": ready, "lastTransitionTime": rfc3339(now())}],
            "containerStatuses": [{
                "name": "app", "image": self.image, "imageID": "", "ready": is_ready, "restartCount": 0, "state": state,
            }],
        }});
        api.try_patch(POD, &format!("{}/status", self.name), status).await.ok().as_ref().map(Moment::of)
    }
}

impl Node {
    fn note(&mut self, change: Change) {
        if let Change::Deleted(pod) = &change
            && let Some(known) = self.pods.get_mut(text(&pod["metadata"]["uid"]))
        {
            known.ended_at = Some(Moment::of(pod));
        }
        for pod in change.present() {
            self.pods.entry(text(&pod["metadata"]["uid"]).into()).or_insert_with(|| Pod::read(&pod));
        }
    }

    fn passes_probe(&self, pod: &Pod) -> bool {
        let existing: Vec<_> = self.pods.values().filter(|pod| pod.ended_at.is_none()).cloned().collect();
        (self.probe)(pod, &existing)
    }
}

async fn keep_running(api: Api, node: Arc<Mutex<Node>>) {
    loop {
        let mut starting = node.lock().unwrap().pods.clone();
        starting.retain(|_, pod| pod.ready_at.is_none() && pod.ended_at.is_none());
        for (uid, mut pod) in starting {
            advance(&api.within(&pod.namespace), &node, &mut pod).await;
            // The watch may have seen it end meanwhile.
            node.lock().unwrap().pods.entry(uid).and_modify(|known| *known = Pod { ended_at: known.ended_at, ..pod });
        }
        tokio::time::sleep(millis(100)).await;
    }
}

async fn advance(api: &Api, node: &Mutex<Node>, pod: &mut Pod) {
    if node.lock().unwrap().missing_images.contains(&pod.image) {
        if !std::mem::replace(&mut pod.is_failing_to_pull, true) {
            let waiting = json!({"reason": "ImagePullBackOff", "message": "The registry has no such image"});
            pod.report(api, "Pending", false, json!({"waiting": waiting})).await;
        }
        return;
    }
    let had_started = pod.files.is_some();
    if !had_started {
        pod.files = pod.mount(api).await;
    }
    let running = json!({"running": {"startedAt": rfc3339(now())}});
    if pod.files.is_some() && node.lock().unwrap().passes_probe(pod) {
        pod.ready_at = pod.report(api, "Running", true, running).await;
    } else if pod.files.is_some() && !had_started {
        pod.report(api, "Running", false, running).await;
    }
}
