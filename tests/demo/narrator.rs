//! Prints the story, each event with the seconds since the start.

use std::{
    env,
    fmt::Display,
    io::{IsTerminal, stdout},
    time::Instant,
};

const BOLD: u8 = 1;
const DIM: u8 = 2;

pub struct Narrator {
    start: Instant,
    has_styles: bool,
}

impl Narrator {
    pub fn start() -> Self {
        Self { start: Instant::now(), has_styles: stdout().is_terminal() && env::var_os("NO_COLOR").is_none() }
    }

    pub fn heading(&self, heading: impl Display) {
        println!("\n{}", self.styled(BOLD, heading));
    }

    pub fn say(&self, event: impl Display) {
        println!("{}  {event}", self.styled(DIM, format!("{:6.1}s", self.start.elapsed().as_secs_f64())));
    }

    /// A further line about the same event.
    pub fn go_on(&self, line: impl Display) {
        println!("{:7}  {line}", "");
    }

    fn styled(&self, style: u8, text: impl Display) -> String {
        if self.has_styles { format!("\x1b[{style}m{text}\x1b[0m") } else { text.to_string() }
    }
}
