//! What it costs to replace the CA behind `serviceIssuer` under a fleet of members, and what is left afterwards.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
    time::Instant,
};

use tokio::time::sleep;

use crate::{
    mesh::{Mesh, install_new_ca, present_root},
    options::{Options, Signer},
    results::{Figure, Trial},
    stage::record_requests,
    support::{process::Task, *},
};

const COPY_LABEL: &str = "rc.app.stacks/copy";

/// The larger fleet's figures, with those of the smaller one that show how the cost grows.
pub async fn trial(options: &Options) -> Trial {
    let few = replace_ca(options, options.many_members / 10).await;
    if few.shortfall.is_some() {
        return Trial { shortfall: few.shortfall, ..Trial::default() };
    }
    let mut trial = replace_ca(options, options.many_members).await;
    for (figure, as_few) in
        [(Figure::RequestsEach, Figure::FewRequestsEach), (Figure::CpuMillisEach, Figure::FewCpuMillisEach)]
    {
        trial.samples.insert(as_few, few.samples[&figure]);
    }
    trial
}

async fn replace_ca(options: &Options, size: usize) -> Trial {
    let (mut mesh, mut preparation) = (Mesh::set(options, size, Signer::ServiceIssuer).await, Trial::default());
    mesh.bring_up(&mut preparation).await;
    let mut trial = Trial { shortfall: preparation.shortfall, ..Trial::default() };
    if trial.shortfall.is_some() {
        return trial;
    }
    let (stage, cluster) = (&mesh.stage, &mesh.stage.ns.cluster);
    let old = OldMaterial::read(cluster).await;
    let first = mesh.namespace(0).get(COMPONENT, &mesh.name(0)).await;
    let (moved, _components) = follow_moves(cluster, first["status"]["certificate"]["root"].clone());
    let (templates, _deployments) = follow_templates(cluster).await;

    let (mark, cpu, passes, start) = (Mark::now(), stage.cpu_millis(), stage.passes().await, Instant::now());
    install_new_ca(cluster).await;
    renew_probe(&stage.ns).await;
    let count = || moved.lock().unwrap().len();
    while count() < size && start.elapsed() < secs(options.limit) {
        sleep(millis(200)).await;
    }
    let seconds = start.elapsed().as_secs_f64();
    if count() == size {
        stage.fall_idle(start, &mut trial).await;
    }
    if count() < size {
        trial.shortfall =
            Some(format!("after {seconds:.0} s, {} of {size} members were done with the old root", count()));
    }
    trial.record(Figure::RotationSeconds, seconds);
    trial.record(Figure::CpuMillisEach, (stage.cpu_millis() - cpu) / size as f64);
    trial.record(Figure::PassesEach, (stage.passes().await - passes) / size as f64);
    record_requests(&mut trial, &stage.operator.activity_since(mark), size);
    stage.record_rest(options.rest, &mut trial).await;
    trial.record(Figure::PeakMib, stage.peak_mib());
    let most = templates.lock().unwrap().values().map(|template| template.changes).max();
    trial.record(Figure::MostRollouts, most.unwrap_or_default().into());
    old.record_remains(cluster, size, &mut trial).await;
    trial
}

/// The probe's renewal is how the operator learns of a new CA when nobody tells it.
async fn renew_probe(own: &Namespace) {
    let certificates = own.list(CERTIFICATE).await;
    let probe = certificates.iter().map(name_of).find(|name| name.starts_with("rco-probe-")).expect("a probe");
    eventually("the probe to be signed by the new CA", || async {
        let is_new = Leaf::of(&own.renew(probe).await).is_signed_by(&present_root(&own.cluster).await);
        is_new.then_some(()).ok_or("the issuer still uses the old one".into())
    })
    .await;
}

type Shared<T> = Arc<Mutex<T>>;

/// The names of the members that are Ready on another root than `old`, and report no rotation.
fn follow_moves(api: &Api, old: Value) -> (Shared<HashSet<String>>, Task) {
    let moved = Shared::<HashSet<_>>::default();
    let sink = moved.clone();
    let watch = api.watch(COMPONENT, move |change| {
        for member in change.present().iter().filter(|component| component["spec"]["connections"].is_object()) {
            let (status, mut moved) = (&member["status"], sink.lock().unwrap());
            let root = &status["certificate"]["root"];
            if root.is_string() && *root != old && status["rotation"].is_null() && is_true(member, "Ready") {
                moved.insert(name_of(member).to_owned());
            } else {
                moved.remove(name_of(member));
            }
        }
    });
    (moved, watch)
}

struct Template {
    latest: Value,
    changes: u32,
}

/// Each Deployment's pod template by name, and how often it changes from now on.
async fn follow_templates(api: &Api) -> (Shared<HashMap<String, Template>>, Task) {
    let templates = Shared::<HashMap<_, Template>>::default();
    let sink = templates.clone();
    let watch = api.watch(DEPLOYMENT, move |change| {
        let mut templates = sink.lock().unwrap();
        for mut deployment in change.present() {
            let (name, latest) = (name_of(&deployment).to_owned(), deployment["spec"]["template"].take());
            let changes = templates.get(&name).map_or(0, |known| known.changes + u32::from(known.latest != latest));
            templates.insert(name, Template { latest, changes });
        }
    });
    eventually("the Deployments to be listed", || async {
        (!templates.lock().unwrap().is_empty()).then_some(()).ok_or("none yet".into())
    })
    .await;
    (templates, watch)
}

/// What no object should hold once the change is over.
struct OldMaterial {
    keys: HashSet<String>,
    root: String,
}

impl OldMaterial {
    async fn read(cluster: &Cluster) -> Self {
        let secrets = cluster.list(SECRET).await;
        let copies = secrets.iter().filter(|secret| member_of(secret).is_some());
        let keys = copies.map(|copy| secret_entry(copy, "tls.key")).collect();
        Self { keys, root: unwrapped(&present_root(cluster).await) }
    }

    async fn record_remains(&self, cluster: &Cluster, size: usize, trial: &mut Trial) {
        let (secrets, config_maps) = (cluster.list(SECRET).await, cluster.list(CONFIG_MAP).await);
        let mut copies = HashMap::new();
        for member in secrets.iter().filter_map(member_of) {
            *copies.entry(member).or_insert(0) += 1;
        }
        let with_one = copies.values().filter(|&&count| count == 1).count();
        trial.record(Figure::MembersWithoutOneCopy, size.abs_diff(with_one) as f64);

        let with_key = secrets.iter().filter(|secret| self.keys.contains(&secret_entry(secret, "tls.key")));
        trial.record(Figure::OldKeyHolders, with_key.count() as f64);
        let with_root = secrets.iter().chain(&config_maps).filter(|object| self.has_root_in(object));
        trial.record(Figure::OldRootHolders, with_root.count() as f64);
    }

    fn has_root_in(&self, object: &Value) -> bool {
        object["data"].as_object().into_iter().flatten().any(|(key, value)| {
            let content = if object["kind"] == SECRET.name { secret_entry(object, key) } else { text(value).into() };
            unwrapped(&content).contains(&self.root)
        })
    }
}

/// The member whose copy a Secret is.
fn member_of(secret: &Value) -> Option<&str> {
    secret["metadata"]["labels"][COPY_LABEL].as_str()
}

/// PEM without its line breaks, which writers place differently.
fn unwrapped(pem: &str) -> String {
    pem.split_whitespace().collect()
}
