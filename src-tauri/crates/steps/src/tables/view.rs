use schemars::JsonSchema;
use serde::Deserialize;
use tutti_model::{Column, DataType, Problem, names};
use tutti_sql::{Table, TableKind};

use crate::step::StepType;
use crate::{Binder, Bound, Done, Info, Layer};

/// Reads a view, or creates a view from its input.
///
/// With an input, the step creates or replaces the view and keeps its grants. The input must come only from the
/// platform's tables and views. Variables and `current_date` are fixed at their values in the run that created the
/// view.
#[derive(Deserialize, JsonSchema)]
pub struct View {
    /// The view, as name or schema.name.
    #[schemars(extend("x-widget" = "view"))]
    view: String,
}

impl StepType for View {
    const INFO: Info = Info {
        step_type: "VIEW",
        label: "View",
        category: super::CATEGORY,
        layer: Layer::Silver,
        icon: "scan-eye",
        inputs: (0, Some(1)),
    };
    const KEYWORDS: &str = "read, source, create view, publish";
    const SUBTITLE: &str = "view";

    fn has_effect(inputs: usize) -> bool {
        inputs > 0
    }

    const ONLY_MEASURES: bool = true;

    fn bind(self, binder: &mut Binder) -> Bound {
        let Some(input) = binder.inputs.first() else { return binder.read_table("view", &self.view).into() };
        let rows = input.select_all().finish();
        let Some(name) = binder.table_name("view", &self.view) else { return rows.into() };
        binder.note_table(None, &name, true);
        let Some(mut view) = binder.ok("view", binder.catalog.target(&name)) else { return rows.into() };
        if view.kind == TableKind::Table {
            let problem = Problem::error(format!(
                "{} is a table, which a view must not replace.",
                names::show(&name.to_string())
            ));
            binder.report("view", problem.cure("Choose another name, or drop the table.").outside());
        }
        let column =
            |column: &Column| binder.dialect.new_column(&column.name, column.data_type.unwrap_or(DataType::TEXT));
        view.columns = rows.columns.iter().map(column).collect();
        let writes = Some(Table { kind: TableKind::View, ..view.clone() });
        let bound = Bound::effect(rows.clone(), move |context| {
            context.tables.replace_view(&view, &rows).map_err(|problem| problem.at("view"))?;
            Ok(Done { rows: 0, output: rows })
        });
        Bound { writes, is_row_by_row: true, ..bound }
    }
}
