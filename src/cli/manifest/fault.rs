//! Something wrong with a file.

pub struct Fault {
    pub line: Option<usize>,
    pub message: String,
}

impl Fault {
    pub fn in_file(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }

    pub fn on_line(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    pub fn in_file_named(&self, name: &str) -> String {
        match self.line {
            Some(line) => format!("{name}:{line}: {}", self.message),
            None => format!("{name}: {}", self.message),
        }
    }
}
