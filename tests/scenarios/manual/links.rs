//! Every link within the repository leads to a file, and to a heading if it names one.

use std::path::Path;

use percent_encoding::percent_decode_str;

use super::page::Page;
use crate::support::*;

#[test]
fn every_link_leads_somewhere() {
    let pages = Page::all();
    assert!(pages.iter().any(|page| page.path == Path::new("README.md") && !page.links.is_empty()));
    let faults: Vec<_> = pages.iter().flat_map(faults_of).collect();
    assert!(faults.is_empty(), "broken links:\n{}", faults.join("\n"));
}

#[test]
fn each_kind_of_broken_link_is_found() {
    let markdown = "\
# The `plan` command, again
# The `plan` command, again
[a](#the-plan-command-again) [b](#the-plan-command-again-1) [c](../samples) [d](tutorial.md#tutorial) [e](/LICENSE)
[f](https://example.com/#nowhere) `[g](code.md)` [just brackets]
[h](#the-plan-command-again-2)
[i](tutorial.md#nowhere)
[j](../..)
[k](../LICENSE#top)
[l][undefined]

| In a table |
|---|
| ![m](missing.svg) |
";
    let expected = [
        "docs/example.md:5: #the-plan-command-again-2: no such heading",
        "docs/example.md:6: tutorial.md#nowhere: no such heading",
        "docs/example.md:7: ../..: outside the repository",
        "docs/example.md:8: ../LICENSE#top: not a page, so it has no headings",
        "docs/example.md:13: missing.svg: no such file",
        "docs/example.md:9: undefined: no such label",
    ];
    assert_eq!(faults_of(&Page::parse("docs/example.md", markdown)), expected);
}

fn faults_of(page: &Page) -> Vec<String> {
    let broken = page.links.iter().filter_map(|link| Some((link, follow(page, &link.target).err()?)));
    let undefined = page.undefined_links.iter().map(|link| (link, "no such label"));
    broken.chain(undefined).map(|(link, why)| format!("{}: {}: {why}", page.place(link.line), link.target)).collect()
}

fn follow(page: &Page, target: &str) -> Result<(), &'static str> {
    if target.contains("://") || target.starts_with("mailto:") {
        return Ok(());
    }
    let target = percent_decode_str(target).decode_utf8_lossy();
    let (file, anchor) = target.split_once('#').unwrap_or((&target, ""));
    if file.is_empty() {
        return find_heading(page, anchor);
    }
    let path = match file.strip_prefix('/') {
        Some(from_root) => repo_path(from_root),
        None => repo_path(&page.path).with_file_name(file),
    };
    let path = path.canonicalize().map_err(|_| "no such file")?;
    if !path.starts_with(repo_path("").canonicalize().unwrap()) {
        Err("outside the repository")
    } else if anchor.is_empty() {
        Ok(())
    } else if file.ends_with(".md") {
        find_heading(&Page::read(path), anchor)
    } else {
        Err("not a page, so it has no headings")
    }
}

fn find_heading(page: &Page, anchor: &str) -> Result<(), &'static str> {
    if page.anchors.contains(anchor) { Ok(()) } else { Err("no such heading") }
}
