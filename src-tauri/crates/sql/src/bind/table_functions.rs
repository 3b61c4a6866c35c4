//! `JSON_TABLE` and `split_text` in a `FROM`, which can read the sources before them.

use sqlparser::ast::{self, JsonTableColumn, TableFactor};
use tutti_model::{Column, DataType, Problem, names};

use super::calls::plain_value;
use super::types::standard_type;
use super::{Binder, Scope, unsupported};
use crate::lower::Layer;
use crate::{Body, Expr, Flattening, JsonField, JsonPath, Op, Relation, Select, Source, Wanted};

/// It stands among a query's joins, with its value in the place of a condition, until that query is complete.
pub(super) struct TableFunction {
    /// Only its columns mean anything.
    pub source: Source,
    pub flattening: Flattening,
    step: String,
}

fn path_text(path: &ast::ValueWithSpan) -> Result<String, Problem> {
    path.clone().into_string().ok_or_else(|| unsupported(path))
}

fn wanted(column: &JsonTableColumn) -> Result<Wanted, Problem> {
    match column {
        JsonTableColumn::ForOrdinality(name) => Ok(Wanted { name: name.value.clone(), field: None }),
        JsonTableColumn::Named(own) if !own.exists && own.on_empty.is_none() && own.on_error.is_none() => {
            let spelled = own.r#type.to_string();
            let data_type = spelled.parse().or_else(|unknown| standard_type(&spelled).unwrap_or(Err(unknown)))?;
            let field = JsonField { path: path_text(&own.path)?.parse()?, data_type };
            Ok(Wanted { name: own.name.value.clone(), field: Some(field) })
        }
        other => Err(unsupported(other)
            .cure("Extract the value as JSON or VARCHAR, and go on from there with a cast or a JSON function.")),
    }
}

impl Binder<'_> {
    /// Also gives the value that it takes apart. `None` for any other source.
    pub(super) fn table_function(
        &mut self,
        factor: &TableFactor,
        scope: &Scope,
    ) -> Result<Option<(TableFunction, Expr)>, Problem> {
        let mut flattening = Flattening { array: None, separator: None, keeps_empty: false, wanted: Vec::new() };
        let (value, name, alias) = match factor {
            TableFactor::JsonTable { json_expr, json_path, columns, alias } => {
                let text = path_text(json_path)?;
                let path = JsonPath::of_array(&text)?;
                flattening.wanted = columns.iter().map(wanted).collect::<Result<_, _>>()?;
                if text.ends_with("[*]") {
                    flattening.array = Some(path);
                } else {
                    let fields = flattening.wanted.iter_mut().filter_map(|wanted| wanted.field.as_mut());
                    fields.for_each(|field| field.path = JsonPath([path.0.clone(), field.path.0.clone()].concat()));
                }
                (json_expr, "json_table", alias)
            }
            TableFactor::Table { name, alias, args: Some(ast::TableFunctionArgs { args, .. }), .. }
            | TableFactor::Function { name, alias, args, .. }
                if name.to_string().eq_ignore_ascii_case("split_text") =>
            {
                let form =
                    || Problem::error("split_text takes a text, and a separator that is written out and not empty.");
                let [text, separator] = &args[..] else { return Err(form()) };
                let separator = self.expr(plain_value(separator)?, scope)?;
                flattening.separator =
                    Some(separator.as_literal().filter(|text| !text.is_empty()).ok_or_else(form)?.into());
                let field = Some(JsonField { path: JsonPath::default(), data_type: DataType::TEXT });
                flattening.wanted =
                    vec![Wanted { name: "value".into(), field }, Wanted { name: "position".into(), field: None }];
                (plain_value(text)?, "split_text", alias)
            }
            _ => return Ok(None),
        };
        let (value, step) = (self.expr(value, &scope.of_rows())?, self.place().step.to_owned());
        self.check_row_value(&value, name)?;
        for (wanted, given) in flattening.wanted.iter_mut().zip(alias.iter().flat_map(|alias| &alias.columns)) {
            wanted.name.clone_from(&given.name.value);
        }
        let columns: Vec<Column> = flattening.apply(Select::default(), value.clone(), &step)?.columns.to_vec();
        self.context.dialect.features().check_columns(&columns)?;
        let source =
            Relation::new(columns, Body::Unknown).aliased(alias.as_ref().map_or(name, |alias| &alias.name.value));
        Ok(Some((TableFunction { source, flattening, step }, value)))
    }
}

impl TableFunction {
    /// The query, with this and the sources before it as one inner query.
    pub fn expanded(&self, select: Select) -> Result<Select, Problem> {
        let own = &self.source.alias;
        let Some(index) = select.joins.iter().position(|join| join.source.alias == *own) else { return Ok(select) };
        let (earlier, later) =
            (Select { joins: select.joins[..index].to_vec(), ..select.rows() }, &select.joins[index + 1..]);
        let alias =
            names::unique(own, |name| later.iter().any(|join| names::same_ignoring_case(&join.source.alias, name)));
        let mut layer = Layer::new(&alias);
        let columns =
            Vec::from_iter(self.source.outputs().into_iter().map(|output| (layer.reserve(&output.expr), output.expr)));
        let outer = Select { joins: later.to_vec(), ..select.clone() }.replaced(|part| match &part.op {
            Op::Column { source, .. } if earlier.sources().any(|known| known.alias == *source) => {
                Some(layer.column(part))
            }
            _ => columns.iter().find(|(_, column)| column == part).map(|((_, new), _)| new.clone()),
        });
        let mut flattening = self.flattening.clone();
        flattening.wanted.iter_mut().zip(columns).for_each(|(wanted, ((name, _), _))| wanted.name = name);
        let value = select.joins[index].condition.clone().unwrap_or(Expr::null(DataType::TEXT));
        let rows = flattening.apply(Select { outputs: layer.into_outputs(), ..earlier }, value, &self.step)?;
        Ok(Select { from: Some(rows.aliased(&alias)), ..outer })
    }
}
