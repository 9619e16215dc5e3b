//! Text lines that stay one line each. Messages quote what users wrote, which could otherwise forge a line.

use std::fmt;

use tracing::{Event, Subscriber};
use tracing_subscriber::{
    fmt::{FmtContext, FormatEvent, FormatFields, format, format::Writer},
    registry::LookupSpan,
};

pub(super) struct OneLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for OneLine {
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut out: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let mut line = String::new();
        format().with_target(false).format_event(context, Writer::new(&mut line), event)?;
        let mut rest = line.strip_suffix('\n').unwrap_or(&line);
        while let Some((plain, tail)) = rest.find(needs_escape).and_then(|at| rest.split_at_checked(at)) {
            let mut tail = tail.chars();
            write!(out, "{plain}{}", tail.next().unwrap_or_default().escape_default())?;
            rest = tail.as_str();
        }
        writeln!(out, "{rest}")
    }
}

fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')
}
