//! MongoDB, as a source. A document's fields are its columns, and their values decide their types.

mod connector;
mod open;
mod read;
mod values;

pub use connector::CONNECTOR;

use std::ops::ControlFlow;
use std::path::Path;

use bson::{Bson, Document, RawDocument, doc};
use indexmap::IndexMap;
use mongodb::error::ErrorKind;
use tokio::runtime::Runtime;
use tutti_model::{Cancel, DataType, Problem, Rows, TableName, names};
use tutti_sql::extraction::Origin;
use tutti_sql::{Table, TableColumn, TableKind};

use crate::batch::{BatchSink, inference};
use crate::config::Address;
use crate::net::network;
use crate::traits::{ReadEnd, ReadRequest, Source};

pub use open::check;

/// Documents that give the first types.
const SAMPLE: i64 = 1_000;
const ID: &str = "_id";

pub struct Mongo {
    client: mongodb::Client,
    /// The default one.
    database: String,
    cancel: Cancel,
    runtime: Runtime,
}

fn problem(error: mongodb::error::Error) -> Problem {
    match &*error.kind {
        ErrorKind::Command(refusal) => Problem::error(format!("{}.", refusal.message.trim_end_matches('.'))).outside(),
        ErrorKind::Authentication { .. } => Problem::error("MongoDB has refused the sign-in.")
            .cure("Check the user, the password and the option authSource.")
            .outside(),
        ErrorKind::InvalidArgument { message, .. } => {
            Problem::error(format!("{message}.")).cure("Check the URL and its options.")
        }
        // It describes every server, with the last error of each.
        ErrorKind::ServerSelection { message, .. } if let Some((_, why)) = message.split_once("Error: Kind: ") => {
            Problem::error(format!("Cannot connect to MongoDB: {}.", why.split(", labels").next().unwrap_or(why)))
                .cure("Check the host, the port and the options tls and tlsCAFile, and that the server is running.")
                .outage()
        }
        other => network::lost("MongoDB", other.to_string().trim_end_matches('.')),
    }
}

/// A document in MongoDB's Extended JSON.
fn document(value: serde_json::Value) -> Result<Document, Problem> {
    let malformed = |why: String| {
        Problem::error(format!("This is not a MongoDB document: {why}.")).cure(r#"Write it like {"size": {"$gt": 5}}."#)
    };
    match Bson::try_from(value).map_err(|error| malformed(error.to_string()))? {
        Bson::Document(document) => Ok(document),
        _ => Err(malformed("it must stand in braces".into())),
    }
}

fn command(text: &str) -> Result<Document, Problem> {
    let no_command = |_| {
        Problem::error("MongoDB has no SQL.")
            .cure(r#"Use a Data source step, or write a command as JSON, like {"count": "orders"}."#)
    };
    document(serde_json::from_str(text).map_err(no_command)?)
}

impl Mongo {
    pub fn connect(address: &Address, root: &Path, cancel: &Cancel) -> Result<Mongo, Problem> {
        let runtime = network::background_runtime()?;
        let client = network::unless_cancelled(&runtime, cancel, open::client(address, root))?;
        let mongo = Mongo {
            client,
            database: address.database.clone().unwrap_or("test".into()),
            cancel: cancel.clone(),
            runtime,
        };
        mongo.run(doc! {"ping": 1}).map(|_| mongo)
    }

    fn wait<T>(&self, work: impl IntoFuture<Output = mongodb::error::Result<T>>) -> Result<T, Problem> {
        network::unless_cancelled(&self.runtime, &self.cancel, async { work.await.map_err(problem) })
    }

    fn run(&self, command: Document) -> Result<Document, Problem> {
        let answer = self.wait(self.client.database(&self.database).run_command(command))?;
        let failure =
            answer.get_array("writeErrors").ok().and_then(|all| all.first()?.as_document()?.get_str("errmsg").ok());
        failure.map_or(Ok(()), |why| Err(Problem::error(format!("{why}.")).outside())).map(|()| answer)
    }

    /// The collection, which must exist, and the filter.
    fn subject(&self, origin: &Origin) -> Result<(TableName, Document), Problem> {
        let (name, filter) = match origin {
            Origin::Table(name) => (name.clone(), doc! {}),
            Origin::Documents { collection, filter, .. } => (collection.parse()?, document(filter.clone())?),
            Origin::Query { .. } | Origin::Web(_) => {
                return Err(Problem::error("MongoDB has no SQL.").cure("Read it with a Data source step."));
            }
        };
        Ok((self.existing(&name)?, filter))
    }

    /// A collection by its exact name or else in any case. `a.b` is one of the default database, if that has it.
    fn find(&self, wanted: &TableName) -> Result<Table, Problem> {
        let (own, whole) = (self.database.as_str(), wanted.parts().collect::<Vec<_>>().join("."));
        let places =
            [Some((own, whole.as_str())), wanted.schema.as_deref().map(|database| (database, wanted.name.as_str()))];
        for (database, name) in places.into_iter().flatten() {
            let mut all = self.collections(database)?;
            if let Some(index) = names::find(name, all.iter().map(|(known, _)| known.name.as_str()))? {
                let (name, kind) = all.swap_remove(index);
                return Ok(Table { schema_exists: true, ..Table::new(name, kind) });
            }
        }
        Ok(Table::new(TableName::new(wanted.schema.as_deref().or(Some(own)), &wanted.name), TableKind::Missing))
    }

    fn existing(&self, wanted: &TableName) -> Result<TableName, Problem> {
        let missing = || {
            Problem::error(format!("There is no collection {}.", names::show(&wanted.to_string())))
                .cure("Check its name under Connections.")
                .outside()
        };
        Some(self.find(wanted)?).filter(Table::exists).map(|table| table.name).ok_or_else(missing)
    }

    fn collections(&self, database: &str) -> Result<Vec<(TableName, TableKind)>, Problem> {
        let mut all = Vec::new();
        // With these, a user who may read only some collections is told of those.
        self.each(
            database,
            doc! {"listCollections": 1, "nameOnly": true, "authorizedCollections": true},
            &mut |entry| {
                let kind = if entry.get_str("type").is_ok_and(|kind| kind == "view") {
                    TableKind::View
                } else {
                    TableKind::Table
                };
                all.extend(
                    entry
                        .get_str("name")
                        .ok()
                        .filter(|name| !name.starts_with("system."))
                        .map(|name| (TableName::new(Some(database), name), kind)),
                );
                Ok(ControlFlow::Continue(()))
            },
        )?;
        all.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(all)
    }

    /// The columns that the first and the last documents have values for.
    fn sample(&self, name: &TableName, filter: &Document) -> Result<Vec<TableColumn>, Problem> {
        let mut found = IndexMap::new();
        for order in [doc! {}, doc! {ID: -1}] {
            let find = doc! {"find": &name.name, "filter": filter.clone(), "sort": order, "limit": SAMPLE};
            self.each(name.schema.as_deref().unwrap_or(&self.database), find, &mut |document| {
                note_types(&mut found, document).map(ControlFlow::Continue)
            })?;
        }
        let mut columns = inference::columns(found);
        if columns.is_empty() {
            columns.push(TableColumn::new(ID, values::OBJECT_ID));
        }
        columns.iter_mut().for_each(|column| column.flags.key = column.stored_name() == ID);
        Ok(columns)
    }
}

fn note_types(found: &mut IndexMap<String, DataType>, document: &RawDocument) -> Result<(), Problem> {
    for field in document {
        let (name, value) = field.map_err(values::damaged)?;
        values::type_of(value).into_iter().for_each(|own| inference::note(found, name.as_str(), own));
    }
    Ok(())
}

impl Source for Mongo {
    fn set_cancel(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    fn execute(&mut self, typed: &str) -> Result<u64, Problem> {
        Ok(self.run(command(typed)?)?.get_i32("n").unwrap_or(0) as u64)
    }

    fn query(&mut self, typed: &str, limit: usize) -> Result<Rows, Problem> {
        let (mut command, mut documents) = (command(typed)?, Vec::new());
        match command.keys().next().map(String::as_str) {
            Some(verb @ ("find" | "aggregate")) => {
                if verb == "aggregate" {
                    command.entry("cursor".to_owned()).or_insert(doc! {}.into());
                }
                self.each(&self.database, command, &mut |document| {
                    documents.push(document.to_owned());
                    Ok(if documents.len() > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
                })?;
            }
            _ => documents.push((&self.run(command)?).try_into().map_err(values::damaged)?),
        }
        read::as_rows(&documents, limit)
    }

    fn read(&mut self, request: &ReadRequest, sink: BatchSink) -> Result<ReadEnd, Problem> {
        self.read_documents(request, sink).map(|()| ReadEnd::default())
    }

    fn describe(&mut self, origin: &Origin) -> Result<Vec<TableColumn>, Problem> {
        let (name, filter) = self.subject(origin)?;
        self.sample(&name, &filter)
    }

    fn table(&mut self, name: &TableName) -> Result<Table, Problem> {
        let table = self.find(name)?;
        Ok(Table { columns: if table.exists() { self.sample(&table.name, &doc! {})? } else { Vec::new() }, ..table })
    }

    fn tables(&mut self) -> Result<Vec<(TableName, TableKind)>, Problem> {
        Ok(self.schemas()?.iter().map(|database| self.collections(database)).collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn schemas(&mut self) -> Result<Vec<String>, Problem> {
        let mut others = self.wait(self.client.list_database_names().authorized_databases(true))?;
        others.retain(|name| ![&self.database, "admin", "config", "local"].contains(&name.as_str()));
        Ok([vec![self.database.clone()], others].concat())
    }
}
