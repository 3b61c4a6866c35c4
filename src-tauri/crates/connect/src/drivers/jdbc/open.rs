//! From an address to Java's command line, a JDBC URL and its properties.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use tutti_model::Problem;
use tutti_sql::Vendor;

use super::process::Launch;
use crate::config::{Address, TunnelEnd, jdbc_server};

/// Any other option is one of the driver's properties.
const OWN_OPTIONS: [&str; 11] = [
    crate::config::FILTERED_ROWS,
    "driver",
    "class",
    "java",
    "java_options",
    "fetch_size",
    "assume_quiet",
    "instance",
    "sid",
    "windows_sign_in",
    "trust_certificate",
];
const FETCH_SIZE: i64 = 5_000;

fn jar_for(vendor: Option<Vendor>) -> &'static str {
    match vendor {
        Some(Vendor::SqlServer) => "Microsoft's mssql-jdbc jar",
        Some(Vendor::Oracle) => "Oracle's ojdbc jar",
        Some(Vendor::Db2) => "IBM's db2jcc4.jar",
        Some(Vendor::Hana) => "SAP's ngdbc.jar",
        _ => "the database's JDBC jar",
    }
}

pub fn check(address: &Address) -> Result<(), Problem> {
    let is_clear = address.jdbc_url.as_deref().is_none_or(|url| jdbc_server(url).is_some()) && port(address) != 0;
    if address.through.is_some() && !is_clear {
        return Err(Problem::error("A tunnel leads to one host and one port, and the URL does not name them.")
            .cure("Write them as //host:port, in place of a named instance, an alias or a list of servers."));
    }
    fetch_size(address).map(drop)
}

/// 0 if only the driver can tell.
pub fn port(address: &Address) -> u16 {
    let is_postgres = address.jdbc_url.as_ref().is_some_and(|url| url.starts_with("jdbc:postgresql:"));
    address.port.unwrap_or(match address.system.vendor() {
        Some(Vendor::SqlServer) if address.option(&["instance", "instancename"]).is_none() => 1433,
        Some(Vendor::Oracle) => 1521,
        Some(Vendor::Db2) => 50_000,
        Some(Vendor::Hana) => 30_015,
        Some(Vendor::MySql) => 3306,
        _ if is_postgres => 5432,
        _ => 0,
    })
}

pub fn fetch_size(address: &Address) -> Result<i64, Problem> {
    let size = address
        .option(&["fetch_size"])
        .map_or(Some(FETCH_SIZE), |size| size.parse().ok().filter(|size| (1..=1_000_000).contains(size)));
    size.ok_or_else(|| Problem::error("The option fetch_size must be from 1 to 1,000,000 rows."))
}

/// A jar, or all those in a folder.
fn jars_at(path: PathBuf, wanted: &str) -> Result<Vec<PathBuf>, Problem> {
    let cure = format!("Give the path of {wanted} as the option driver.");
    let is_jar = |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("jar"));
    let mut jars: Vec<PathBuf> = path
        .read_dir()
        .map_or(vec![path.clone()], |entries| entries.flatten().map(|entry| entry.path()).filter(is_jar).collect());
    jars.sort();
    for jar in &jars {
        let file = std::fs::File::open(jar).map_err(|error| Problem::io("read", jar, &error).cure(&cure))?;
        zip::ZipArchive::new(std::io::BufReader::new(file))
            .map_err(|_| Problem::error(format!("{} is not a jar.", jar.display())).cure(&cure).outside())?;
    }
    if jars.is_empty() {
        Err(Problem::error(format!("There is no jar in {}.", path.display())).cure(cure).outside())
    } else {
        Ok(jars)
    }
}

pub fn launch(address: &Address, root: &Path) -> Result<Launch, Problem> {
    let wanted = jar_for(address.system.vendor());
    let given = address.option(&["driver"]).ok_or_else(|| {
        Problem::error("This database is reached through its JDBC driver, and none is given.")
            .cure(format!("Download {wanted}, and give its path as the option driver."))
            .outside()
    })?;
    let jars = std::env::split_paths(given)
        .map(|path| jars_at(root.join(path), wanted))
        .collect::<Result<Vec<_>, _>>()?
        .concat();
    let in_home = |home: PathBuf| home.join("bin").join(format!("java{}", std::env::consts::EXE_SUFFIX));
    let java = match address.option(&["java"]).map(|path| root.join(path)) {
        Some(home) if home.is_dir() => in_home(home),
        Some(program) => program,
        None => std::env::var_os("JAVA_HOME")
            .map(|home| in_home(home.into()))
            .filter(|java| java.exists())
            .unwrap_or("java".into()),
    };
    let options = address.option(&["java_options"]).unwrap_or_default().split_whitespace().map(str::to_owned).collect();
    Ok(Launch { java, options, jars, folder: root.to_owned() })
}

/// The database's name goes among the properties where it can, so that no sign in it has a meaning.
pub fn target(address: &Address) -> (String, IndexMap<String, String>) {
    let (mut properties, database) = (IndexMap::new(), address.database.as_deref());
    let mut set =
        |key: &str, value: Option<&str>| properties.extend(value.map(|value| (key.to_owned(), value.to_owned())));
    let server = format!("{}:{}", address.host, port(address));
    let is_set = |name: &str| address.flag(&[name]).filter(|flag| *flag).map(|_| "true");
    let mut url = match (&address.jdbc_url, address.system.vendor()) {
        (Some(url), _) => url.clone(),
        (_, Some(Vendor::SqlServer)) => {
            set("databaseName", database);
            set("instanceName", address.option(&["instance"]));
            // With a port, an instance's own would not be looked up.
            format!(
                "jdbc:sqlserver://{}{}",
                address.host,
                address.port.map(|port| format!(":{port}")).unwrap_or_default()
            )
        }
        (_, Some(Vendor::Oracle)) => match address.option(&["sid"]) {
            Some(sid) => format!("jdbc:oracle:thin:@{server}:{sid}"),
            None => format!("jdbc:oracle:thin:@//{server}/{}", database.unwrap_or_default()),
        },
        (_, Some(Vendor::Db2)) => format!("jdbc:db2://{server}/{}", database.unwrap_or_default()),
        _ => {
            set("databaseName", database);
            format!("jdbc:sap://{server}/")
        }
    };
    let usual: &[(&str, &str)] = match url.split(':').nth(1).unwrap_or_default() {
        // Text is then taken for a UUID, JSON or an enum too.
        "postgresql" => &[("stringtype", "unspecified")],
        "mysql" | "mariadb" => {
            &[("tinyInt1isBit", "false"), ("yearIsDateType", "false"), ("zeroDateTimeBehavior", "CONVERT_TO_NULL")]
        }
        // A time would lose its last digits, and a zone named by its region may be unknown to the server.
        "sqlserver" => &[("sendTimeAsDatetime", "false")],
        "oracle" => &[("oracle.jdbc.timezoneAsRegion", "false")],
        _ => &[],
    };
    usual.iter().filter(|(key, _)| !url.contains(key)).for_each(|(key, value)| set(key, Some(value)));
    set("integratedSecurity", is_set("windows_sign_in"));
    set("trustServerCertificate", is_set("trust_certificate"));
    set("user", address.user.as_deref());
    if let (Some(TunnelEnd::Port(port)), Some(place)) =
        (address.tunnel.as_ref().map(|tunnel| &tunnel.end), jdbc_server(&url))
    {
        url.replace_range(place, &format!("127.0.0.1:{port}"));
        let is_named = url.to_lowercase().contains("hostnameincertificate");
        if matches!(address.system.vendor(), Some(Vendor::SqlServer | Vendor::Hana)) && !is_named {
            set("hostNameInCertificate", Some(&address.host));
        }
        // Azure's gateway would take the server's name from the URL.
        let is_bare = |user: &&String| address.host.ends_with(".database.windows.net") && !user.contains('@');
        set("user", address.user.as_ref().filter(is_bare).map(|user| format!("{user}@{}", address.host)).as_deref());
    }
    set("password", address.password.as_ref().map(|password| password.expose()));
    for (key, value) in address.options.iter().filter(|(key, _)| !OWN_OPTIONS.contains(&key.as_str())) {
        set(address.spellings.iter().find(|spelled| spelled.eq_ignore_ascii_case(key)).unwrap_or(key), Some(value));
    }
    (url, properties)
}

#[cfg(test)]
mod tests {
    use tutti_model::Connection;

    use super::*;

    #[test]
    fn secrets_leave_the_url_and_reach_the_driver() {
        for (given, url, properties) in [
            (
                "sqlserver://sa:hush@db/shop?instance=A&applicationIntent=ReadOnly",
                "jdbc:sqlserver://db",
                "databaseName=shop instanceName=A sendTimeAsDatetime=false user=sa password=hush applicationIntent=ReadOnly",
            ),
            (
                "jdbc:sqlserver://db;user=sa;Password={hush;}}};trustStorePassword=hush;encrypt=true",
                "jdbc:sqlserver://db;user=sa;encrypt=true",
                "sendTimeAsDatetime=false password=hush;} trustStorePassword=hush",
            ),
            (
                "jdbc:oracle:thin:scott/\"hush@1\"@//db:1521/pdb",
                "jdbc:oracle:thin:@//db:1521/pdb",
                "oracle.jdbc.timezoneAsRegion=false user=scott password=hush@1",
            ),
            (
                "oracle://scott:hush@db/pdb",
                "jdbc:oracle:thin:@//db:1521/pdb",
                "oracle.jdbc.timezoneAsRegion=false user=scott password=hush",
            ),
            ("jdbc:db2://db:50000/shop:password=hush;user=me;", "jdbc:db2://db:50000/shop:user=me;", "password=hush"),
            (
                "jdbc:sap://db:30015/?password=hush%21&encrypt=true",
                "jdbc:sap://db:30015/?encrypt=true",
                "password=hush!",
            ),
            ("jdbc:teradata://db/USER=me,PASSWORD=hush", "jdbc:teradata://db/USER=me", "password=hush"),
            ("jdbc:other://me:hush@db/shop", "jdbc:other://db/shop", "user=me password=hush"),
        ] {
            let (stored, secrets) =
                crate::config::split_secrets(Connection { url: given.into(), ..Connection::default() }).unwrap();
            assert!(!format!("{stored:?}").contains("hush"), "{stored:?}");
            let found = target(&Address::new(&stored, &secrets).unwrap());
            let spelled: Vec<String> = found.1.iter().map(|(key, value)| format!("{key}={value}")).collect();
            assert_eq!((found.0.as_str(), spelled.join(" ").as_str()), (url, properties));
        }
    }
}
