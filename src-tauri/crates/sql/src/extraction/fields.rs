//! What a source that has no SQL is asked for, in the place of a query.

use serde::Serialize;
use serde_json::json;
use tutti_model::DataType;

use super::{Extraction, Origin};

pub struct Fields {
    /// One for each column, as the source spells it.
    pub names: Vec<String>,
    /// They are all that are known, so any other is new.
    pub is_whole: bool,
    pub since: Option<Since>,
}

#[derive(Serialize)]
pub struct Since {
    pub field: String,
    pub value: String,
    pub data_type: DataType,
}

impl Extraction {
    pub fn fields(&self) -> Fields {
        let stored = |name: &str| self.described.stored_name(name).to_owned();
        let since = self.delta.as_ref().zip(self.since.as_ref());
        Fields {
            names: self.columns.iter().map(|column| stored(&column.name)).collect(),
            is_whole: self.columns.len() == self.described.columns.len(),
            since: since.map(|(delta, mark)| Since {
                field: stored(&delta.column),
                value: mark.text.clone(),
                data_type: mark.data_type,
            }),
        }
    }

    /// What a log shows of such a read.
    pub(super) fn summary(&self) -> String {
        let Fields { names, is_whole, since } = self.fields();
        let mut summary = match &self.origin {
            Origin::Table(name) => json!({"table": name}),
            Origin::Web(request) => return request.summary(),
            query => json!({"query": query.select_all(self.vendor)}),
        };
        (summary["fields"], summary["is_whole"]) = (json!(names), json!(is_whole));
        if let Some(since) = since {
            summary["since"] = json!(since);
        }
        summary.to_string()
    }
}
