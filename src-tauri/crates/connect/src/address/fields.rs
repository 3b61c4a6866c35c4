//! The kinds of connection, each with the fields of its form.

use serde::Serialize;
use ts_rs::TS;
use tutti_sql::Vendor;

use super::System;

const SECRET_HELP: &str =
    "It goes to the system's keychain. Write ${env:NAME} to read it from the environment instead.";

#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FieldWidget {
    Text,
    Number,
    Secret,
    Path,
    Choice,
    /// The name of an SSH connection.
    Tunnel,
    /// The name of an S3 or Azure connection, or an S3 URL.
    Stage,
    /// A fingerprint, which `host_key` finds and a user accepts.
    HostKey,
}

#[derive(Clone, Serialize, TS)]
pub struct ConnectionField {
    pub(super) key: &'static str,
    label: &'static str,
    help: Option<&'static str>,
    pub(super) widget: FieldWidget,
    choices: Vec<&'static str>,
    placeholder: Option<&'static str>,
    required: bool,
    advanced: bool,
}

#[derive(Serialize, TS)]
pub struct ConnectionKind {
    pub(super) kind: &'static str,
    label: String,
    /// Jobs can run on it.
    is_platform: bool,
    /// It has tables.
    is_database: bool,
    /// It has files.
    is_store: bool,
    example: &'static str,
    pub(super) fields: Vec<ConnectionField>,
}

fn field(key: &'static str, label: &'static str, widget: FieldWidget, placeholder: &'static str) -> ConnectionField {
    let (placeholder, required) = (Some(placeholder).filter(|text| !text.is_empty()), matches!(key, "host" | "path"));
    ConnectionField { key, label, help: None, widget, choices: Vec::new(), placeholder, required, advanced: false }
}

fn advanced(field: ConnectionField, help: &'static str) -> ConnectionField {
    ConnectionField { help: Some(help), advanced: true, ..field }
}

fn helped(field: ConnectionField, help: &'static str) -> ConnectionField {
    ConnectionField { help: Some(help), ..field }
}

fn authority(key: &'static str) -> ConnectionField {
    advanced(field(key, "Authority's certificate", FieldWidget::Path, ""), "A PEM file, for a private authority.")
}

fn flag(key: &'static str, label: &'static str, help: &'static str) -> ConnectionField {
    advanced(ConnectionField { choices: vec!["true", "false"], ..field(key, label, FieldWidget::Choice, "") }, help)
}

fn s3_fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        field("host", "Bucket", Text, ""),
        field("region", "Region", Text, "us-east-1"),
        helped(
            field("access_key", "Access key", Text, ""),
            "With no keys, AWS's usual sources are asked: the environment, the profile, and the machine's role.",
        ),
        helped(field("secret_key", "Secret key", Secret, ""), SECRET_HELP),
        helped(field("endpoint", "Endpoint", Text, "https://host:9000"), "For a store other than Amazon's."),
        advanced(field("database", "Folder", Text, ""), "Paths start here."),
        advanced(field("profile", "Profile", Text, ""), "One of those in ~/.aws."),
        advanced(field("role_arn", "Role", Text, ""), "The ARN of a role to assume."),
        advanced(field("external_id", "External id", Text, ""), "If the role asks for one."),
        flag("anonymous", "Anonymous", "For a public bucket."),
        flag("path_style", "Bucket in the path", "By default, with an endpoint."),
        authority("ca_cert"),
    ]
}

fn azure_fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        field("host", "Account", Text, ""),
        ConnectionField {
            required: true,
            ..helped(field("database", "Container", Text, ""), "A folder may follow it, as in data/landing.")
        },
        helped(
            field("account_key", "Account key", Secret, ""),
            "Give a key, a signature, or under Advanced a service principal.",
        ),
        helped(field("sas", "Shared access signature", Secret, ""), SECRET_HELP),
        advanced(field("tenant", "Tenant", Text, ""), "The directory's id."),
        advanced(field("client_id", "Client id", Text, ""), "The application's id."),
        advanced(field("client_secret", "Client secret", Secret, ""), SECRET_HELP),
        advanced(
            field("endpoint", "Endpoint", Text, "https://ACCOUNT.blob.core.windows.net"),
            "For another cloud, or an emulator.",
        ),
        advanced(field("authority", "Sign-in server", Text, "https://login.microsoftonline.com"), "For another cloud."),
        authority("ca_cert"),
    ]
}

fn hdfs_fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        field("host", "Name node", Text, "localhost"),
        field("port", "WebHDFS port", Number, "9870"),
        field("user", "User", Text, ""),
        advanced(field("database", "Folder", Text, ""), "Relative paths start here."),
        advanced(field("token", "Delegation token", Secret, ""), "For a cluster with Kerberos."),
        flag("secure", "HTTPS", "By default, on the port 9871."),
        authority("ca_cert"),
    ]
}

fn ssh_fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        field("host", "Host", Text, "localhost"),
        field("port", "Port", Number, "22"),
        field("user", "User", Text, ""),
        helped(field("key", "Private key", Path, ""), "With no key and no password, the SSH agent is asked."),
        helped(field("password", "Password or passphrase", Secret, ""), SECRET_HELP),
        helped(
            field("host_key", "Host key", HostKey, "SHA256:…"),
            "The server's fingerprint. Any other key is refused.",
        ),
        advanced(
            field("known_hosts", "Known hosts", Path, "~/.ssh/known_hosts"),
            "Consulted when there is no host key.",
        ),
    ]
}

fn snowflake_fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    let authenticator =
        ConnectionField { choices: vec!["oauth"], ..field("authenticator", "Kind of token", Choice, "programmatic") };
    vec![
        helped(field("host", "Account", Text, "organization-account"), "The account's identifier, or its whole host."),
        field("database", "Database", Text, ""),
        field("schema", "Default schema", Text, "public"),
        field("warehouse", "Warehouse", Text, "the user's default"),
        field("role", "Role", Text, "the user's default"),
        field("user", "User", Text, ""),
        helped(field("private_key", "Private key", Path, ""), "Sign in with a key's .p8 file, a token or a password."),
        helped(field("password", "Password or passphrase", Secret, ""), SECRET_HELP),
        field("token", "Access token", Secret, ""),
        advanced(authenticator, "For a token from OAuth."),
        advanced(
            field("staging", "External stage", Stage, "An internal stage"),
            "The S3 or Azure connection that files are staged through.",
        ),
        advanced(
            field("storage_integration", "Storage integration", Text, ""),
            "Without one, Snowflake is given the store's keys.",
        ),
        advanced(field("port", "Port", Number, "443"), "With a port, the account is taken for the whole host."),
        flag("secure", "HTTPS", "By default."),
        authority("ca_cert"),
    ]
}

fn spark_fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        helped(field("host", "Host", Text, "localhost"), "Where Spark Connect listens."),
        field("port", "Port", Number, "15002"),
        helped(field("token", "Token", Secret, ""), SECRET_HELP),
        field("schema", "Default schema", Text, "default"),
        advanced(field("catalog", "Catalog", Text, "spark_catalog"), "For tables that name none."),
        advanced(field("user_id", "User", Text, "tutti"), "Whose sessions these are."),
        advanced(field("models", "Folder of topics", Text, "tutti_models in the warehouse"), "On the cluster."),
        flag("use_ssl", "TLS", "By default, with a token or a certificate."),
        authority("ca_cert"),
        flag(
            "allow_non_atomic",
            "Allow writes that can tear",
            "Rewrite partitioned or external Parquet tables, and change a table's columns, though a crash may leave that half done.",
        ),
    ]
}

fn filtered_rows() -> ConnectionField {
    let help = "Read a table even if row-level security hides some of its rows. By default that fails.";
    flag(crate::driver::FILTERED_ROWS, "Filtered rows", help)
}

fn bridged_fields(vendor: Vendor, port: &'static str) -> Vec<ConnectionField> {
    use FieldWidget::*;
    let mut fields = match vendor {
        Vendor::Jdbc { .. } => vec![ConnectionField { required: true, ..field("url", "JDBC URL", Text, "jdbc:…") }],
        _ => vec![
            field("host", "Host", Text, "localhost"),
            field("port", "Port", Number, port),
            field("database", if vendor == Vendor::Oracle { "Service name" } else { "Database" }, Text, ""),
        ],
    };
    fields.extend([
        field("user", "User", Text, ""),
        helped(field("password", "Password", Secret, ""), SECRET_HELP),
        ConnectionField {
            required: true,
            ..helped(
                field("driver", "Driver", Path, ""),
                "The vendor's JDBC jar, or a folder of jars. It needs Java 8 or later.",
            )
        },
    ]);
    fields.extend(match vendor {
        Vendor::SqlServer => vec![
            advanced(field("instance", "Instance", Text, ""), "For a named instance, in place of the port."),
            flag(
                "windows_sign_in",
                "Windows sign-in",
                "As the current user. The driver's mssql-jdbc_auth library must lie beside its jar.",
            ),
            flag("trust_certificate", "Trust any certificate", "For a server with one that it has made itself."),
        ],
        Vendor::Oracle => vec![advanced(field("sid", "SID", Text, ""), "In place of a service name.")],
        Vendor::Jdbc { .. } => vec![filtered_rows()],
        _ => Vec::new(),
    });
    fields.extend([
        advanced(field("class", "Driver's class", Text, ""), "For a jar that does not name its own."),
        advanced(field("java", "Java", Path, "JAVA_HOME, or the PATH"), "The program, or its home folder."),
        advanced(
            field("java_options", "Java's options", Text, ""),
            "Such as -Xmx2g. Other users of the machine can see them.",
        ),
        advanced(field("fetch_size", "Fetch size", Number, "5000"), "The rows in one round trip."),
        flag(
            "assume_quiet",
            "Nothing is written meanwhile",
            "Read partitions in parallel even where they cannot share a snapshot.",
        ),
    ]);
    fields
}

fn mongodb_fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        helped(field("host", "Host", Text, "localhost"), "Or several, as in a:27017,b:27017."),
        field("port", "Port", Number, "27017"),
        field("database", "Database", Text, "test"),
        field("user", "User", Text, ""),
        helped(field("password", "Password", Secret, ""), SECRET_HELP),
        advanced(field("authsource", "User's database", Text, ""), "Where the user is defined, often admin."),
        flag("srv", "Look the hosts up", "As mongodb+srv:// does, which Atlas needs."),
        flag("tls", "TLS", "By default, when the hosts are looked up."),
        authority("tlscafile"),
    ]
}

fn salesforce_fields() -> Vec<ConnectionField> {
    use FieldWidget::*;
    vec![
        field("host", "My Domain", Text, "name.my.salesforce.com"),
        ConnectionField {
            required: true,
            ..helped(field("client_id", "Consumer key", Text, ""), "Of a connected app.")
        },
        helped(
            field("client_secret", "Consumer secret", Secret, ""),
            "For client credentials. For JWT, give a user and a private key.",
        ),
        field("user", "User", Text, ""),
        field("private_key", "Private key", Path, ""),
        advanced(field("passphrase", "Key's passphrase", Secret, ""), SECRET_HELP),
        advanced(
            field("audience", "Audience", Text, "https://login.salesforce.com"),
            "Of the JWT. A sandbox's is found from its host.",
        ),
        advanced(field("api_version", "API version", Text, "62.0"), "It decides which fields there are."),
        advanced(
            field("max_api_usage", "Most API usage", Number, "95"),
            "The percentage of the day's requests at which Tutti stops.",
        ),
        authority("ca_cert"),
    ]
}

fn fields(vendor: Vendor, port: &'static str) -> Vec<ConnectionField> {
    use FieldWidget::*;
    match vendor {
        Vendor::SPARK => return spark_fields(),
        Vendor::SNOWFLAKE => return snowflake_fields(),
        Vendor::MongoDb => return mongodb_fields(),
        Vendor::Salesforce => return salesforce_fields(),
        _ if vendor.is_bridged() => return bridged_fields(vendor, port),
        _ => {}
    }
    if vendor.is_file() {
        let help = Some("A relative path starts at the project's folder.");
        return vec![ConnectionField { help, ..field("path", "File", Path, "") }];
    }

    let mut fields = vec![
        field("host", "Host", Text, "localhost"),
        field("port", "Port", Number, port),
        field("database", "Database", Text, ""),
        field("user", "User", Text, ""),
        ConnectionField { help: Some(SECRET_HELP), ..field("password", "Password", Secret, "") },
    ];
    if vendor == Vendor::REDSHIFT {
        fields.extend([
        helped(field("staging", "Staging", Stage, "None"), "The S3 connection that rows are loaded through. Its bucket must be in the cluster's region."),
        helped(field("iam_role", "IAM role", Text, ""), "The ARN of a role by which Redshift reads there, or default. Without one, it is given the S3 connection's keys."),
    ]);
    }
    if vendor == Vendor::CLICKHOUSE {
        fields.extend([flag("secure", "HTTPS", "By default, on the ports 8443 and 443."), authority("ca_cert")]);
    } else {
        let choices = vec!["verify-full", "verify-ca", "no-verify", "prefer", "disable"];
        let mode = ConnectionField { choices, ..field("sslmode", "TLS", Choice, "") };
        fields.extend([
            advanced(mode, "By default another machine's certificate is verified, if it offers TLS."),
            authority("sslrootcert"),
            advanced(field("sslcert", "Client's certificate", Path, ""), "A PEM file."),
            advanced(field("sslkey", "Client's key", Path, ""), "A PEM file."),
        ]);
    }
    let schema = advanced(field("schema", "Default schema", Text, "public"), "For tables that name none.");
    fields.extend(matches!(vendor, Vendor::POSTGRES | Vendor::REDSHIFT).then_some(schema));
    fields.extend(matches!(vendor, Vendor::POSTGRES | Vendor::CLICKHOUSE).then(filtered_rows));
    let tunnel = "An SSH connection to go through. The host is then the one that its machine sees.";
    fields.push(advanced(field("tunnel", "SSH tunnel", Tunnel, ""), tunnel));
    let patience =
        "After this long a silence the server is asked whether it is still at work. Write off to wait for ever.";
    fields.push(advanced(field("read_timeout", "Read timeout", Text, "10s"), patience));
    fields
}

pub fn kinds() -> Vec<ConnectionKind> {
    let kind = |(vendor, port, example): (Vendor, _, _)| ConnectionKind {
        kind: vendor.name(),
        label: if vendor == Vendor::MySql { "MySQL or MariaDB".into() } else { vendor.to_string() },
        is_platform: vendor.platform().is_some(),
        is_database: true,
        is_store: false,
        example,
        fields: fields(vendor, port),
    };
    let stores = [
        (System::Ssh, "ssh://user@host:22", ssh_fields()),
        (System::S3, "s3://bucket", s3_fields()),
        (System::Azure, "azure://account/container", azure_fields()),
        (System::Hdfs, "hdfs://user@host:9870", hdfs_fields()),
    ];
    let stores = stores.map(|(system, example, fields)| {
        let (kind, label) = (system.name(), system.to_string());
        ConnectionKind { kind, label, is_platform: false, is_database: false, is_store: true, example, fields }
    });
    let databases = Vec::from(
        [
            (Vendor::POSTGRES, "5432", "postgres://user:password@host:5432/database"),
            (Vendor::MySql, "3306", "mysql://user:password@host:3306/database"),
            (Vendor::CLICKHOUSE, "8123", "clickhouse://user:password@host:8123/database"),
            (Vendor::REDSHIFT, "5439", "redshift://user:password@host:5439/database"),
            (Vendor::SNOWFLAKE, "443", "snowflake://user@account/database?warehouse=name"),
            (Vendor::SPARK, "15002", "sc://host:15002"),
            (Vendor::SqlServer, "1433", "sqlserver://user:password@host:1433/database"),
            (Vendor::Oracle, "1521", "oracle://user:password@host:1521/service"),
            (Vendor::Db2, "50000", "db2://user:password@host:50000/database"),
            (Vendor::Hana, "30015", "hana://user:password@host:30015/database"),
            (Vendor::JDBC, "", "jdbc:vendor://host/database"),
            (Vendor::MongoDb, "27017", "mongodb://user:password@host:27017/database"),
            (Vendor::Salesforce, "443", "salesforce://name.my.salesforce.com?client_id=key"),
            (Vendor::DUCKDB, "", "duckdb:data/other.duckdb"),
            (Vendor::Sqlite, "", "sqlite:data/shop.sqlite"),
        ]
        .map(kind),
    );
    databases.into_iter().chain(stores).collect()
}
