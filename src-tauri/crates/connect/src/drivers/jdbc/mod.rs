//! Any database, through its own JDBC driver.

mod catalog;
mod connector;
mod merge;
mod open;
mod process;
mod rows;
mod snapshots;
mod types;
mod wire;
mod write;

pub use connector::CONNECTOR;
use std::path::Path;

use tutti_model::{Cancel, Column, DataType, Problem, Rows, TableName};
use tutti_sql::{Table, TableColumn, TableKind, Vendor};

use self::process::Channel;
use self::types::Field;
use self::wire::Request;
use crate::batch::{self, BatchSink};
use crate::config::Address;
use crate::traits::{Database, SharedSession, Snapshots};

pub use open::check;

/// Rows that give a first type to a number whose size is not declared.
const SAMPLE_ROWS: usize = 1_000;

const SQL_SERVER: &str = "Microsoft SQL Server";

pub struct Jdbc {
    channel: Channel,
    vendor: Vendor,
    /// As the driver names the database, which may only imitate the vendor's.
    product: String,
    catalog: Option<String>,
    /// The default one. Where there are none, catalogs stand for them.
    schema: String,
    has_schemas: bool,
    /// A name without quotes is stored in upper case.
    folds_up: bool,
    has_transactions: bool,
    fetch_size: i64,
    /// The user says that nothing is written while it is read.
    is_quiet: bool,
    refuses_nanoseconds: bool,
}

impl Jdbc {
    pub fn connect(address: &Address, root: &Path, cancel: &Cancel) -> Result<Jdbc, Problem> {
        let (mut channel, (url, properties)) =
            (Channel::open(open::launch(address, root)?, cancel)?, open::target(address));
        let mut request = Request::new(b'o');
        properties.iter().fold(request.text(&*url).text(address.option(&["class"])), |request, (key, value)| {
            request.text(&**key).text(&**value)
        });
        let mut answer = channel.call(&request.0).map_err(|problem| match problem.cure {
            None if problem.cause.contains("mssql-jdbc_auth")
                || problem.cause.contains("integrated authentication") =>
            {
                problem.cure("Windows sign-in needs Windows, and the driver's mssql-jdbc_auth library beside its jar.")
            }
            None => problem.cure("Check the URL, the user and the password."),
            Some(_) => problem,
        })?;
        let (product, driver, catalog, schema) = (answer.text(), answer.text(), answer.text(), answer.text());
        let (folds_up, has_transactions, has_schemas) = (answer.flag(), answer.flag(), answer.flag());
        let mut jdbc = Jdbc {
            channel,
            vendor: address.system.vendor().unwrap_or(Vendor::JDBC),
            product,
            schema: if has_schemas { schema } else { catalog.clone() },
            catalog: Some(catalog).filter(|name| !name.is_empty()),
            has_schemas,
            folds_up,
            has_transactions,
            // MySQL's own driver reads all the rows at once with any other size.
            fetch_size: if driver.starts_with("MySQL Connector") {
                i32::MIN.into()
            } else {
                open::fetch_size(address)?
            },
            is_quiet: address.flag(&["assume_quiet"]) == Some(true),
            refuses_nanoseconds: false,
        };
        if jdbc.vendor == Vendor::MySql {
            jdbc.execute("SET time_zone = '+00:00', net_write_timeout = 86400, sql_mode = replace(@@sql_mode, 'NO_BACKSLASH_ESCAPES', 'NO_ENGINE_SUBSTITUTION')")?;
        }
        if jdbc.product == "PostgreSQL" && address.flag(&[crate::config::FILTERED_ROWS]) != Some(true) {
            jdbc.execute("SET row_security = off")?;
        }
        Ok(jdbc)
    }

    fn fields(&mut self, sql: &str) -> Result<Vec<Field>, Problem> {
        self.channel.call(&Request::new(b'd').text(sql).0).map(Field::all)
    }

    /// Starts a statement. With a fetch size, its rows come in pieces.
    fn start(&mut self, sql: &str, most_rows: usize, fetch_size: i64) -> Result<Vec<Field>, Problem> {
        let most_rows = i32::try_from(most_rows).unwrap_or(0);
        self.channel.call(&Request::new(b'q').text(sql).number(most_rows.into()).number(fetch_size).0).map(Field::all)
    }

    /// The started statement's rows.
    fn shown(&mut self, fields: &[Field], limit: usize) -> Result<Rows, Problem> {
        let column = |field: &Field| {
            let own = field.column(self.vendor);
            let unread = if field.code == types::code::BINARY || field.code == types::code::VARBINARY {
                DataType::Binary
            } else {
                DataType::TEXT
            };
            // Some drivers give a computed number a scale that its value does not keep to.
            let is_exact = |kind: &DataType| own.read.is_none() && !matches!(kind, DataType::Decimal(..));
            Column::new(&field.name, own.data_type.filter(is_exact).unwrap_or(unread))
        };
        let (read, vendor) = (fields.iter().map(column).collect::<Vec<_>>(), self.vendor);
        let mut rows = Rows::new(read.clone());
        if !fields.is_empty() {
            self.fetch(fields, &read, &mut |batch| batch::append_text(&batch, &mut rows, limit))?;
        }
        for (column, own) in rows
            .columns
            .iter_mut()
            .zip(fields.iter().map(|field| field.column(vendor)))
            .filter(|(_, own)| own.read.is_none())
        {
            column.data_type = own.data_type.or(Some(DataType::Decimal(38, 0)));
        }
        Ok(rows)
    }
}

impl Database for Jdbc {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.channel.cancel = cancel;
    }

    fn execute(&mut self, sql: &str) -> Result<u64, Problem> {
        if let Some(statements) = sql.strip_prefix(snapshots::JOIN) {
            return statements.lines().try_for_each(|sql| self.execute(sql).map(drop)).map(|()| 0);
        }
        let request = match ["BEGIN", "COMMIT", "ROLLBACK"].iter().position(|word| sql.eq_ignore_ascii_case(word)) {
            Some(position) => vec![b"bcr"[position]],
            None => std::mem::take(&mut Request::new(b'u').text(sql).0),
        };
        Ok(self.channel.call(&request)?.number() as u64)
    }

    fn query(&mut self, sql: &str, limit: usize) -> Result<Rows, Problem> {
        // Oracle refuses a semicolon after anything but a block. A limit on the rows may limit a write too.
        let statements = tutti_model::sql_text::split(sql, self.vendor.syntax());
        let is_query =
            matches!(&statements[..], [only] if only.verb() == "SELECT" && !sql.to_uppercase().contains("INTO"));
        let sql = if let [only] = &statements[..] { only.text } else { sql };
        let fields = self.start(sql, if is_query { limit.saturating_add(1) } else { 0 }, 0)?;
        self.shown(&fields, limit)
    }

    fn stream(&mut self, sql: &str, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        // To JDBC, no rows means all.
        self.stream_first(sql, 0, columns, sink)
    }

    fn stream_first(&mut self, sql: &str, rows: u64, columns: &[Column], sink: BatchSink) -> Result<(), Problem> {
        let fields = self.start(sql, rows as usize, self.fetch_size)?;
        if fields.len() != columns.len() {
            return Err(Problem::error("The source's columns have changed since the step began.")
                .cure("Run again.")
                .outside());
        }
        self.fetch(&fields, columns, sink)
    }

    fn refuse_nanoseconds(&mut self) {
        self.refuses_nanoseconds = true;
    }

    fn declared(&mut self, sql: &str) -> Result<Vec<TableColumn>, Problem> {
        Ok(self.fields(sql)?.iter().map(|field| field.column(self.vendor)).collect())
    }

    /// Its first rows are enough: a later value that needs more digits has the read start again.
    fn measure(&mut self, sql: &str, columns: &mut [&mut TableColumn]) -> Result<(), Problem> {
        if columns.iter().all(|column| column.data_type.is_some()) {
            return Ok(());
        }
        let fields = self.start(sql, SAMPLE_ROWS, self.fetch_size)?;
        let sample = self.shown(&fields, SAMPLE_ROWS)?;
        for column in columns.iter_mut().filter(|column| column.data_type.is_none()) {
            let position = fields.iter().position(|field| field.name == column.name);
            let values = sample.rows.iter().filter_map(|row| row[position?].as_ref());
            column.data_type = Some(
                values
                    .map(|value| crate::batch::inference::decimal_for(value.as_bytes()))
                    .fold(DataType::Decimal(18, 0), DataType::or_wider),
            );
        }
        Ok(())
    }

    fn table(&mut self, name: &TableName) -> Result<Table, Problem> {
        self.find_table(name)
    }

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.list_tables()
    }

    fn catalogs(&mut self) -> Result<Vec<String>, Problem> {
        self.list_catalogs()
    }

    fn tables_of(&mut self, catalog: &str) -> Result<Vec<(TableName, TableKind)>, Problem> {
        self.list_tables_of(catalog)
    }

    fn schemas(&mut self) -> Result<Vec<String>, Problem> {
        self.list_schemas()
    }

    fn has_taken_effect(&mut self, receipt: &str) -> Result<bool, Problem> {
        self.is_marked(receipt)
    }

    fn discard(&mut self, receipt: &str) -> Result<(), Problem> {
        let mark = receipt.parse().ok().map(|name| self.table(&name)).transpose()?.filter(Table::exists);
        mark.map(|mark| self.execute(&format!("DROP TABLE {}", self.vendor.table(&mark.name)))).transpose().map(drop)
    }

    fn shared(&self) -> Option<SharedSession> {
        Some(self.channel.process.clone())
    }

    fn snapshots(&mut self) -> Option<&mut dyn Snapshots> {
        Some(self)
    }
}
