//! Servers on loopback. Each starts on first use, and stops when the tests' process ends and its pipe closes.

use std::cell::Cell;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};

pub struct Server {
    pub port: u16,
    pub tls_port: u16,
    /// The certificate of the authority that signed the server's.
    pub authority: PathBuf,
    pub folder: PathBuf,
    _process: Child,
}

pub static POSTGRES: LazyLock<Server> = LazyLock::new(|| start("postgres"));
pub static MARIADB: LazyLock<Server> = LazyLock::new(|| start("mariadb"));
pub static MYSQL: LazyLock<Server> = LazyLock::new(|| start("mysql"));
pub static PGBOUNCER: LazyLock<Server> = LazyLock::new(|| start_on("pgbouncer", &[POSTGRES.port]));
pub static CLICKHOUSE: LazyLock<Server> = LazyLock::new(|| start("clickhouse"));

pub static SPARK: LazyLock<Server> = LazyLock::new(|| start("spark"));
pub static MONGODB: LazyLock<Server> = LazyLock::new(|| start("mongodb"));
pub static SSHD: LazyLock<Server> = LazyLock::new(|| start("sshd"));
pub static SMTP: LazyLock<Server> = LazyLock::new(|| start("smtp"));
pub static MINIO: LazyLock<Server> = LazyLock::new(|| start("minio"));
pub static AZURITE: LazyLock<Server> = LazyLock::new(|| start("azurite"));
pub static GCS: LazyLock<Server> = LazyLock::new(|| start("gcs"));
pub static WEBHDFS: LazyLock<Server> = LazyLock::new(|| start("webhdfs"));

pub static CLICKHOUSE_CLOUD: LazyLock<Server> = LazyLock::new(|| start_on("clickhouse-cloud", &[CLICKHOUSE.port]));
pub static REDSHIFT: LazyLock<Server> = LazyLock::new(|| start_on("redshift", &[MINIO.port, POSTGRES.port]));
pub static SNOWFLAKE: LazyLock<Server> = LazyLock::new(|| start_on("snowflake", &[MINIO.port]));

thread_local! {
    /// A test's projects reach MySQL in the place of MariaDB, and PostgreSQL through PgBouncer.
    pub static USES_OTHERS: Cell<bool> = Cell::new(std::env::var_os("TUTTI_OTHER_SERVERS").is_some());
}

pub fn postgres_port() -> u16 {
    if USES_OTHERS.get() { PGBOUNCER.port } else { POSTGRES.port }
}

pub fn mysql_port() -> u16 {
    if USES_OTHERS.get() { MYSQL.port } else { MARIADB.port }
}

/// Runs these tests again, with [`USES_OTHERS`].
#[macro_export]
macro_rules! also_on_mysql_and_pgbouncer {
    ($($test:ident),*) => {
        mod on_mysql_and_pgbouncer {$(
            #[test]
            fn $test() {
                $crate::support::servers::USES_OTHERS.set(true);
                super::$test()
            }
        )*}
    };
}

/// Below the range that the system hands out, so that no other socket takes it before the server does.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let candidate = || 20_000 + (std::process::id() % 500) as u16 * 20 + NEXT.fetch_add(1, Ordering::Relaxed);
    std::iter::repeat_with(candidate).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

fn start(name: &str) -> Server {
    start_on(name, &[])
}

/// A stand-in is given the ports of the servers that it works through.
pub fn start_on(name: &str, others: &[u16]) -> Server {
    let (folder, port, tls_port) = (tempfile::tempdir().unwrap().keep(), free_port(), free_port());
    let mut command = Command::new(super::repository().join("tests/servers").join(name));
    command
        .arg(&folder)
        .args([port, tls_port].iter().chain(others).map(|port| port.to_string()))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let (mut process, mut greeting) = (command.spawn().unwrap(), String::new());
    BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
    assert_eq!(greeting, "ready\n", "{name} did not start; scripts/test installs it");
    Server { port, tls_port, authority: folder.join("ca.crt"), folder, _process: process }
}
