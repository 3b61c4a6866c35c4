//! A copy of `tutti.db` and of the built-in warehouses, and putting it back.

use std::path::{Path, PathBuf};

use tutti_model::{Cancel, Problem};
use tutti_sql::Vendor;
use tutti_store::Store;

use crate::project::Project;
use crate::project::connections::local;
use crate::project::environments::{OWN_WAREHOUSES, WAREHOUSE};
use crate::project::link::Link;
use crate::project::locks::new_token;
use crate::run::interrupted::mark_interrupted_runs;

/// The built-in warehouses in a project's folder or a backup's, by their paths from it.
fn warehouses(folder: &Path) -> Vec<PathBuf> {
    let environments = folder.join(OWN_WAREHOUSES).read_dir().into_iter().flatten().flatten();
    let paths = environments.map(|entry| Path::new(OWN_WAREHOUSES).join(entry.file_name()).join(WAREHOUSE));
    [PathBuf::from(WAREHOUSE)].into_iter().chain(paths).filter(|path| folder.join(path).is_file()).collect()
}

fn make_room(file: &Path) -> Result<(), Problem> {
    file.parent()
        .map_or(Ok(()), |folder| std::fs::create_dir_all(folder).map_err(|error| Problem::io("create", folder, &error)))
}

fn rename(from: &Path, to: &Path) -> Result<(), Problem> {
    make_room(to)?;
    std::fs::rename(from, to).map_err(|error| Problem::io("write", to, &error))
}

/// The project's file is copied first, so no watermark in it is ahead of the tables. It gets its name last.
pub fn back_up(project: &Project, folder: &Path, cancel: &Cancel, tell: &dyn Fn(String)) -> Result<(), Problem> {
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Problem::error(format!("{} is not empty.", folder.display())).cure("Give a new folder."));
    }
    std::fs::create_dir_all(folder).map_err(|error| Problem::io("create", folder, &error))?;
    project.store.copy_to(&folder.join("unfinished"))?;
    for path in warehouses(&project.root) {
        let (link, target) = (Link::to(project, local(&path))?, folder.join(path));
        make_room(&target)?;
        let (mut local, file) = (link.open(None, cancel, tell)?, Vendor::DUCKDB.text(&target.to_string_lossy()));
        let (own, copy) =
            (Vendor::DUCKDB.quote(&local.value("SELECT current_database()")?), format!("backup_{}", new_token()));
        local.execute(&format!("ATTACH {file} AS {copy}"))?;
        let copied = local.execute(&format!("COPY FROM DATABASE {own} TO {copy}"));
        local.set_cancel(Cancel::default());
        local.execute(&format!("DETACH {copy}")).and(copied)?;
    }
    rename(&folder.join("unfinished"), &folder.join(Store::FILE_NAME))
}

/// What the project had is moved to the folder that this gives. It needs no project that opens.
pub fn restore(root: &Path, backup: &Path) -> Result<PathBuf, Problem> {
    let aside = root.join(format!("before-restore-{}", chrono::Utc::now().format("%Y%m%d-%H%M%S")));
    let incoming = root.join(".tutti").join("restoring");
    if !backup.join(Store::FILE_NAME).is_file() {
        return Err(Problem::error(format!("{} is not a finished backup.", backup.display()))
            .cure("Give the folder that tutti backup has made."));
    }
    let present = Project::open(root).ok();
    if let Some(project) = &present {
        mark_interrupted_runs(project)?;
        if project.locks.try_lock("engine")?.is_none() || !project.store.unfinished_runs()?.is_empty() {
            return Err(Problem::error("An engine or a run is using the project.").cure("Stop it first.").outside());
        }
    }
    let names = [warehouses(backup), vec![Store::FILE_NAME.into()]].concat();
    let _ = std::fs::remove_dir_all(&incoming);
    for name in &names {
        make_room(&incoming.join(name))?;
        std::fs::copy(backup.join(name), incoming.join(name))
            .map_err(|error| Problem::io("copy", &backup.join(name), &error))?;
    }
    let restored = Store::open(&incoming.join(Store::FILE_NAME))?;
    restored.use_log()?;
    // No one who has been revoked since may come back.
    present.map(|project| restored.take_users_of(&project.store)).transpose()?;
    drop(restored);
    let with_log = |path: PathBuf| [path.with_added_extension("wal"), path];
    let old = [Store::FILE_NAME, "tutti.db-wal", "tutti.db-shm"]
        .map(PathBuf::from)
        .into_iter()
        .chain(warehouses(root).into_iter().flat_map(with_log));
    old.filter(|name| root.join(name).exists()).try_for_each(|name| rename(&root.join(&name), &aside.join(&name)))?;
    names.iter().try_for_each(|name| rename(&incoming.join(name), &root.join(name))).map(|()| aside)
}
