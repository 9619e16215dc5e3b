//! Four bar charts in one SVG. A plotting crate would be compiled for every test run, for a few rectangles.

use crate::{
    options::Part,
    results::{Contender, Figure, Results, number},
};

const PANELS: [(&str, Figure); 4] = [
    ("Seconds until all Deployments exist", Figure::DeployedSeconds),
    ("API requests per component", Figure::RequestsEach),
    ("CPU milliseconds per component", Figure::CpuMillisEach),
    ("Peak memory, MiB", Figure::PeakMib),
];
const MARGIN: usize = 20;
const HEADING: usize = 60;
const PANEL_WIDTH: usize = 400;
const PANEL_HEIGHT: usize = 140;
const ROW: usize = 25;
const LABEL_WIDTH: usize = 110;
const LONGEST_BAR: f64 = 220.0;

pub fn render(results: &Results) -> String {
    let (width, height) = (MARGIN + 2 * PANEL_WIDTH, HEADING + 2 * PANEL_HEIGHT);
    let title = format!("{} components with TLS; lower is better", number(results.setup.components as f64));
    let mut lines = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">"##
        ),
        format!("<title>{title}</title>"),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        format!(r#"<text x="{MARGIN}" y="30" font-size="16" font-weight="bold">{title}</text>"#),
    ];
    for (index, (title, figure)) in PANELS.into_iter().enumerate() {
        let (x, y) = (MARGIN + index % 2 * PANEL_WIDTH, HEADING + index / 2 * PANEL_HEIGHT);
        lines.push(format!(r#"<g transform="translate({x} {y})">"#));
        lines.push(format!(r#"<text y="5" font-weight="bold">{title}</text>"#));
        lines.extend(bars(results, figure));
        lines.push("</g>".into());
    }
    lines.join("\n") + "\n</svg>\n"
}

fn bars(results: &Results, figure: Figure) -> Vec<String> {
    let summary = |contender| Some((contender, results.summary(Part::Fleet, figure, contender)?));
    let summaries: Vec<_> = results.contenders().into_iter().filter_map(summary).collect();
    let longest = summaries.iter().map(|(_, summary)| summary.median).fold(f64::MIN_POSITIVE, f64::max);
    let mut lines = Vec::new();
    for (row, (contender, summary)) in summaries.into_iter().enumerate() {
        let (top, baseline) = (16 + row * ROW, 30 + row * ROW);
        let length = (summary.median / longest * LONGEST_BAR).ceil() as usize;
        let colour = match contender {
            Contender::Floor => "#8c959f",
            Contender::Operator => "#c8500f",
            Contender::Peer | Contender::PeerRaised => "#3b7fb8",
        };
        lines.extend([
            format!(r#"<text y="{baseline}">{}</text>"#, results.setup.name(contender)),
            format!(r#"<rect x="{LABEL_WIDTH}" y="{top}" width="{length}" height="18" fill="{colour}"/>"#),
            format!(r#"<text x="{}" y="{baseline}">{}</text>"#, LABEL_WIDTH + length + 6, summary.headline()),
        ]);
    }
    lines
}
