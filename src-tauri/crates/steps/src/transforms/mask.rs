use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::variables::built_in;
use tutti_model::{DataType, Problem, names};
use tutti_sql::{Expr, Output, Relation, convert};

use crate::step::StepType;
use crate::{Binder, Bound, Info};

/// Replaces personal data with its hash.
///
/// A value becomes the SHA-256 of the salt followed by its UTF-8 text, in lower-case hex. NULL stays NULL. Equal
/// values stay equal, so masked columns still join.
#[derive(Deserialize, JsonSchema)]
pub struct Mask {
    /// The columns to mask.
    #[schemars(extend("x-widget" = "column"))]
    columns: Vec<String>,
    /// A suffix to add to each masked column's name.
    #[schemars(extend("x-example" = "_masked"))]
    postfix: Option<String>,
    /// Text that is put before each value, so that the hashes of known values cannot be looked up. The salt is visible
    /// in the generated SQL.
    salt: Option<String>,
    /// A SQL expression to use instead of the hash. $COLUMN is the salted text.
    #[serde(default)]
    #[schemars(extend("x-widget" = "expression", "x-advanced" = true, "x-unset" = "$HASH_TEMPLATE, which is sha256($COLUMN)"))]
    template: String,
}

impl StepType for Mask {
    const INFO: Info = super::info("MASK", "Mask", "venetian-mask", super::ONE_INPUT);
    const KEYWORDS: &str = "hash, anonymize, personal data, pii, gdpr";
    const ALIASES: &[&str] = &["DATAMASK"];
    const SUBTITLE: &str = "columns";

    fn bind(self, binder: &mut Binder) -> Bound {
        let input = binder.input();
        let postfix = binder.optional_text("postfix", &self.postfix).unwrap_or_default();
        let salt = binder.optional_text("salt", &self.salt);
        let (variables, own) = (binder.variables, Some(self.template.trim()).filter(|text| !text.is_empty()));
        let template = own.or(variables.get(built_in::HASH_TEMPLATE)).unwrap_or(built_in::USUAL_HASH);
        let returns = variables.get(built_in::HASH_RETURNS).filter(|name| own.is_none() && *name != "VARCHAR");
        let returns = binder.data_type("template", &returns.map(str::to_owned));
        let mut outputs = input.outputs();
        for name in binder.columns("columns", &input, &self.columns) {
            let clear = input.column(&name);
            if let Some(other) =
                clear.data_type.filter(|given| !given.is_text() && !given.is_integer() && *given != DataType::Date)
            {
                let cause = format!(
                    "The column {} is {other}, whose text may differ between platforms, and so may its hash.",
                    names::show(&name)
                );
                binder.report("columns", Problem::warning(cause).cure("Turn it into text in an earlier step."));
            }
            let text = convert::widen(clear.clone(), DataType::TEXT);
            let salted =
                salt.as_ref().map_or(text.clone(), |salt| Expr::call("||", [Expr::text(salt), text], DataType::TEXT));
            let masked = match template {
                built_in::USUAL_HASH => Expr::call("sha256", [salted], DataType::TEXT),
                template => binder.template("template", &name, salted, template).only_if(clear.is_not_null()),
            };
            let masked = binder.cast("template", &name, masked, returns);
            let position = input.relation.names().position(|known| known == name);
            let output = Output::new(name + &postfix, masked);
            match position {
                Some(position) => outputs[position] = output,
                None => outputs.push(output),
            }
        }
        Relation { open: input.relation.open, ..input.select(outputs).finish() }.into()
    }
}
