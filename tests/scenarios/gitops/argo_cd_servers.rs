//! Argo CD's real controller and repository server, with one Application that follows a local git repository.

use std::{fs, path::Path};

use tokio::process::Command;

use crate::support::{
    helm::output_of,
    process::{Port, Process, Scratch},
    tools::install,
    *,
};

const APPLICATION: Kind = Kind::new("argoproj.io/v1alpha1", "Application");
const PROJECT: Kind = Kind::new("argoproj.io/v1alpha1", "AppProject");
/// Of the Application.
pub const NAME: &str = "shop";

/// Stops when dropped.
pub struct ArgoCd {
    home: Namespace,
    servers: [Process; 3],
    repository: Scratch,
    _ports: [Port; 4],
    _folder: Scratch,
}

impl ArgoCd {
    /// The Application deploys to `destination`, and syncs only when it is told to. `settings` go in `argocd-cm`.
    pub async fn start(destination: &Namespace, settings: Value) -> Self {
        assert_only_loopback();
        let cluster = &destination.cluster;
        cluster.install_crds(vec![crd(APPLICATION), crd(PROJECT)]).await;
        let (home, folder, repository) = (cluster.namespace("argocd").await, Scratch::create(), Scratch::create());
        git(&repository, &["init", "--initial-branch=main"]).await;
        git(&repository, &["commit", "--allow-empty", "--message=Begin"]).await;
        configure(&home, &repository.path(""), &destination.name, settings).await;

        let ports = [(); 4].map(|()| Port::reserve());
        let servers = start_servers(&home, &folder, &ports);
        let argo = Self { home, servers, repository, _ports: ports, _folder: folder };
        argo.wait("compare the empty repository", |status| status["sync"]["status"] == "Synced").await;
        argo
    }

    /// Commits exactly these objects, and waits until a sync of that commit, with pruning, has begun.
    pub async fn sync(&self, objects: &[&Value]) {
        let documents: Vec<_> = objects.iter().map(|object| object.to_string()).collect();
        self.repository.write("objects.yaml", format!("---\n{}\n", documents.join("\n---\n")));
        git(&self.repository, &["add", "--all"]).await;
        git(&self.repository, &["commit", "--message=Change the shop"]).await;
        let revision = git(&self.repository, &["rev-parse", "HEAD"]).await;
        let revision = revision.trim();

        self.home.wait_until(APPLICATION, NAME, "end its last sync", |it| it["operation"].is_null()).await;
        let operation = json!({"operation": {"sync": {"revision": revision, "prune": true}}});
        self.home.patch(APPLICATION, NAME, operation).await;
        self.wait("begin to sync", |status| status["operationState"]["syncResult"]["revision"] == revision).await;
    }

    pub async fn status(&self) -> Value {
        for server in &self.servers {
            assert_eq!(server.exit_status(), None, "{}", server.log_tail(20));
        }
        self.home.get(APPLICATION, NAME).await["status"].take()
    }

    /// Waits for something to hold of the Application's status, and returns that.
    pub async fn wait(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually_within(secs(180), &format!("Argo CD to {what}"), || async {
            let status = self.status().await;
            if holds(&status) { Ok(status) } else { Err(describe(&status) + &self.servers[2].log_tail(10)) }
        })
        .await
    }
}

/// Argo CD's controller cannot be told where to listen.
fn assert_only_loopback() {
    let table = fs::read_to_string("/proc/self/net/dev").unwrap();
    let interfaces: Vec<_> = table.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    assert_eq!(interfaces, ["lo"], "Argo CD listens on every address, so run this under tests/tools/loopback-only");
}

/// Argo CD writes the status with the object, and keeps `operation` beside the spec.
fn crd(kind: Kind) -> Value {
    let mut crd = crds::schemaless(kind);
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    crd["spec"]["versions"] = json!([{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}]);
    crd
}

async fn configure(home: &Namespace, repository: &Path, destination: &str, settings: Value) {
    let metadata = json!({"labels": {"app.kubernetes.io/part-of": "argocd"}});
    let health = fs::read_to_string(repo_path("deploy/argocd/health.lua")).unwrap();
    let settings = merged(settings, json!({"resource.customizations.health.rc.app.stacks_RuntimeComponent": health}));
    home.create(object(CONFIG_MAP, "argocd-cm", json!({"metadata": metadata, "data": settings}))).await;
    let key = json!({"server.secretkey": "for this test"});
    home.create(object(SECRET, "argocd-secret", json!({"metadata": metadata, "stringData": key}))).await;

    let anything = json!({
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    });
    home.create(object(PROJECT, "default", json!({"spec": anything}))).await;
    let spec = json!({
        "project": "default",
        "source": {"repoURL": format!("file://{}", repository.display()), "path": ".", "targetRevision": "main"},
        // Under ARGOCD_FAKE_IN_CLUSTER, this means the cluster of the kubeconfig.
        "destination": {"server": "https://kubernetes.default.svc", "namespace": destination},
    });
    home.create(object(APPLICATION, NAME, json!({"spec": spec}))).await;
}

fn start_servers(home: &Namespace, folder: &Scratch, ports: &[Port; 4]) -> [Process; 3] {
    let programs = install(&["argocd-cli=3.4.3", "redis-server=8.8.0"]);
    let [redis, repository, repository_metrics, controller_metrics] = ports.each_ref().map(|it| it.address().port());
    let start = |program: &str, role: &str, flags: String| {
        let own_folder = folder.path("").display().to_string();
        let env = [
            ("ARGOCD_BINARY_NAME", role.to_owned()),
            ("ARGOCD_FAKE_IN_CLUSTER", "true".to_owned()),
            ("ARGOCD_GPG_ENABLED", "false".to_owned()),
            ("ARGOCD_PLUGINSOCKFILEPATH", own_folder.clone()),
            ("ARGOCD_ASK_PASS_SOCK", folder.path("askpass").display().to_string()),
            ("HOME", own_folder.clone()),
            ("TMPDIR", own_folder),
            ("KUBECONFIG", home.cluster.plane().admin_kubeconfig().display().to_string()),
            ("PATH", std::env::var("PATH").unwrap()),
        ];
        let (flags, env) = (Vec::from_iter(flags.split(' ')), env.map(|(name, value)| (name.to_owned(), value)));
        Process::spawn(&programs.join(program), &flags, &env, &folder.path(&format!("{role}.log")))
    };
    let cache = format!("--redis=127.0.0.1:{redis}");
    [
        start("redis-server", "redis", format!("--bind 127.0.0.1 --port {redis} --dir {}", folder.path("").display())),
        start(
            "argocd",
            "argocd-repo-server",
            format!("{cache} --port={repository} --metrics-port={repository_metrics}"),
        ),
        start(
            "argocd",
            "argocd-application-controller",
            format!(
                "{cache} --repo-server=127.0.0.1:{repository} --metrics-port={controller_metrics} --namespace={} \
                 --persist-resource-health --app-resync=5 --app-resync-jitter=0",
                home.name
            ),
        ),
    ]
}

async fn git(repository: &Scratch, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
    output_of(git.args(arguments).current_dir(repository.path(""))).await.unwrap()
}
