//! Loads with random settings, of a source with a random history. After each run that succeeds, the table equals a model.
//! `benches/run model` runs the long form.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tutti_sql::Vendor;

use crate::on_every_platform;
use crate::support::servers::USES_OTHERS;
use crate::support::{Dice, Platform, Project, Session, Source, assert_mentions, copy, lines};

/// Its values by their columns' names. NULL is absent.
type Row = BTreeMap<String, String>;
type Rows = BTreeMap<usize, Row>;

const STEPS_IN_A_HISTORY: usize = 40;

#[derive(Debug)]
struct Settings {
    vendor: Vendor,
    /// With none, each load reads everything.
    delta: Option<&'static str>,
    /// The source is a log: it has no key, and rows are only added.
    is_log: bool,
    /// It reads the source's log of changes.
    follows_log: bool,
    truncates: bool,
    deletes: &'static str,
    on_missing: &'static str,
    more: [&'static str; 2],
}

impl Settings {
    fn choose(dice: &mut Dice) -> Settings {
        let delta = dice.pick(&[Some("n"), Some("n"), Some("seen"), Some("seen"), None]);
        let (is_log, truncates) = (delta.is_some() && dice.below(4) == 0, delta.is_none() && dice.below(2) == 0);
        let is_keyed = !is_log && !truncates;
        let keys = if is_keyed && (delta.is_none() || dice.below(2) == 0) { "keys: [id]," } else { "" };
        Settings {
            vendor: dice.pick(&[Vendor::POSTGRES, Vendor::MySql]),
            delta,
            is_log,
            follows_log: false,
            truncates,
            deletes: if is_keyed { dice.pick(&["ignore", "mark", "remove"]) } else { "ignore" },
            on_missing: dice.pick(&["fail", "keep", "drop"]),
            more: [dice.pick(&["", "", "partition: {column: id, rows: 5},"]), keys],
        }
    }

    fn following_log(dice: &mut Dice, vendor: Vendor) -> Settings {
        let (deletes, on_missing) =
            (dice.pick(&["remove", "remove", "mark", "ignore"]), dice.pick(&["fail", "keep", "drop"]));
        Settings {
            vendor,
            delta: None,
            is_log: false,
            follows_log: true,
            truncates: false,
            deletes,
            on_missing,
            more: ["changes: log,", ""],
        }
    }

    fn job(&self) -> String {
        let Settings { truncates, deletes, on_missing, more: [partition, keys], .. } = self;
        let delta = self.delta.map(|column| format!("delta_column: {column}")).unwrap_or_default();
        let limit = if *deletes == "ignore" { "" } else { "max_removed: 100%" };
        copy(
            &format!("table: item, {partition} {delta}"),
            &format!("{keys} truncate: {truncates}, deletes: {deletes}, on_missing_column: {on_missing}, {limit}"),
        )
    }
}

/// An open transaction, with the rows as it would leave them. `None` is a deleted one.
struct Open {
    session: Session,
    changes: BTreeMap<usize, Option<Row>>,
}

struct History<'a> {
    project: &'a Project,
    source: Source<'a>,
    dice: Dice,
    settings: Settings,
    /// Gives ids, deltas and names, which rise as a sequence's do.
    counter: usize,
    /// The columns that come and go, each with whether it has become text.
    columns: BTreeMap<String, bool>,
    committed: Rows,
    open: Vec<Open>,
    /// What the last green run left, and its columns that come and go.
    loaded: (Rows, Vec<String>),
    /// Whether a killed run may have loaded rows or columns since.
    is_unsure: bool,
    run_time: Duration,
    log: Vec<String>,
    changes: &'a mut BTreeMap<&'static str, usize>,
}

impl History<'_> {
    fn next(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }

    fn new_row(&mut self, id: usize) -> Row {
        let n = self.next();
        // Deltas lie too far apart for any overlap, and a few are dated far ahead.
        let year = if self.dice.below(25) == 0 && self.settings.is_log { 2162 } else { 1980 };
        let seen = format!("{}-{:02}-{:02}T00:00:00", year + n / 300, 1 + n / 25 % 12, 1 + n % 25);
        let mut row = Row::from([("id".into(), id.to_string()), ("n".into(), n.to_string()), ("seen".into(), seen)]);
        for (name, is_text) in self.columns.clone() {
            let zero = if is_text { "0" } else { "" };
            row.extend((self.dice.below(5) > 0).then(|| (name, format!("{zero}{}", self.dice.below(1_000)))));
        }
        row
    }

    /// A statement, and what it does. It leaves alone the rows that a transaction has locked.
    fn change(&mut self) -> (String, usize, Option<Row>) {
        let is_free = |id: &usize| self.open.iter().all(|open| !open.changes.contains_key(id));
        let free = Vec::from_iter(self.committed.keys().copied().filter(is_free));
        let kind = if free.is_empty() || self.settings.is_log { 0 } else { self.dice.below(5) };
        let id = if kind < 2 { self.next() } else { self.dice.pick(&free) };
        let row = self.new_row(id);
        let names =
            Vec::from_iter(["id", "n", "seen"].map(String::from).into_iter().chain(self.columns.keys().cloned()));
        let value = |name: &String| row.get(name).map_or("NULL".into(), |value| format!("'{value}'"));
        let list = |each: &dyn Fn(&String) -> String| Vec::from_iter(names.iter().map(each)).join(", ");
        match kind {
            0 | 1 => (format!("INSERT INTO item ({}) VALUES ({})", names.join(", "), list(&value)), id, Some(row)),
            2 | 3 => {
                let values = list(&|name| format!("{name} = {}", value(name)));
                (format!("UPDATE item SET {values} WHERE id = {id}"), id, Some(row))
            }
            _ => (format!("DELETE FROM item WHERE id = {id}"), id, None),
        }
    }

    fn commit(&mut self, id: usize, row: Option<Row>) {
        self.committed.remove(&id);
        self.committed.extend(row.map(|row| (id, row)));
    }

    fn sql(&mut self, sql: String) {
        self.source.sql(&sql);
        self.log.push(sql);
    }

    fn end_transaction(&mut self, index: usize) {
        let (mut open, end) = (self.open.remove(index), self.dice.pick(&["COMMIT", "COMMIT", "COMMIT", "ROLLBACK"]));
        open.session.run(end);
        self.log.push(format!("{end} of {:?}", open.changes.keys()));
        open.changes.into_iter().filter(|_| end == "COMMIT").for_each(|(id, row)| self.commit(id, row));
    }

    fn work_in_transaction(&mut self) {
        let index = self.dice.below(3).min(self.open.len());
        if index == self.open.len() {
            self.open.push(Open { session: self.source.session(), changes: BTreeMap::new() });
            self.open[index].session.run("BEGIN");
        }
        let (sql, id, row) = self.change();
        self.open[index].session.run(&sql);
        self.open[index].changes.insert(id, row);
        self.log.push(format!("uncommitted: {sql}"));
    }

    fn change_columns(&mut self) {
        // The change would wait for them.
        (0..self.open.len()).for_each(|_| self.end_transaction(0));
        let (names, kind) = (Vec::from_iter(self.columns.keys().cloned()), self.dice.below(3));
        if names.is_empty() || kind == 0 {
            let name = format!("c{}", self.next());
            self.sql(format!("ALTER TABLE item ADD {name} INTEGER DEFAULT 7"));
            self.committed.values_mut().for_each(|row| drop(row.insert(name.clone(), "7".into())));
            self.columns.insert(name, false);
        } else if kind == 1 {
            let name = self.dice.pick(&names);
            let how = if self.settings.vendor == Vendor::MySql {
                format!("MODIFY {name}")
            } else {
                format!("ALTER {name} TYPE")
            };
            self.sql(format!("ALTER TABLE item {how} VARCHAR(20)"));
            self.columns.insert(name, true);
        } else {
            let name = self.dice.pick(&names);
            self.sql(format!("ALTER TABLE item DROP {name}"));
            self.committed.values_mut().for_each(|row| drop(row.remove(&name)));
            self.columns.remove(&name);
        }
    }

    fn kill_a_load(&mut self) {
        let mut run = self.project.start(&["run", self.project.job_file(&self.settings.job())]);
        std::thread::sleep(self.run_time.mul_f64(self.dice.below(120) as f64 / 100.0));
        run.kill().and_then(|()| run.wait()).unwrap();
        self.log.push("a killed load".into());
        self.is_unsure = true;
    }

    fn table(&self) -> (Vec<Row>, Vec<String>) {
        let found = self.project.preview("{id: t, type: TABLE, table: t}").unwrap();
        let names = Vec::from_iter(found.columns.iter().map(|column| column.name.clone()));
        let row = |line: &String| {
            Row::from_iter(
                names.iter().cloned().zip(line.split('|').map(String::from)).filter(|(_, value)| value != "NULL"),
            )
        };
        (lines(&found).iter().map(row).collect(), names.into_iter().filter(|name| name.starts_with('c')).collect())
    }

    fn load(&mut self) {
        let (began, job) = (Instant::now(), self.project.job_file(&self.settings.job()));
        let output = crate::support::Output::from(self.project.command(&["run", job]).output().unwrap());
        self.run_time = began.elapsed();
        self.log.push(output.err.clone());
        let gone = Vec::from_iter(self.loaded.1.iter().filter(|name| !self.columns.contains_key(*name)).cloned());
        let must_fail = self.settings.on_missing == "fail" && !gone.is_empty();
        if output.code != 0 {
            assert!(must_fail || (self.is_unsure && self.settings.on_missing == "fail"), "{}", self.story());
            assert_mentions(&output.err, &["no longer has the column"]);
            *self.changes.entry("refused for a lost column").or_default() += 1;
            self.settings.on_missing = self.dice.pick(&["keep", "drop"]);
            return self.load();
        }
        assert!(!must_fail, "{}", self.story());
        let (rows, columns) = self.table();
        let by_id = Rows::from_iter(rows.iter().map(|row| (row["id"].parse().unwrap(), row.clone())));
        assert_eq!(by_id.len(), rows.len(), "a row is doubled\n{}", self.story());
        self.compare(&by_id, &columns, &gone);
        (self.loaded, self.is_unsure) = ((by_id, columns), false);
        *self.changes.entry("green loads").or_default() += 1;
    }

    fn compare(&self, found: &Rows, columns: &[String], gone: &[String]) {
        let Settings { deletes, is_log, truncates, on_missing, .. } = self.settings;
        let kept = gone.iter().filter(|_| on_missing == "keep");
        assert!(self.columns.keys().chain(kept).all(|name| columns.contains(name)), "{columns:?}\n{}", self.story());
        assert!(on_missing != "drop" || columns.len() == self.columns.len(), "{columns:?}\n{}", self.story());
        let without = |row: &Row, is_open: &dyn Fn(&str) -> bool| {
            Row::from_iter(row.clone().into_iter().filter(|(name, _)| !is_open(name)))
        };
        let is_gone = |name: &str| name.starts_with('c') && !self.columns.contains_key(name);
        for (id, row) in &self.committed {
            let mut expected = row.clone();
            expected.extend((deletes == "mark").then(|| ("_deleted".into(), "false".into())));
            // With no key, a row that is loaded already may lack its value in a newer column.
            let is_old = is_log && (self.is_unsure || self.loaded.0.contains_key(id));
            let is_unfilled = |name: &str| {
                is_old && name.starts_with('c') && found.get(id).is_some_and(|row| !row.contains_key(name))
            };
            let found = found.get(id).map(|row| without(row, &is_gone));
            assert_eq!(found, Some(without(&expected, &is_unfilled)), "{}", self.story());
        }
        let keeps = deletes != "remove" && !truncates;
        for id in found.keys().chain(self.loaded.0.keys()).filter(|id| !self.committed.contains_key(id)) {
            let found = found.get(id).map(|row| without(row, &is_gone));
            let mut expected = self.loaded.0.get(id).filter(|_| keeps).map(|row| without(row, &is_gone));
            if self.is_unsure && keeps {
                // A killed load may have brought it, or a later version.
                expected = found.clone().or(expected);
            }
            expected
                .iter_mut()
                .filter(|_| deletes == "mark")
                .for_each(|row| drop(row.insert("_deleted".into(), "true".into())));
            assert_eq!(found, expected, "{}", self.story());
        }
    }

    fn story(&self) -> String {
        format!("{:?}\n{}", self.settings, self.log.join("\n"))
    }

    fn step(&mut self) {
        let kind = match self.dice.below(20) {
            0..=6 => {
                let (sql, id, row) = self.change();
                (self.sql(sql), self.commit(id, row), "committed changes").2
            }
            10..=11 if !self.open.is_empty() => {
                let index = self.dice.below(self.open.len());
                (self.end_transaction(index), "ended transactions").1
            }
            7..=11 => (self.work_in_transaction(), "uncommitted changes").1,
            12 => (self.change_columns(), "column changes").1,
            13..=14 => (self.kill_a_load(), "kills").1,
            _ => return self.load(),
        };
        *self.changes.entry(kind).or_default() += 1;
    }
}

fn run_histories(platform: Platform, choose: impl Fn(usize, &mut Dice) -> Settings) {
    let steps = std::env::var("TUTTI_MODEL_STEPS").map_or(3 * STEPS_IN_A_HISTORY, |steps| steps.parse().unwrap());
    let mut changes = BTreeMap::new();
    for seed in 0..steps.div_ceil(STEPS_IN_A_HISTORY) {
        let mut dice = Dice((platform as u64) << 32 | seed as u64);
        let (settings, project) = (choose(seed, &mut dice), Project::on(platform));
        let source = project.source(settings.vendor);
        source.create(
            "item",
            &format!("id INTEGER {}, n BIGINT, seen TIMESTAMP", if settings.is_log { "" } else { "PRIMARY KEY" }),
        );
        if !settings.follows_log {
            source.connect_as_reader(&project);
        }
        let mut history = History {
            project: &project,
            source,
            dice,
            settings,
            counter: 0,
            columns: BTreeMap::new(),
            committed: Rows::new(),
            open: Vec::new(),
            loaded: Default::default(),
            is_unsure: false,
            run_time: Duration::from_millis(200),
            log: vec![format!("seed {seed}")],
            changes: &mut changes,
        };
        history.change_columns();
        // The making of a slot would wait for the history's open transactions.
        if history.settings.follows_log {
            history.load();
        }
        (0..STEPS_IN_A_HISTORY).for_each(|_| history.step());
        (0..history.open.len()).for_each(|_| history.end_transaction(0));
        history.load();
        assert_eq!(project.leftovers(), [""; 0]);
    }
    println!("{platform:?}, {steps} steps: {changes:?}");
}

fn after_each_green_run_the_table_equals_the_model(platform: Platform) {
    run_histories(platform, |_, dice| Settings::choose(dice));
}

fn so_does_a_table_that_follows_a_log(platform: Platform) {
    run_histories(platform, |seed, dice| {
        let source = (seed + platform as usize) % 3;
        USES_OTHERS.set(source == 2);
        Settings::following_log(dice, if source == 0 { Vendor::POSTGRES } else { Vendor::MySql })
    });
}

on_every_platform!(after_each_green_run_the_table_equals_the_model, so_does_a_table_that_follows_a_log);
