//! DuckDB keeps every block that it reads or writes until it reaches its memory limit. So statements that need little get
//! a low limit. The limit is the instance's: it holds only while no other kind of statement runs.

use std::time::Duration;

use duckdb::Connection;
use indexmap::IndexMap;

#[derive(Clone, Copy)]
pub struct Ration {
    megabytes: usize,
    /// Without an order to keep, several threads write with less copying.
    keeps_order: bool,
    /// The limit waits so long.
    pub delay: Duration,
}

fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Ration {
    /// For rows that only stream into a table or a file. Only a file's rows have an order. A small load ends before the
    /// limit comes, and a large one has chosen its threads by then: under the limit it would take just one.
    pub fn of_load(columns: usize, keeps_order: bool) -> Ration {
        Ration { megabytes: threads() * 4 * (8 + columns), keeps_order, delay: Duration::from_millis(200) }
    }

    /// For aggregates that may as well spill to disk.
    pub fn of_query() -> Ration {
        Ration { megabytes: 40 + threads() * 100, keeps_order: true, delay: Duration::ZERO }
    }
}

#[derive(Default)]
pub struct Rations {
    /// The statements that are running.
    statements: IndexMap<u64, Option<Ration>>,
    last_id: u64,
    /// What the instance is set to: whether it keeps the order of rows, and its limit. `None` is as usual.
    keeps_order: Option<bool>,
    megabytes: Option<usize>,
    /// `RESET` would leave a lower limit in force.
    usual_limit: Option<String>,
}

impl Rations {
    pub fn begin(&mut self, ration: Option<Ration>) -> u64 {
        self.last_id += 1;
        self.statements.insert(self.last_id, ration);
        self.last_id
    }

    /// The statement's delay is over.
    pub fn enforce(&mut self, id: u64) {
        self.statements.get_mut(&id).into_iter().flatten().for_each(|ration| ration.delay = Duration::ZERO);
    }

    pub fn end(&mut self, id: u64) {
        self.statements.swap_remove(&id);
    }

    pub fn apply(&mut self, root: &Connection) {
        let all = self.statements.values().copied().collect::<Option<Vec<Ration>>>().unwrap_or_default();
        let keeps_order = (!all.is_empty()).then(|| all.iter().any(|ration| ration.keeps_order));
        let is_due = all.iter().any(|ration| ration.delay.is_zero());
        let megabytes = is_due.then(|| all.iter().map(|ration| ration.megabytes).sum());
        // If what is in use does not fit, the limit just stays as it was.
        let set = |sql: &str| drop(root.execute_batch(sql));
        if std::mem::replace(&mut self.keeps_order, keeps_order) != keeps_order {
            set(&keeps_order
                .map_or("RESET GLOBAL preserve_insertion_order; RESET write_buffer_row_group_count".into(), |keeps| {
                    format!("SET GLOBAL preserve_insertion_order = {keeps}; SET write_buffer_row_group_count = 1")
                }));
        }
        if std::mem::replace(&mut self.megabytes, megabytes) != megabytes {
            let ask =
                || root.query_row("SELECT current_setting('memory_limit')", [], |row| row.get(0)).unwrap_or_default();
            let usual = self.usual_limit.get_or_insert_with(ask);
            set(&format!(
                "SET memory_limit = '{}'",
                megabytes.map_or(usual.clone(), |megabytes| format!("{megabytes}MB"))
            ));
        }
    }
}
