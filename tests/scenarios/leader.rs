//! Two replicas: one leads, the other takes over, and they never write at once.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use crate::support::{process::Task, *};

const LEASE_NAME: &str = "c407d44e.rc.app.stacks";

async fn replica(ns: &Namespace) -> Operator {
    let replica = ns.operator().behind_proxy().arg("--enable-leader-election");
    replica.arg("--lease-duration=9s").prepare().await
}

async fn wait_leading(replica: &Operator) {
    eventually("a replica to lead", || async {
        let leading = replica.metric("rco_leader", &[]).await;
        (leading == Some(1.0)).then_some(()).ok_or(format!("{leading:?}"))
    })
    .await;
}

async fn stand_by(replica: &mut Operator) {
    let mark = Mark::now();
    replica.launch();
    eventually("a replica to look at the Lease", || async {
        let has_looked = replica.requests_since(mark).iter().any(|request| request.resource == "leases");
        has_looked.then_some(()).ok_or("no such request".into())
    })
    .await;
}

/// Edits a component without end, so that whoever believes that it leads has something to write.
struct Editor {
    edits: Arc<AtomicU64>,
    _task: Task,
}

impl Editor {
    fn start(ns: &Namespace) -> Self {
        let edits = Arc::new(AtomicU64::new(0));
        let (ns, counter) = (ns.clone(), edits.clone());
        let task = Task::spawn(async move {
            loop {
                let replicas = counter.fetch_add(1, Ordering::SeqCst) + 1;
                ns.apply(component("busy", json!({"manageTLS": false, "replicas": replicas}))).await;
                tokio::time::sleep(millis(250)).await;
            }
        });
        Self { edits, _task: task }
    }

    async fn wait_served(&self, ns: &Namespace) {
        let begun = self.edits.load(Ordering::SeqCst);
        let is_newer = |deployment: &Value| deployment["spec"]["replicas"].as_u64() > Some(begun);
        ns.wait_until(DEPLOYMENT, "busy", "follow a new edit", is_newer).await;
    }
}

/// Checks that every write fell within its writer's term, from its taking the Lease until the other
/// did, and returns the number of terms.
fn terms_without_overlap(replicas: [&Operator; 2]) -> usize {
    let mut writes: Vec<_> = replicas.iter().flat_map(|replica| replica.requests_since(Mark::START)).collect();
    writes.retain(Request::is_write);
    writes.sort_by_key(|write| write.received);
    let (claims, writes): (Vec<_>, Vec<_>) = writes.into_iter().partition(|write| write.resource == "leases");
    let mut terms: Vec<_> = claims.into_iter().filter(|claim| claim.code < 300).collect();
    terms.dedup_by(|next, first| next.user == first.user);
    for write in writes {
        let term = terms.iter().rfind(|term| term.received <= write.answered);
        assert!(
            term.is_some_and(|term| term.user == write.user && term.answered <= write.received),
            "{} wrote outside its term: {write:?}; terms began at {terms:#?}",
            write.user
        );
    }
    terms.len()
}

#[tokio::test]
async fn the_lead_passes_on_however_it_is_lost_and_writes_never_overlap() {
    let ns = Cluster::shared().await.namespace("leader").await;
    let (mut a, mut b) = (replica(&ns).await, replica(&ns).await);
    a.launch();
    wait_leading(&a).await;
    stand_by(&mut b).await;
    ns.apply(component("quiet", json!({}))).await;
    ns.roll_out(DEPLOYMENT, "quiet").await;
    ns.wait_condition(COMPONENT, "quiet", "Ready", "True").await;
    a.settle().await;
    assert_eq!(b.metric("rco_leader", &[]).await, Some(0.0));
    let (settled, editor) = (Mark::now(), Editor::start(&ns));
    editor.wait_served(&ns).await;

    a.kill();
    wait_leading(&b).await;
    editor.wait_served(&ns).await;

    // The worst way to be cut off: it cannot renew, and could still write everything else.
    stand_by(&mut a).await;
    b.proxy().add(Rule::new(Fault::Swallow).on("leases"));
    assert!(!b.wait_exit().await.success());
    wait_leading(&a).await;
    editor.wait_served(&ns).await;

    // A frozen leader wakes with work waiting and no lease. It is idle when it freezes, since
    // nothing can recall a write that has passed its last check.
    b.proxy().heal();
    stand_by(&mut b).await;
    drop(editor);
    a.settle().await;
    a.process().signal("STOP");
    let editor = Editor::start(&ns);
    wait_leading(&b).await;
    a.process().signal("CONT");
    assert!(!a.wait_exit().await.success());
    editor.wait_served(&ns).await;

    // A leader that is asked to stop gives the Lease up, so that nobody waits for it to run out.
    stand_by(&mut a).await;
    let leases = ns.record(LEASE).await;
    assert!(b.terminate().await.success());
    wait_leading(&a).await;
    editor.wait_served(&ns).await;
    let is_released = |lease: &Value| name_of(lease) == LEASE_NAME && text(&lease["spec"]["holderIdentity"]).is_empty();
    assert!(leases.all().iter().any(is_released));

    drop(editor);
    a.settle().await;
    assert_eq!(terms_without_overlap([&a, &b]), 5);
    let mut writes = [a.writes_since(settled), b.writes_since(settled)].concat();
    writes.retain(|write| write.name.starts_with("quiet"));
    assert!(writes.is_empty(), "a change of leader wrote to a settled component: {writes:#?}");
}
