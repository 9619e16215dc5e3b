//! A Markdown file, read as GitHub reads it.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{BrokenLink, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::support::{tools::files_under, *};

#[derive(Default)]
pub struct Page {
    /// From the root of the repository.
    pub path: PathBuf,
    pub anchors: BTreeSet<String>,
    /// Images too.
    pub links: Vec<Link>,
    /// Those of the form `[text][label]` whose label has no definition.
    pub undefined_links: Vec<Link>,
    pub blocks: Vec<CodeBlock>,
}

pub struct Link {
    pub line: usize,
    pub target: String,
}

pub struct CodeBlock {
    pub line: usize,
    pub language: String,
    pub text: String,
}

impl Page {
    pub fn all() -> Vec<Self> {
        files_under("", "md").iter().map(Self::read).collect()
    }

    pub fn read(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let markdown = fs::read_to_string(repo_path(path));
        Self::parse(path, &markdown.unwrap_or_else(|error| panic!("{}: {error}", path.display())))
    }

    pub fn parse(path: impl AsRef<Path>, markdown: &str) -> Self {
        let line_at = |offset: usize| markdown[..offset].matches('\n').count() + 1;
        let mut undefined_links = Vec::new();
        let note_undefined = |link: BrokenLink| {
            // A word in a single pair of brackets is usually just text.
            if link.link_type != LinkType::Shortcut {
                undefined_links.push(Link { line: line_at(link.span.start), target: link.reference.to_string() });
            }
            None
        };
        let parser = Parser::new_with_broken_link_callback(markdown, Options::ENABLE_TABLES, Some(note_undefined));

        let mut page = Self { path: path.as_ref().into(), ..Self::default() };
        let mut events = parser.into_offset_iter();
        while let Some((event, span)) = events.next() {
            let mut text_until = |end| text_of(events.by_ref().map(|(event, _)| event), end);
            match event {
                Event::Start(Tag::Heading { level, .. }) => page.add_anchor(&text_until(TagEnd::Heading(level))),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    let text = text_until(TagEnd::CodeBlock);
                    page.blocks.push(CodeBlock { line: line_at(span.start), language: language.to_string(), text });
                }
                Event::Start(Tag::Link { link_type: LinkType::Email, .. }) => {}
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(Link { line: line_at(span.start), target: dest_url.to_string() });
                }
                _ => {}
            }
        }
        drop(events);
        Self { undefined_links, ..page }
    }

    /// As an editor names a line.
    pub fn place(&self, line: usize) -> String {
        format!("{}:{line}", self.path.display())
    }

    fn add_anchor(&mut self, heading: &str) {
        let mut anchor = heading.to_lowercase().replace(' ', "-");
        anchor.retain(|letter| letter.is_alphanumeric() || matches!(letter, '-' | '_'));
        let mut free = anchor.clone();
        for repeat in 1.. {
            if self.anchors.insert(free) {
                return;
            }
            free = format!("{anchor}-{repeat}");
        }
    }
}

fn text_of<'a>(events: impl Iterator<Item = Event<'a>>, end: TagEnd) -> String {
    let mut text = String::new();
    for event in events.take_while(|event| *event != Event::End(end)) {
        if let Event::Text(part) | Event::Code(part) = event {
            text.push_str(&part);
        }
    }
    text
}
