//! `status`: a line for each component, the worst first. It takes one list for each kind.

mod estimate;
mod graph;
mod line;
mod outsiders;
mod rotation;
#[cfg(test)]
mod tests;

use std::{collections::HashMap, rc::Rc, time::Duration};

use anyhow::Context;
use futures::future::{join_all, try_join_all};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use self::{estimate::Pace, graph::Graph, line::Line, rotation::Rotation};
use super::{
    selection::{self, Cluster, Selected, Selection},
    settings,
    terminal::{self, Format, Progress},
};
use crate::{
    cluster::{Client, Error, Object, Reply, Resource},
    controller::OutdatedCrd,
    plan::{INSTANCE_LABEL, Kind, Live, Owner, Provenance},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// How to print the result
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,

    /// Print the connections as a Mermaid diagram instead
    #[arg(long, conflicts_with = "output")]
    graph: bool,

    /// Where to look for bad settings [default: in every namespace, if you may]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    operator_namespace: Option<String>,

    #[command(flatten)]
    cluster: Cluster,
}

/// By the UID of the component that owns them.
type Workloads = HashMap<Box<str>, Vec<Rc<Live>>>;

pub async fn run(args: Args) -> anyhow::Result<()> {
    let (client, progress) = (args.cluster.connect().await?, Progress::default());
    if args.graph {
        return print_graph(&client, &args.selection, &progress).await;
    }
    let namespace = args.selection.namespace(&client);
    progress.set("Listing the components and their workloads");
    let complaints = settings::complaints(&client, args.operator_namespace.as_deref().unwrap_or_default());
    let crds = join_all(Kind::ALL.iter().map(|kind| OutdatedCrd::find(&client, *kind, true)));
    let lists = async { tokio::join!(args.selection.list(&client), workloads(&client, &namespace), complaints, crds) };
    let (selected, workloads, complaints, crds) = progress.during(lists).await;
    let Selected { components, refusal } = selected?;
    refusal.iter().for_each(|refusal| terminal::note(&format!("warning: {refusal}")));
    crds.iter().flatten().flatten().for_each(|outdated| terminal::note(&format!("warning: {outdated}")));
    match complaints {
        Ok(complaints) => complaints.iter().for_each(|complaint| terminal::note(&format!("warning: {complaint}"))),
        // The settings are an administrator's business, and most users may not see them.
        Err(error) if error.is_forbidden() && args.operator_namespace.is_none() => {}
        Err(error) => terminal::note(&format!("warning: cannot check the operator's settings: {error}")),
    }
    let (workloads, rollout_times) = match workloads {
        Err(error) if error.is_forbidden() => {
            terminal::note(&format!("warning: the expiry and running rollouts are left out: {error}"));
            Default::default()
        }
        listed => listed.context("cannot list the workloads")?,
    };

    let now = Timestamp::now();
    let line = |listed| {
        let component = selection::decode_listed(listed)?;
        let own = component.metadata.uid.as_deref().and_then(|uid| workloads.get(uid));
        Ok(Line::of(&component, own.map_or(&[], Vec::as_slice), now))
    };
    let mut lines = components.iter().map(line).collect::<Result<Vec<_>, Error>>()?;
    line::sort(&mut lines);
    let mut known = None;
    if lines.iter().any(|line| line.rotation.is_some()) {
        known = settings::find(&client, args.operator_namespace.as_deref(), &Default::default()).await.ok();
    }
    let pace = Pace::new(&known.map(|found| found.settings).unwrap_or_default(), rollout_times, now);
    let (rotations, outsiders) = (Rotation::all(&lines, &pace), outsiders::all(&lines));
    let text = match args.output {
        Format::Json => {
            serde_json::to_string_pretty(
                &json!({"components": lines, "rotations": rotations, "nonMembersInRotation": outsiders}),
            )? + "\n"
        }
        Format::Text if lines.is_empty() => {
            terminal::note(&args.selection.nothing_found(&client));
            return Ok(());
        }
        Format::Text => {
            let accounts: String = rotations.iter().map(|rotation| format!("\n{rotation}")).collect();
            table(&lines, args.selection.all_namespaces) + &accounts + &outsiders::account(&outsiders)
        }
    };
    terminal::print(text.as_bytes())
}

async fn print_graph(client: &Client, selection: &Selection, progress: &Progress) -> anyhow::Result<()> {
    progress.set("Listing the components");
    let Selected { components, refusal } = progress.during(selection.list(client)).await?;
    refusal.iter().for_each(|refusal| terminal::note(&format!("warning: {refusal}")));
    if components.is_empty() {
        terminal::note(&selection.nothing_found(client));
    }
    let mut graph = Graph::default();
    for listed in &components {
        graph.add(&selection::decode_listed(listed)?);
    }
    terminal::print(graph.to_string().as_bytes())
}

/// Also returns how long the last rollout of each Deployment took. Knative's pods get no certificate from us.
async fn workloads(client: &Client, namespace: &str) -> Result<(Workloads, Vec<Duration>), Error> {
    let list = async |kind: Kind| {
        let keep = |reply: Reply| {
            let body = reply.parse().map_or(Value::Null, |object: Object| object.body);
            let live = Live::read(kind, &body, &Provenance::UNKNOWN);
            Ok((estimate::last_rollout(&body, &live), Rc::new(live)))
        };
        let resource = Resource { group: kind.info().group, version: "v1", plural: kind.info().plural };
        match client.list_as(resource, namespace, &[("labelSelector", INSTANCE_LABEL)], keep).await {
            Err(error) if kind.is_optional() && (error.is_forbidden() || error.is_not_found()) => Ok(Vec::new()),
            listed => listed,
        }
    };
    let (mut workloads, mut rollout_times) = (Workloads::new(), Vec::new());
    for (took, live) in try_join_all(Kind::PRESENTING.map(list)).await?.into_iter().flatten() {
        if let Owner::Component { uid, .. } = &*live.owner {
            rollout_times.extend(took);
            workloads.entry(uid.clone()).or_default().push(live);
        }
    }
    Ok((workloads, rollout_times))
}

fn table(lines: &[Line], shows_namespace: bool) -> String {
    let header = ["NAMESPACE", "NAME", "STATE", "REASON", "ISSUER", "EXPIRES", "ROLLOUT", "CONNECTIONS", "ROTATION"];
    let is_shown = |column: &str| match column {
        "NAMESPACE" => shows_namespace,
        "CONNECTIONS" => lines.iter().any(|line| !line.connections.is_empty() || line.mutual),
        "ROTATION" => lines.iter().any(|line| line.rotation.is_some()),
        _ => true,
    };
    let shown = header.map(is_shown);
    let keep = |row: [String; 9]| row.into_iter().zip(shown).filter_map(|(cell, is_shown)| is_shown.then_some(cell));
    let rows = [header.map(String::from)].into_iter().chain(lines.iter().map(Line::cells));
    terminal::table(&Vec::from_iter(rows.map(|row| keep(row).collect())))
}
