//! The results as Markdown: the figures, then the targets.

use crate::{
    mesh,
    options::{
        Part::{self, *},
        Signer,
    },
    results::{
        Contender::{self, Floor, Operator, Peer, PeerRaised},
        Figure::{self, *},
        Results, Setup, Summary, number,
    },
    spread::PER_NAMESPACE,
    trouble::STUCK_COMPONENTS,
    unrelated::{LARGE_DIVISOR, OTHERS_DIVISOR},
};

pub fn render(results: &Results) -> String {
    let mut sections = vec![
        format!("On {}. Medians, with the least and the most of repeated trials in brackets.", results.setup.machine),
        figures(results),
        targets(results),
    ];
    sections.extend(results.trials.iter().filter_map(|entry| {
        let (name, shortfall) = (results.setup.name(entry.contender), entry.trial.shortfall.as_ref()?);
        Some(format!("{name} reached the time limit in {:?}: {shortfall}.", entry.part))
    }));
    sections.join("\n\n")
}

fn rows(results: &Results) -> Vec<(String, Part, Figure)> {
    let setup = &results.setup;
    let [fleet, scale, secrets, others] =
        [setup.components, setup.scale, setup.unrelated, setup.unrelated / OTHERS_DIVISOR]
            .map(|count| number(count as f64));
    let of_fleet = |part, fleet: &str| {
        let rows = [
            ("all Deployments exist, s", DeployedSeconds),
            ("all Ready, s", ReadySeconds),
            ("requests per component", RequestsEach),
            ("requests in the busiest second", BusiestSecondRequests),
            ("CPU per component, ms", CpuMillisEach),
            ("peak memory, MiB", PeakMib),
            ("requests in a minute at rest", RestRequestsPerMinute),
            ("writes after a restart", RestartWrites),
            ("reads per component after a restart", RestartReadsEach),
            ("peak memory after a restart, MiB", RestartPeakMib),
        ];
        rows.map(|(label, figure)| (format!("{fleet}: {label}"), part, figure))
    };
    let small = [
        (format!("{fleet} components: `kubectl get -A -o json`, ms"), Fleet, KubectlGetMillis),
        (format!("{fleet} components: `status -A`, ms"), Fleet, StatusMillis),
        (format!("{fleet} components: `plan -A`, ms"), Fleet, PlanMillis),
        ("1 component: peak memory, MiB".into(), Fleet, SinglePeakMib),
        ("Certificate Ready to Deployment, ms".into(), Latency, GateMillis),
        ("One direct Deployment create, ms".into(), Latency, DirectCreateMillis),
        ("A new component's Deployment on a quiet cluster, ms".into(), Trouble, QuietMillis),
        (format!("The same beside {STUCK_COMPONENTS} behind a hanging webhook, ms"), Trouble, BesideHangMillis),
        ("The same beside a kind that answers 429, ms".into(), Trouble, BesideRefusalsMillis),
        (format!("Memory added by {secrets} unrelated Secrets, MiB"), Secrets, AddedMib),
        (
            format!("Memory added by {others} each of unrelated Deployments, Services and ConfigMaps, MiB"),
            Others,
            AddedMib,
        ),
        (
            format!("Memory added by {secrets} unrelated Certificates from the fleet's issuer, MiB"),
            Certificates,
            AddedMib,
        ),
        ("Requests in a minute at rest beside those".into(), Certificates, RestRequestsPerMinute),
        (
            format!("Memory added by {} unrelated Deployments of 1 MB, MiB", setup.unrelated / LARGE_DIVISOR),
            Large,
            AddedMib,
        ),
        (format!("{} listed namespaces: open files", setup.namespaces), Namespaces, OpenFiles),
        (format!("{} listed namespaces: peak memory, MiB", setup.namespaces), Namespaces, PeakMib),
        ("The largest component that is accepted: peak memory, MiB".into(), Largest, AcceptedPeakMib),
        ("The largest component that is accepted: CPU, ms".into(), Largest, AcceptedCpuMillis),
        ("One of 45,000 volumes, which is refused: peak memory, MiB".into(), Largest, RefusedPeakMib),
        ("One of 45,000 volumes, which is refused: CPU, ms".into(), Largest, RefusedCpuMillis),
    ];
    let spread = format!("{fleet} components in {} namespaces", setup.components.div_ceil(PER_NAMESPACE));
    let [fleet, scale] = [fleet, scale].map(|size| format!("{size} components"));
    [&of_fleet(Fleet, &fleet)[..], &small, &of_fleet(Spread, &spread), &of_fleet(Scale, &scale), &member_rows(setup)]
        .concat()
}

fn member_rows(setup: &Setup) -> Vec<(String, Part, Figure)> {
    let sizes = [setup.members, setup.many_members, setup.many_members / 10];
    let [members, many, few] = sizes.map(|count| format!("{} members", number(count as f64)));
    let fleet = match setup.signer {
        Signer::ServiceIssuer => members,
        Signer::NamespaceCas => format!("{members} on {} namespace CAs", setup.members.div_ceil(mesh::PER_NAMESPACE)),
    };
    let [many, few] = [many, few].map(|fleet| format!("A new CA for {fleet}"));
    let public = format!("{fleet} with public roots");
    let rows = [
        (&fleet, "all Ready, s", Members, ReadySeconds),
        (&fleet, "requests per member", Members, RequestsEach),
        (&fleet, "CPU per member, ms", Members, CpuMillisEach),
        (&fleet, "peak memory, MiB", Members, PeakMib),
        (&fleet, "requests in a minute at rest", Members, RestRequestsPerMinute),
        (&fleet, "passes for one's new image", Members, ImageEditPasses),
        (&fleet, "requests for one's new image", Members, ImageEditRequests),
        (&fleet, "passes for one's new port", Members, PortEditPasses),
        (&fleet, "requests for one's new port", Members, PortEditRequests),
        (&fleet, "writes after a restart", Members, RestartWrites),
        (&fleet, "reads per member after a restart", Members, RestartReadsEach),
        (&fleet, "peak memory after a restart, MiB", Members, RestartPeakMib),
        (&fleet, "`kubectl get -A -o json`, ms", Members, KubectlGetMillis),
        (&fleet, "`status -A`, ms", Members, StatusMillis),
        (&fleet, "`plan -A`, ms", Members, PlanMillis),
        (&public, "requests per member", PublicRoots, RequestsEach),
        (&public, "CPU per member, ms", PublicRoots, CpuMillisEach),
        (&public, "added to etcd, MB", PublicRoots, AddedEtcdMb),
        (&public, "added to peak memory, MiB", PublicRoots, AddedMib),
        (&public, "requests in a minute at rest", PublicRoots, RestRequestsPerMinute),
        (&public, "writes after a restart", PublicRoots, RestartWrites),
        (&few, "requests per member", Rotation, FewRequestsEach),
        (&few, "CPU per member, ms", Rotation, FewCpuMillisEach),
        (&many, "all done, s", Rotation, RotationSeconds),
        (&many, "requests per member", Rotation, RequestsEach),
        (&many, "passes per member", Rotation, PassesEach),
        (&many, "CPU per member, ms", Rotation, CpuMillisEach),
        (&many, "peak memory, MiB", Rotation, PeakMib),
        (&many, "the most rollouts of any app", Rotation, MostRollouts),
        (&many, "requests in a minute afterwards", Rotation, RestRequestsPerMinute),
        (&many, "members left without exactly one copy", Rotation, MembersWithoutOneCopy),
        (&many, "Secrets left with an old key", Rotation, OldKeyHolders),
        (&many, "Secrets and ConfigMaps left with the old root", Rotation, OldRootHolders),
    ];
    rows.map(|(fleet, label, part, figure)| (format!("{fleet}: {label}"), part, figure)).into()
}

fn figures(results: &Results) -> String {
    let contenders = results.contenders();
    let names = contenders.iter().map(|&contender| results.setup.name(contender));
    let header = [String::new()].into_iter().chain(names).collect();
    let rows = rows(results).into_iter().filter_map(|(label, part, figure)| {
        let cell = |&contender| results.summary(part, figure, contender).map_or_else(String::new, with_spread);
        let cells: Vec<_> = contenders.iter().map(cell).collect();
        cells.iter().any(|cell| !cell.is_empty()).then(|| [vec![label], cells].concat())
    });
    markdown(header, rows)
}

fn with_spread(summary: Summary) -> String {
    let (least, most) = (number(summary.least), number(summary.most));
    if least == most { summary.headline() } else { format!("{} ({least}–{most})", summary.headline()) }
}

/// The operator's figure, alone or over another one, and the most that it may be.
struct Target {
    label: &'static str,
    figure: (Part, Figure),
    over: Option<(Part, Figure, Contender)>,
    most: f64,
}

const fn at_most(most: f64, label: &'static str, part: Part, figure: Figure) -> Target {
    Target { label, figure: (part, figure), over: None, most }
}

impl Target {
    const fn over(self, part: Part, figure: Figure, contender: Contender) -> Self {
        Self { over: Some((part, figure, contender)), ..self }
    }

    fn row(&self, results: &Results) -> Option<Vec<String>> {
        let mut reached = results.summary(self.figure.0, self.figure.1, Operator)?;
        if let Some((part, figure, contender)) = self.over {
            reached.median /= results.summary(part, figure, contender)?.median;
        }
        // Each namespace's CA is one more certificate.
        if self.figure.0 == Spread {
            reached.median *= PER_NAMESPACE as f64 / (PER_NAMESPACE + 1) as f64;
        }
        let verdict = if reached.median <= self.most && !reached.is_cut_short { "met" } else { "missed" };
        Some(vec![self.label.into(), reached.headline(), number(self.most), verdict.into()])
    }
}

/// These hold for the default sizes.
#[rustfmt::skip]
const TARGETS: [Target; 49] = [
    at_most(1.3, "Time to all Deployments, over the floor's", Fleet, DeployedSeconds).over(Fleet, DeployedSeconds, Floor),
    at_most(12.0, "Requests per component", Fleet, RequestsEach),
    at_most(0.2, "CPU, over the Go operator's", Fleet, CpuMillisEach).over(Fleet, CpuMillisEach, Peer),
    at_most(0.2, "CPU, over the Go operator's with more workers", Fleet, CpuMillisEach).over(Fleet, CpuMillisEach, PeerRaised),
    at_most(3.0, "Certificate Ready to Deployment, over a direct create", Latency, GateMillis).over(Latency, DirectCreateMillis, Operator),
    at_most(2.0, "A new component beside a hanging webhook, over a quiet cluster", Trouble, BesideHangMillis).over(Trouble, QuietMillis, Operator),
    at_most(2.0, "A new component beside a kind that answers 429, over a quiet cluster", Trouble, BesideRefusalsMillis).over(Trouble, QuietMillis, Operator),
    at_most(0.0, "Requests at rest", Fleet, RestRequestsPerMinute),
    at_most(0.0, "Writes after a restart", Fleet, RestartWrites),
    at_most(2.0, "Reads per component after a restart", Fleet, RestartReadsEach),
    at_most(2.0, "`status -A`, over `kubectl get`", Fleet, StatusMillis).over(Fleet, KubectlGetMillis, Operator),
    at_most(10.0, "`plan -A`, over `kubectl get`", Fleet, PlanMillis).over(Fleet, KubectlGetMillis, Operator),
    at_most(20.0, "MiB for one component", Fleet, SinglePeakMib),
    at_most(32.0, "MiB for the fleet", Fleet, PeakMib),
    at_most(2.0, "MiB for unrelated Secrets", Secrets, AddedMib),
    at_most(2.0, "MiB for other unrelated objects", Others, AddedMib),
    at_most(12.0, "MiB for large unrelated Deployments", Large, AddedMib),
    at_most(40.0, "MiB for the listed namespaces, within 1,024 open files", Namespaces, PeakMib),
    at_most(1.5, "CPU per certificate in many namespaces, over one", Spread, CpuMillisEach).over(Fleet, CpuMillisEach, Operator),
    at_most(1.5, "Memory per certificate in many namespaces, over one", Spread, PeakMib).over(Fleet, PeakMib, Operator),
    at_most(64.0, "MiB for the largest accepted component", Largest, AcceptedPeakMib),
    at_most(1000.0, "CPU ms for the largest accepted component", Largest, AcceptedCpuMillis),
    at_most(64.0, "MiB for a refused component", Largest, RefusedPeakMib),
    at_most(1000.0, "CPU ms for a refused component", Largest, RefusedCpuMillis),
    at_most(12.0, "Time for the large fleet, over the fleet's", Scale, DeployedSeconds).over(Fleet, DeployedSeconds, Operator),
    at_most(1.5, "Time for the large fleet, over the floor's", Scale, DeployedSeconds).over(Scale, DeployedSeconds, Floor),
    at_most(1.2, "CPU for each of the large fleet, over the fleet's", Scale, CpuMillisEach).over(Fleet, CpuMillisEach, Operator),
    at_most(1.2, "Requests for each of the large fleet, over the fleet's", Scale, RequestsEach).over(Fleet, RequestsEach, Operator),
    at_most(80.0, "MiB for the large fleet", Scale, PeakMib),
    at_most(12.0, "Requests per member", Members, RequestsEach),
    at_most(48.0, "MiB for the members", Members, PeakMib),
    at_most(0.0, "Requests with the members at rest", Members, RestRequestsPerMinute),
    at_most(0.0, "Writes to the members after a restart", Members, RestartWrites),
    at_most(5.0, "`plan -A` on the members, over `kubectl get`", Members, PlanMillis).over(Members, KubectlGetMillis, Operator),
    // A member that is woken needs a few passes to see its rollout through. Waking the fleet would take 1,000.
    at_most(5.0, "Passes for a new image: five for the member", Members, ImageEditPasses),
    at_most(35.0, "Passes for a new port: five each for the member and its six peers", Members, PortEditPasses),
    at_most(40.0, "MB in etcd for public roots", PublicRoots, AddedEtcdMb),
    at_most(8.0, "MiB for public roots", PublicRoots, AddedMib),
    at_most(0.0, "Requests at rest with public roots", PublicRoots, RestRequestsPerMinute),
    at_most(8.0, "MiB for unrelated Certificates", Certificates, AddedMib),
    at_most(0.0, "Requests at rest beside unrelated Certificates", Certificates, RestRequestsPerMinute),
    at_most(1.2, "CPU per member for a new CA, over the smaller fleet's", Rotation, CpuMillisEach).over(Rotation, FewCpuMillisEach, Operator),
    at_most(1.2, "Requests per member for a new CA, over the smaller fleet's", Rotation, RequestsEach).over(Rotation, FewRequestsEach, Operator),
    at_most(256.0, "MiB for a new CA: the chart's limit", Rotation, PeakMib),
    at_most(3.0, "Rollouts of one app for a new CA", Rotation, MostRollouts),
    at_most(0.0, "Requests after a new CA", Rotation, RestRequestsPerMinute),
    at_most(0.0, "Members without exactly one copy after a new CA", Rotation, MembersWithoutOneCopy),
    at_most(0.0, "Secrets with an old key after a new CA", Rotation, OldKeyHolders),
    at_most(0.0, "Objects with the old root after a new CA", Rotation, OldRootHolders),
];

fn targets(results: &Results) -> String {
    let header = ["Target", "Reached", "At most", ""].map(String::from).into();
    markdown(header, TARGETS.iter().filter_map(|target| target.row(results)))
}

fn markdown(header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let rule = vec!["---".to_owned(); header.len()];
    let rows: Vec<_> = [header, rule].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column))).collect();
        format!("| {} |", cells.join(" | "))
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
