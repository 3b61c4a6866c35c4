//! Where an incremental load goes on from: the table's greatest delta, as far as its [`Hold`] allows.

use tutti_model::{DataType, Problem, Rows};
use tutti_sql::extraction::{Clock, Delta, Extraction, Lookback, Mark, Origin, Visibility};
use tutti_sql::{Expr, Output, Select, Source, Vendor};

use super::Hold;
use super::hold::Point;
use crate::{Queries, StepContext};

/// What `$COLUMN` becomes until it is quoted.
pub const COLUMN: &str = "tutti_delta_column";

/// What is read again from a source that cannot tell what is still open: a time, or else so many of the deltas.
const OVERLAP: Lookback = Lookback::Micros(3_600_000_000);
const OVERLAP_DELTAS: u64 = 10_000;

#[derive(Clone)]
pub struct Watermark {
    /// In the table.
    pub column: String,
    data_type: DataType,
    source_type: DataType,
    lookback: Option<Lookback>,
    pub sql: Option<String>,
    /// No load goes back before this.
    pub start: Option<Mark>,
    /// This load goes back at least so far.
    pub since: Option<Mark>,
    /// The rows are always chosen in another way, and the delta only tells which of two is newer.
    pub is_ignored: bool,
}

/// Where one load starts.
pub struct Start {
    /// The least delta to read.
    pub bound: Option<Mark>,
    pub clock: Clock,
    /// It holds whether or not the load takes effect.
    pub hold: Hold,
}

fn first_cell(rows: Rows) -> Option<String> {
    rows.rows.into_iter().next()?.into_iter().next()?
}

fn earliest(marks: impl IntoIterator<Item = Option<Mark>>) -> Option<Mark> {
    marks.into_iter().flatten().min_by(Mark::compare)
}

impl Watermark {
    pub fn new(column: &str, data_type: DataType, source_type: DataType, delta: &Delta) -> Watermark {
        let (column, lookback) = (column.to_owned(), delta.lookback.clone());
        Watermark { column, data_type, source_type, lookback, sql: None, start: None, since: None, is_ignored: false }
    }

    pub fn mark(&self, text: &str) -> Result<Mark, Problem> {
        Mark::parse(text, self.data_type)
    }

    fn stored_mark(&self, text: &Option<String>) -> Option<Mark> {
        self.mark(text.as_ref()?).ok()
    }

    /// The same bound in the source's type, or one a little earlier.
    pub fn for_source(&self, mark: &Mark) -> Option<Mark> {
        Mark::parse(&mark.text, self.source_type).ok()
    }

    /// The table's greatest delta up to a limit. An infinity is never it, or no row could come after.
    fn greatest(&self, queries: &dyn Queries, stored: &Source, limit: Option<&Mark>) -> Result<Option<Mark>, Problem> {
        let delta = stored.column(&self.column);
        let greatest =
            stored.select(vec![Output::new("greatest", Expr::aggregate("max", [delta.clone()], self.data_type))]);
        let last = self.data_type.is_float().then(|| self.mark("1e308")).transpose()?;
        let within = limit
            .or(last.as_ref())
            .into_iter()
            .fold(greatest, |rows, limit| rows.filter(Expr::test("<=", [delta.clone(), limit.expr()])));
        Ok(self.stored_mark(&first_cell(queries.fetch(&within.finish(), 1)?)))
    }

    /// The table's greatest delta that the source had reached at a point.
    fn reached(
        &self,
        context: &StepContext,
        stored: &Source,
        stream: &Extraction,
        point: &Point,
    ) -> Result<Option<Mark>, Problem> {
        let greatest = self.stored_mark(&point.greatest);
        if !self.data_type.is_dated() {
            let found = self.greatest(context.queries, stored, greatest.as_ref())?;
            // Text may well be a time.
            let day = self.mark(&point.clock[..10]).ok().filter(|_| self.data_type.is_text());
            let is_ahead = |day: &Mark, found: &Mark| {
                found.compare(day).is_gt()
                    && found.text.get(..10).is_some_and(|start| Mark::parse(start, DataType::Date).is_ok())
            };
            return match day.zip(found.as_ref()).filter(|(day, found)| is_ahead(day, found)) {
                Some((day, _)) => self.greatest(context.queries, stored, Some(&day)),
                None => Ok(found),
            };
        }
        let clock = self.mark(&point.clock).ok();
        if let found @ Some(_) =
            self.greatest(context.queries, stored, earliest([clock.clone(), greatest.clone()]).as_ref())?
        {
            return Ok(found);
        }
        // A column in which every row is days ahead does not go by the clock. There the earliest row tells what is far ahead.
        let least = match stream.vendor {
            // It cannot be asked for that.
            Vendor::Web => {
                let least = Expr::aggregate("min", [stored.column(&self.column)], self.data_type);
                first_cell(context.queries.fetch(&stored.select(vec![Output::new("least", least)]).finish(), 1)?)
            }
            _ => context.sources.least_delta(stream)?.map(|least| least.text),
        };
        let least = self.stored_mark(&least);
        match least
            .filter(|least| clock.and_then(|clock| clock.days_on(2)).is_some_and(|soon| least.compare(&soon).is_gt()))
        {
            Some(least) => self.greatest(context.queries, stored, earliest([least.days_on(366), greatest]).as_ref()),
            None => Ok(None),
        }
    }

    fn own(&self, queries: &dyn Queries) -> Result<Option<Option<Mark>>, Problem> {
        let ask =
            |sql: &String| queries.ask(sql).and_then(|rows| first_cell(rows).map(|text| self.mark(&text)).transpose());
        self.sql.as_ref().map(ask).transpose().map_err(|problem| problem.at("watermark_sql"))
    }

    /// `stored` is the table, if it has rows that stay. `earlier` is from the step's last load.
    pub fn start(
        &self,
        context: &StepContext,
        stream: &Extraction,
        stored: Option<&Source>,
        exists: bool,
        earlier: Option<Hold>,
    ) -> Result<Start, Problem> {
        let (clock, own) = (context.sources.clock(stream)?, if exists { self.own(context.queries)? } else { None });
        let table = if let Origin::Table(name) = &stream.origin { name.to_string() } else { String::new() };
        let source =
            serde_json::json!([stream.connection, table, stream.delta.as_ref().map(|delta| &delta.column)]).to_string();
        let Some(stored) = stored else {
            let bound = self.widened(own.flatten().map(|own| self.looked_back(own)));
            let mut hold = Hold::new(source);
            hold.floor = bound.as_ref().map(|bound| bound.text.clone());
            return Ok(Start { bound, clock, hold });
        };
        let earlier = earlier.filter(|hold| hold.source == source);
        // With no record of the last load, there is no telling what was open then.
        let is_blind = earlier.is_none();
        let mut hold = earlier.unwrap_or(Hold::new(source));
        let point = hold.reached.take().or(is_blind.then(|| Point { clock: clock.now.clone(), greatest: None }));
        let mut floor = self.stored_mark(&hold.floor);
        let reached = match &point {
            Some(point) => self.reached(context, stored, stream, point)?,
            None => {
                floor.as_ref().map(|floor| self.greatest(context.queries, stored, Some(floor))).transpose()?.flatten()
            }
        };
        if point.is_some() && self.data_type.is_dated() {
            floor = floor.filter(|floor| self.mark(&clock.now).is_ok_and(|now| floor.compare(&now).is_le()));
        }
        let overlaps = self.lookback.is_none()
            && clock.visibility != Visibility::CommitsInOrder
            && (is_blind || !clock.is_complete);
        let mut from = match reached.clone() {
            Some(reached) if overlaps => self.overlapped(context.queries, stored, reached)?,
            Some(reached) => self.looked_back(reached),
            None => floor.clone(),
        };
        hold.floor = if is_blind { from.clone() } else { reached.or(floor) }.map(|floor| floor.text);
        if let Some(own) = own {
            from = from
                .zip(own.and_then(|own| self.looked_back(own)))
                .and_then(|(from, own)| earliest([Some(from), Some(own)]));
        }
        Ok(Start { bound: self.widened(Some(from)), clock, hold })
    }

    /// `None` if that is before every value.
    fn looked_back(&self, mark: Mark) -> Option<Mark> {
        self.lookback.as_ref().map_or(Some(mark.clone()), |lookback| mark.back_by(lookback))
    }

    fn overlapped(&self, queries: &dyn Queries, stored: &Source, mark: Mark) -> Result<Option<Mark>, Problem> {
        if self.data_type.is_dated() {
            return Ok(mark.back_by(&OVERLAP));
        }
        let delta = stored.column(&self.column);
        let earlier = stored
            .select(vec![Output::new("delta", delta.clone())])
            .filter(Expr::test("<=", [delta.clone(), mark.expr()]));
        let far = Select {
            order_by: vec![delta.clone().descending()],
            offset: Some(OVERLAP_DELTAS),
            ..earlier.group_by(vec![delta]).limit(1)
        };
        Ok(self.stored_mark(&first_cell(queries.fetch(&far.finish(), 1)?)))
    }

    /// The least delta to read. `from` is absent if the table has no watermark, and empty if any row may be missing.
    /// `since` never skips rows that the table lacks.
    fn widened(&self, from: Option<Option<Mark>>) -> Option<Mark> {
        let bound =
            from.map_or(self.since.clone(), |from| from.and_then(|from| earliest([Some(from), self.since.clone()])));
        bound.into_iter().chain(self.start.clone()).max_by(Mark::compare)
    }

    /// The table's newest delta, and from where on rows may have changed rather than just come late.
    pub fn newest(
        &self,
        queries: &dyn Queries,
        stored: &Source,
        clock: &Clock,
    ) -> Result<(Option<Mark>, Option<Mark>), Problem> {
        let limit = |text: &str| self.mark(text).ok().filter(|_| self.data_type.is_dated());
        let newest = match self.greatest(queries, stored, limit(&clock.now).and_then(|now| now.days_on(2)).as_ref())? {
            None => self.greatest(queries, stored, limit("9999-12-31").as_ref())?,
            found => found,
        };
        Ok((newest.clone(), self.widened(newest.map(|newest| self.looked_back(newest)))))
    }

    /// The stored rows whose delta is not before every one of the input. A platform can skip the blocks of the others.
    pub fn as_new_as(&self, queries: &dyn Queries, stored: &Source, input: &Source) -> Result<Source, Problem> {
        let least = Expr::aggregate("min", [input.column(&self.column)], self.data_type);
        let least = first_cell(queries.fetch(&input.select(vec![Output::new("least", least)]).finish(), 1)?);
        let least = self.stored_mark(&least).filter(|_| !self.data_type.is_float());
        Ok(least.map_or(stored.clone(), |least| {
            stored.select_all().filter(self.is_from(stored, Some(&least))).finish().aliased("recent")
        }))
    }

    /// Whether a row's delta is NULL, or at least the bound.
    pub fn is_from(&self, rows: &Source, bound: Option<&Mark>) -> Expr {
        let (delta, Some(bound)) = (rows.column(&self.column), bound) else { return Expr::boolean(true) };
        let is_nan = self.data_type.is_float().then(|| Expr::test("is_nan", [delta.clone()]));
        Expr::any([Expr::test(">=", [delta.clone(), bound.expr()]), delta.is_null()].into_iter().chain(is_nan))
    }
}
