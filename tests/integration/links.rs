//! Every relative link in the manual leads to a file, and every anchor to a heading.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::support::repository;

fn pages_under(folder: &Path, pages: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            pages_under(&path, pages);
        } else if is_page(&path) {
            pages.push(path);
        }
    }
}

fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md")
}

/// The lines outside fenced blocks.
fn prose(text: &str) -> Vec<&str> {
    let (mut lines, mut is_code) = (Vec::new(), false);
    for line in text.lines() {
        if line.trim_start().starts_with("```") {
            is_code = !is_code;
        } else if !is_code {
            lines.push(line);
        }
    }
    lines
}

/// The targets of links and images, outside code spans.
fn targets(text: &str) -> Vec<String> {
    let mut targets = Vec::new();
    for line in prose(text) {
        let line: String = line.split('`').step_by(2).collect();
        targets.extend(line.split("](").skip(1).filter_map(|rest| rest.split([')', ' ']).next()).map(str::to_owned));
    }
    targets
}

/// The anchors that GitHub gives the headings. A repeated one gets a number.
fn anchors(text: &str) -> HashSet<String> {
    let mut anchors = HashSet::new();
    for line in prose(text).into_iter().filter(|line| line.starts_with('#')) {
        let mut anchor = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        let (mut unique, mut repeats) = (anchor.clone(), 0);
        while !anchors.insert(unique) {
            repeats += 1;
            unique = format!("{anchor}-{repeats}");
        }
    }
    anchors
}

fn leads_somewhere(page: &Path, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = if file.is_empty() { page.to_owned() } else { page.parent().unwrap().join(file) };
    if anchor.is_empty() || !is_page(&path) {
        return path.exists();
    }
    std::fs::read_to_string(path).is_ok_and(|text| anchors(&text).contains(anchor))
}

#[test]
fn links_and_headings_are_read_as_github_reads_them() {
    let text = "# A `job`'s file\n[`x`](a.md#b), `[y](no.md)`\n```sh\n# [z](no.md)\n```\n## A job's file\n![](c.png)";
    assert_eq!(targets(text), ["a.md#b", "c.png"]);
    assert_eq!(anchors(text), HashSet::from(["a-jobs-file", "a-jobs-file-1"].map(String::from)));
}

#[test]
fn every_link_leads_somewhere() {
    let root = repository().canonicalize().unwrap();
    let mut pages = vec![root.join("README.md"), root.join("CHANGELOG.md")];
    pages_under(&root.join("docs"), &mut pages);
    pages_under(&root.join("examples"), &mut pages);
    let mut broken = Vec::new();
    for page in &pages {
        for target in targets(&std::fs::read_to_string(page).unwrap()) {
            if !target.contains(':') && !leads_somewhere(page, &target) {
                broken.push(format!("{}: {target}", page.strip_prefix(&root).unwrap().display()));
            }
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}
