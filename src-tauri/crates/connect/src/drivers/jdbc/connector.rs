//! How a connection to a JDBC driver is checked, filled in and opened.

use tutti_sql::Vendor;

use crate::config::System;
use crate::config::fields::{
    ConnectionField, FieldWidget, SECRET_HELP, advanced, field, filtered_rows, flag, helped, tunnel,
};
use crate::traits::{Connector, Form, Open};

pub const CONNECTOR: Connector = Connector {
    check: super::check,
    form,
    port: Some(super::open::port),
    open: Open::Writer(|to| Ok(Box::new(super::Jdbc::connect(to.address, to.root, to.cancel)?))),
};

fn form(system: System) -> Form {
    let vendor = system.vendor().unwrap_or(Vendor::JDBC);
    let (port, example) = match vendor {
        Vendor::SqlServer => ("1433", "sqlserver://user:password@host:1433/database"),
        Vendor::Oracle => ("1521", "oracle://user:password@host:1521/service"),
        Vendor::Db2 => ("50000", "db2://user:password@host:50000/database"),
        Vendor::Hana => ("30015", "hana://user:password@host:30015/database"),
        _ => ("", "jdbc:vendor://host/database"),
    };
    Form { example, fields: fields(vendor, port) }
}

fn fields(vendor: Vendor, port: &'static str) -> Vec<ConnectionField> {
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
            advanced(
                field("instance", "Instance", Text, ""),
                "The name of a named instance. Use it instead of the port.",
            ),
            flag(
                "windows_sign_in",
                "Windows sign-in",
                "Sign in as the current user. The driver's mssql-jdbc_auth library must be beside its jar.",
            ),
            flag(
                "trust_certificate",
                "Trust any certificate",
                "Skip certificate verification, for a server with a self-signed certificate.",
            ),
        ],
        Vendor::Oracle => vec![advanced(field("sid", "SID", Text, ""), "Use this instead of a service name.")],
        Vendor::Jdbc { .. } => vec![filtered_rows()],
        _ => Vec::new(),
    });
    fields.extend([
        tunnel(),
        advanced(
            field("class", "Driver's class", Text, ""),
            "The driver's class name, if the jar does not declare it.",
        ),
        advanced(
            field("java", "Java", Path, "JAVA_HOME, or the PATH"),
            "The path of the java program, or of Java's home folder.",
        ),
        advanced(
            field("java_options", "Java's options", Text, ""),
            "Options such as -Xmx2g. Other users of the machine can see them.",
        ),
        advanced(
            field("fetch_size", "Fetch size", Number, "5000"),
            "The number of rows in one round trip to the server.",
        ),
        flag(
            "assume_quiet",
            "Nothing is written meanwhile",
            "Read partitions in parallel and without locks, even with no snapshot. Unsafe if rows change.",
        ),
    ]);
    fields
}
