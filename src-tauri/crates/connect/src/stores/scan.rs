//! Finding the files that a scanner asks for, and telling those that are still growing.

use std::io::{BufRead, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, SystemTime};

use glob::{MatchOptions, Pattern};
use tutti_model::files::{Entry, Found, join, split};
use tutti_model::{Cancel, Problem};

use crate::stores::dataset;
use crate::traits::Store;

/// Of each end of a file, for its fingerprint.
const SAMPLED_BYTES: u64 = 32 << 10;
/// How far another machine's clock may be behind.
const CLOCK_DOUBT: Duration = Duration::from_secs(3_600);

/// A pattern with a `/` is matched against the path from the folder, and any other against the name.
fn matches(pattern: &Pattern, name: &str) -> bool {
    let options =
        MatchOptions { require_literal_leading_dot: true, require_literal_separator: true, ..MatchOptions::new() };
    let (folder, own) = split(name);
    let subject = if pattern.as_str().contains('/') { name } else { own };
    let is_hidden =
        folder.split('/').any(|part| part.starts_with('.') && !matches!(part, "." | "..")) || own.starts_with("~$");
    subject == pattern.as_str() || (!is_hidden && pattern.matches_with(subject, options))
}

/// In the order of their names. `None` if there is no such folder.
pub fn find(
    store: &dyn Store,
    folder: &str,
    pattern: &Pattern,
    is_recursive: bool,
) -> Result<Option<Vec<Found>>, Problem> {
    let listed = if is_recursive || pattern.as_str().contains('/') { store.walk(folder) } else { store.list(folder) }?;
    Ok(listed.map(|mut entries| {
        entries.retain(|entry| !entry.is_folder);
        dataset::drop_superseded(&mut entries, |entry| split(&entry.name));
        entries.retain(|entry| matches(pattern, &entry.name));
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.into_iter().map(|entry| Found { path: join(folder, &entry.name), entry }).collect()
    }))
}

/// The same for a folder, or else for the start of the names in one.
pub fn find_by_prefix(
    store: &dyn Store,
    prefix: &str,
    pattern: &Pattern,
    is_recursive: bool,
) -> Result<Option<Vec<Found>>, Problem> {
    let (folder, start) = split(prefix);
    if let found @ Some(_) = find(store, prefix, pattern, is_recursive)? {
        return Ok(found);
    }
    // On an object store an empty folder cannot be told from none, and `in` must never stand for `in_old`.
    let mut files =
        if start.is_empty() { Vec::new() } else { find(store, folder, pattern, false)?.unwrap_or_default() };
    files.retain(|file| file.entry.name.starts_with(start));
    Ok((store.has_objects() || !files.is_empty()).then_some(files))
}

/// Shows a change that has kept the file's size and its time.
pub fn fingerprint(path: &Path) -> Option<String> {
    let (mut file, mut ends) = (std::fs::File::open(path).ok()?, Vec::new());
    file.by_ref().take(SAMPLED_BYTES).read_to_end(&mut ends).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(SAMPLED_BYTES).max(SAMPLED_BYTES))).ok()?;
    file.take(SAMPLED_BYTES).read_to_end(&mut ends).ok()?;
    Some(crate::batch::hex(&ring::digest::digest(&ring::digest::SHA256, &ends).as_ref()[..8]))
}

/// Of all of the file's bytes.
pub fn digest(path: &Path, cancel: &Cancel) -> Option<String> {
    let mut file = std::io::BufReader::with_capacity(1 << 18, std::fs::File::open(path).ok()?);
    let mut context = ring::digest::Context::new(&ring::digest::SHA256);
    while let bytes @ [_, ..] = file.fill_buf().ok().filter(|_| !cancel.is_cancelled())? {
        let length = bytes.len();
        context.update(bytes);
        file.consume(length);
    }
    Some(crate::batch::hex(&context.finish().as_ref()[..16]))
}

pub fn is_unchanged(found: &Entry, now: &Entry) -> bool {
    found.bytes == now.bytes
        && match (&found.tag, &now.tag) {
            (Some(before), Some(after)) => before == after,
            _ => found.modified.is_none_or(|_| found.modified == now.modified),
        }
}

/// Waits until the files have had `quiet` to change in, and gives the paths of those that have.
pub fn growing(store: &dyn Store, files: &[Found], quiet: Duration, cancel: &Cancel) -> Result<Vec<String>, Problem> {
    let (now, is_local) = (SystemTime::now(), store.local_path("").is_some());
    let age = |file: &Found| file.entry.modified.and_then(|time| now.duration_since(time).ok()).unwrap_or_default();
    let doubt = if is_local { quiet } else { quiet + CLOCK_DOUBT };
    let recent: Vec<&Found> =
        files.iter().filter(|file| !store.has_objects() && !quiet.is_zero() && age(file) < doubt).collect();
    let Some(least) = recent.iter().map(|file| age(file)).min() else { return Ok(Vec::new()) };
    cancel.pause(if is_local { quiet - least } else { quiet })?;
    let mut changed = Vec::new();
    for file in recent {
        changed.extend(
            store.stat(&file.path)?.is_none_or(|now| !is_unchanged(&file.entry, &now)).then(|| file.path.clone()),
        );
    }
    Ok(changed)
}
