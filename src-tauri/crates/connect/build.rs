//! Builds the JDBC bridge. Fetches DuckDB's prebuilt library from its makers' npm package, and puts it beside the programs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;
use std::{env, fs};

/// The `duckdb` crate reaches the library through version 1 of its C API, to which later releases only add.
const PACKAGE_VERSION: &str = "2.0.0-r.1";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| {
        panic!("{name} is not set: build from the repository's root, so that .cargo/config.toml applies")
    })
}

fn run(program: &str, arguments: &[&str], folder: &Path) {
    let output = Command::new(program).args(arguments).current_dir(folder).output();
    let output = output
        .unwrap_or_else(|error| panic!("cannot run {program}: {error}. Building needs Node.js, and a JDK 11 or later"));
    assert!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
}

fn fetch(system: &str, file: &str, folder: &Path) {
    let processor = if variable("CARGO_CFG_TARGET_ARCH") == "aarch64" { "arm64" } else { "x64" };
    let package = format!("node-bindings-{system}-{processor}");
    let download = PathBuf::from(variable("OUT_DIR"));
    run("npm", &["pack", "--silent", &format!("@duckdb/{package}@{PACKAGE_VERSION}")], &download);
    run("tar", &["xzf", &format!("duckdb-{package}-{PACKAGE_VERSION}.tgz")], &download);
    fs::create_dir_all(folder).expect("the library's folder can be made");
    let partial = folder.join("partial");
    fs::copy(download.join("package").join(file), &partial).expect("the package holds the library");
    // Were it newer than this script's start, the next build would compile this crate and all above it again.
    let dated = fs::File::options().write(true).open(&partial).and_then(|copy| copy.set_modified(UNIX_EPOCH));
    dated.expect("the library's time can be set");
    fs::rename(partial, folder.join(file)).expect("the library can be put in place");
    fs::write(folder.join(PACKAGE_VERSION), "").expect("the library's version can be noted");
}

/// Compiles the Java program that holds JDBC connections.
fn build_bridge() {
    println!("cargo:rerun-if-changed=bridge");
    let (out, here) = (variable("OUT_DIR"), Path::new("."));
    let classes = format!("{out}/classes");
    let _ = fs::remove_dir_all(&classes);
    fs::create_dir_all(&classes).expect("the classes' folder can be made");
    run(
        "javac",
        &[
            "--release",
            "8",
            "-Xlint:-options",
            "-encoding",
            "UTF-8",
            "-sourcepath",
            "bridge",
            "-d",
            &classes,
            "bridge/Bridge.java",
        ],
        here,
    );
    run("jar", &["cf", &format!("{out}/bridge.jar"), "-C", &classes, "."], here);
}

fn main() {
    build_bridge();
    println!("cargo:rerun-if-env-changed=DUCKDB_LIB_DIR");
    let (system, file) = match variable("CARGO_CFG_TARGET_OS").as_str() {
        "linux" => ("linux", "libduckdb.so"),
        "macos" => ("darwin", "libduckdb.dylib"),
        // The Windows package has no import library; scripts/duckdb-for-windows makes one.
        _ => return,
    };
    let folder = PathBuf::from(variable("DUCKDB_LIB_DIR"));
    let library = folder.join(file);
    if !library.exists() || !folder.join(PACKAGE_VERSION).exists() {
        fetch(system, file, &folder);
    }
    // OUT_DIR is PROFILE/build/PACKAGE/out. Programs look beside themselves, and so does cargo for tests.
    let beside_programs =
        Path::new(&variable("OUT_DIR")).ancestors().nth(3).expect("OUT_DIR is inside the profile's folder").join(file);
    let _ = fs::remove_file(&beside_programs);
    fs::hard_link(&library, &beside_programs)
        .or_else(|_| fs::copy(&library, &beside_programs).map(drop))
        .expect("the library can be copied");
    println!("cargo:rerun-if-changed={}", library.display());
}
