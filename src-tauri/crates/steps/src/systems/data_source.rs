use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::Problem;
use tutti_sql::Vendor;
use tutti_sql::extraction::Origin;

use crate::load::{Read, ReadSettings, streaming};
use crate::step::{StepType, Streams};
use crate::{Binder, Bound, Info, Layer};

/// Reads a MongoDB collection, or a Salesforce object or query.
///
/// Connect it to a target as you would a Database source. Nested values become JSON. Every field becomes a column, even
/// a field that only the last document has. Deleted Salesforce records are included, and IsDeleted marks them. See
/// [MongoDB and Salesforce](sources.md#mongodb).
#[derive(Deserialize, JsonSchema)]
pub struct DataSource {
    /// The connection to MongoDB or Salesforce.
    #[schemars(extend("x-widget" = "connection"))]
    connection: String,
    /// MongoDB: the collection, as name or database.name.
    #[schemars(extend("x-widget" = "table"))]
    collection: Option<String>,
    /// MongoDB: a filter that selects the documents to read, in Extended JSON.
    #[schemars(extend("x-widget" = "multiline", "x-json" = true, "x-example" = "{\"status\": {\"$ne\": \"draft\"}}", "x-unset" = "All documents"))]
    filter: Option<String>,
    /// Salesforce: the object, with all its fields.
    #[schemars(extend("x-widget" = "table", "x-example" = "Account"))]
    object: Option<String>,
    /// Salesforce: a SOQL query to read instead of an object.
    #[schemars(title = "SOQL", extend("x-widget" = "multiline", "x-example" = "SELECT Id, Name, Owner.Name FROM Account"))]
    soql: Option<String>,
    /// The watermark field, which increases with every new or changed row, such as SystemModstamp. Only rows at or
    /// above the target's greatest value are read.
    #[schemars(title = "Watermark column", extend("x-widget" = "source_column", "x-unset" = "None: every row is read"))]
    delta_column: Option<String>,
    /// How far before the watermark to read again, to catch late rows: a duration such as 5m, or a number. The default
    /// is an hour, or 10,000 values.
    #[schemars(extend("x-advanced" = true, "x-unset" = "An hour, or 10,000 values"))]
    lookback: Option<String>,
}

/// The variables in a form in which a value cannot end the string that it stands in.
fn escaped(binder: &Binder, escape: impl Fn(&str) -> String) -> tutti_model::Variables {
    let mut variables = binder.variables.clone();
    binder.variables.iter().for_each(|(name, value)| variables.set(name, escape(value)));
    variables
}

fn documents(binder: &mut Binder, name: &str, typed: &str) -> Option<Origin> {
    let variables = escaped(binder, |value| {
        let quoted = serde_json::Value::from(value).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    });
    let unreadable = |error| {
        Problem::error(format!("This is not JSON: {error}.")).cure("Put every key and every text in double quotes.")
    };
    let filter = binder
        .ok("filter", variables.expand_plain(typed).and_then(|text| serde_json::from_str(&text).map_err(unreadable)))?;
    let collection = binder.text("collection", name)?;
    Some(Origin::Documents { typed: format!("{collection} {typed}"), collection, filter })
}

impl StepType for DataSource {
    const INFO: Info = Info {
        step_type: "DATA_SOURCE",
        label: "Data source",
        category: super::CATEGORY,
        layer: Layer::Bronze,
        icon: "braces",
        inputs: (0, Some(0)),
    };
    const KEYWORDS: &str = "mongodb, salesforce, documents, soql";
    const ALIASES: &[&str] = &["DATASOURCE"];
    const SUBTITLE: &str = "collection";
    const STREAMS: Streams = Streams::Gives;

    fn bind(self, binder: &mut Binder) -> Bound {
        let Some(peer) = binder.peer(Some(&self.connection)) else { return Bound::unknown() };
        let given = [self.collection, self.filter, self.object, self.soql]
            .map(|text| text.filter(|text| !text.trim().is_empty()));
        let (setting, origin) = match (peer.vendor, given) {
            (Vendor::MongoDb, [Some(name), None, None, None]) => {
                ("collection", binder.origin_table("collection", &name))
            }
            (Vendor::MongoDb, [Some(name), Some(filter), None, None]) => {
                ("collection", documents(binder, &name, &filter))
            }
            (Vendor::Salesforce, [None, None, Some(name), None]) => ("object", binder.origin_table("object", &name)),
            (Vendor::Salesforce, [None, None, None, Some(typed)]) => {
                let sql = binder.native_sql("soql", peer.vendor, &typed, &[]);
                ("soql", sql.map(|sql| Origin::Query { sql, typed }))
            }
            (vendor, _) => {
                let (setting, cure) = match vendor {
                    Vendor::MongoDb => ("collection", "Give a collection, and no object or SOQL."),
                    Vendor::Salesforce => ("object", "Give either an object or SOQL, and no collection or filter."),
                    _ => ("connection", "Read it with a Database source step."),
                };
                binder.report(
                    setting,
                    Problem::error(format!("The connection {} is to {vendor}.", peer.name)).cure(cure),
                );
                return Bound::unknown();
            }
        };
        let read =
            origin.map(|origin| Read { delta: ("delta_column", self.delta_column), ..Read::new(setting, origin) });
        let settings = ReadSettings { lookback: self.lookback, ..ReadSettings::default() };
        read.and_then(|read| read.bind(binder, &peer, &settings)).map_or_else(Bound::unknown, streaming)
    }
}
