//! Tells rows of data from totals, notes and further headers, by the rows above them.

use tutti_model::files::ReadOptions;
use tutti_model::{DataType, names};

use super::labels::{Label, label};
use super::reader::Reader;
use crate::values::{self, Look};

/// The rows from which the columns' looks are taken, and those that are added up.
const LEARNED_ROWS: u64 = 200;
const SUMMED_ROWS: u64 = 2_000;

const NOTES: [&str; 14] = [
    "*",
    "#",
    "©",
    "†",
    "copyright",
    "end of",
    "exported",
    "footnote",
    "generated",
    "note:",
    "notes:",
    "printed",
    "source:",
    "sources:",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Oddity {
    Totals,
    Note,
    /// The header of another table.
    Heading,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    /// It is data if data follows it.
    AtEnd,
    /// The same, but it calls itself a total.
    Labelled,
    Anywhere,
}

#[derive(Clone, Default)]
struct Seen {
    is_declared_text: bool,
    values: u64,
    typed: u64,
    has_blanks: bool,
    longest: usize,
    /// With a decimal point and with a decimal comma.
    sums: [f64; 2],
    addends: u64,
}

impl Seen {
    fn is_typed(&self) -> bool {
        !self.is_declared_text && self.typed * 2 > self.values
    }
}

/// About one row, beside those above it.
struct Facts {
    looks: Vec<Look>,
    /// Its first field that is not blank, and the number of those.
    lead: usize,
    filled: usize,
    has_typed: bool,
    /// Its text in typed columns.
    misplaced: Vec<usize>,
    /// It is blank in a column that never was.
    has_gap: bool,
    /// An empty or a suspect row is above it.
    follows_gap: bool,
}

pub struct Review<'a> {
    null_text: Option<&'a str>,
    columns: Vec<Seen>,
    rows: u64,
    /// The few fields that tell an ordinary row at little cost: the first typed one, the first of text, and the first and
    /// last that are never blank.
    typed: Option<usize>,
    text: Option<usize>,
    filled: Vec<usize>,
    /// The bytes that the typed field has started with in rows of data.
    usual_starts: [bool; 256],
    /// The numbers of a first row that calls itself a total.
    top_totals: Option<Vec<[f64; 2]>>,
    has_labels: bool,
}

fn is_near(sum: f64, total: f64) -> bool {
    // Each may have been rounded.
    total != 0.0 && (sum - total).abs() <= (total.abs() * 1e-9).max(if total.fract() == 0.0 { 0.0 } else { 0.011 })
}

impl<'a> Review<'a> {
    pub fn new(names: &[String], options: &'a ReadOptions) -> Review<'a> {
        let is_text = |name: &String, (declared, data_type): &(String, DataType)| {
            data_type.is_text() && names::same_ignoring_case(declared, name)
        };
        let seen =
            |name| Seen { is_declared_text: options.declared.iter().any(|own| is_text(name, own)), ..Seen::default() };
        Review {
            null_text: options.null_text.as_deref(),
            columns: names.iter().map(seen).collect(),
            rows: 0,
            typed: None,
            text: Some(0),
            filled: Vec::new(),
            usual_starts: [false; 256],
            top_totals: None,
            has_labels: false,
        }
    }

    /// False for nearly every row of data, which is then not judged.
    #[inline]
    pub fn stands_out<'f>(&self, field: impl Fn(usize) -> &'f [u8]) -> bool {
        let is_odd = |field: &[u8]| match field.first() {
            None | Some(b'0'..=b'9') => false,
            Some(first) => !self.usual_starts[usize::from(*first)] || label(field) != Label::None,
        };
        self.typed.is_some_and(|at| is_odd(field(at)))
            || self.filled.iter().any(|at| field(*at).is_empty())
            || self.text.is_some_and(|at| field(at).ends_with(b":") || label(field(at)) != Label::None)
    }

    /// From now on it learns only from rows that stand out.
    pub fn is_settled(&self) -> bool {
        self.rows > SUMMED_ROWS
    }

    pub fn starts_typed(&self) -> bool {
        self.typed == Some(0)
    }

    /// Takes a row for data, and says whether its numbers are those of the rows above it, added up.
    #[inline]
    pub fn learn(&mut self, row: &Reader, stands_out: bool) -> bool {
        self.rows += 1;
        (self.rows <= SUMMED_ROWS || stands_out) && self.learn_from(row)
    }

    fn learn_from(&mut self, row: &Reader) -> bool {
        let (mut explained, starts_with_text) = (0, self.text == Some(0));
        let first_filled = || (0..self.columns.len()).find(|at| !row.field(*at).is_empty());
        let labelled = if self.rows == 1 { first_filled() } else { self.text };
        let own = labelled.map_or(Label::None, |at| label(row.field(at)));
        let is_total = own == Label::Exact;
        let amounts = || (0..self.columns.len()).map(|at| values::amounts(row.field(at))).collect();
        self.top_totals = if is_total { (self.rows == 1).then(amounts) } else { self.top_totals.take() };
        self.has_labels |= own >= Label::Partial;
        for (at, seen) in self.columns.iter_mut().enumerate() {
            let field = row.field(at);
            seen.has_blanks |= field.is_empty();
            if self.rows <= LEARNED_ROWS {
                let look = Look::of(field, self.null_text);
                seen.values += u64::from(look.is_value());
                seen.typed += u64::from(look.is_typed());
                seen.longest = seen.longest.max(field.len());
            }
            if self.rows <= SUMMED_ROWS && seen.typed > 0 && !is_total {
                let amounts = values::amounts(field);
                let is_sum = seen.addends > 1 && (0..2).any(|mark| is_near(seen.sums[mark], amounts[mark]));
                explained += if is_sum { seen.addends } else { 0 };
                seen.sums = [seen.sums[0] + amounts[0], seen.sums[1] + amounts[1]];
                seen.addends += u64::from(amounts != [0.0; 2]);
            }
        }
        let (columns, all) = (&self.columns, || 0..self.columns.len());
        self.typed = all().find(|at| columns[*at].is_typed());
        self.text = all().find(|at| !columns[*at].is_typed() && columns[*at].values > 0);
        if let Some(field @ [first, ..]) = self.typed.map(|at| row.field(at))
            && Look::of(field, self.null_text).is_typed()
        {
            self.usual_starts[usize::from(*first)] = true;
        }
        let mut filled = all().filter(|at| !columns[*at].has_blanks);
        self.filled.clear();
        self.filled.extend(filled.next().into_iter().chain(filled.next_back()));
        // One sum of a few numbers is too often chance.
        starts_with_text && explained > 3
    }

    /// Whether the first row has turned out to hold the totals of the others.
    pub fn starts_with_totals(&self) -> bool {
        let totals = self.top_totals.iter().flatten().zip(&self.columns);
        self.rows <= SUMMED_ROWS
            && totals
                .into_iter()
                .any(|(total, seen)| seen.addends > 1 && (0..2).any(|at| is_near(seen.sums[at], total[at])))
    }

    pub fn judge(&self, row: &Reader, follows_gap: bool) -> Option<(Oddity, Doubt)> {
        let looks = Vec::from_iter((0..row.record.width()).map(|at| Look::of(row.field(at), self.null_text)));
        let facts = Facts {
            lead: looks.iter().position(|look| *look != Look::Blank)?,
            filled: looks.iter().filter(|look| **look != Look::Blank).count(),
            has_typed: looks.iter().any(|look| look.is_typed()),
            misplaced: (0..looks.len()).filter(|at| looks[*at] == Look::Text && self.is_typed(*at)).collect(),
            has_gap: (0..self.columns.len()).any(|at| self.is_gap(row, at)),
            follows_gap,
            looks,
        };
        (self.as_totals(row, &facts).map(|doubt| (Oddity::Totals, doubt)))
            .or_else(|| self.is_heading(row, &facts).then_some((Oddity::Heading, Doubt::Anywhere)))
            .or_else(|| self.as_note(row, &facts).map(|doubt| (Oddity::Note, doubt)))
    }

    fn is_typed(&self, at: usize) -> bool {
        self.columns.get(at).is_some_and(Seen::is_typed)
    }

    fn is_gap(&self, row: &Reader, at: usize) -> bool {
        self.rows > 0 && !self.columns[at].has_blanks && row.field(at).is_empty()
    }

    fn as_totals(&self, row: &Reader, &Facts { ref looks, has_gap, follows_gap, .. }: &Facts) -> Option<Doubt> {
        (looks.contains(&Look::Number) && self.rows > 0).then_some(())?;
        let first_text = looks.iter().position(|look| *look == Look::Text);
        let label = first_text.map_or(Label::None, |at| label(row.field(at)));
        let (is_misplaced, starts_blank) = (first_text.is_some_and(|at| self.is_typed(at)), self.is_gap(row, 0));
        let adds_up = (self.rows <= SUMMED_ROWS).then(|| self.adds_up(row, if label == Label::Exact { 1 } else { 2 }));
        Some(match (label, adds_up) {
            (Label::Weak | Label::Partial | Label::Exact, _) if is_misplaced => Doubt::Anywhere,
            (Label::Partial | Label::Exact, Some(true)) => Doubt::Anywhere,
            (Label::Exact, None) if has_gap => Doubt::Anywhere,
            (Label::Exact, _) if has_gap || !self.has_labels => Doubt::Labelled,
            (Label::Partial, _) if has_gap || !self.has_labels => Doubt::AtEnd,
            (Label::Weak, _) if has_gap || adds_up == Some(true) => Doubt::AtEnd,
            (Label::None, Some(true)) if starts_blank || is_misplaced || follows_gap => Doubt::AtEnd,
            (Label::None, None) if starts_blank => Doubt::AtEnd,
            _ => return None,
        })
    }

    fn is_heading(&self, row: &Reader, facts @ Facts { looks, misplaced, .. }: &Facts) -> bool {
        let is_word = |at: &usize| !row.field(*at).iter().any(u8::is_ascii_digit);
        let is_common = |at: usize| values::is_common_name(row.field(at));
        let differs = |at: &usize| row.field(*at) != row.field(misplaced[0]);
        let are_names = (misplaced.iter().all(is_word) && misplaced.iter().any(differs))
            || misplaced.iter().copied().any(is_common);
        let is_unlike = !misplaced.is_empty() || looks.len() != self.columns.len() || (0..looks.len()).any(is_common);
        !facts.has_typed && facts.filled > 1 && (are_names || (facts.follows_gap && is_unlike))
    }

    fn as_note(&self, row: &Reader, facts @ &Facts { lead, has_typed, .. }: &Facts) -> Option<Doubt> {
        (facts.looks[lead] == Look::Text).then_some(())?;
        let (text, is_misplaced) = (String::from_utf8_lossy(row.field(lead)).to_lowercase(), self.is_typed(lead));
        let is_marked = text.ends_with(':') || NOTES.iter().any(|start| text.starts_with(start));
        let is_long = is_misplaced || self.columns.get(lead).is_none_or(|seen| text.len() > seen.longest * 2);
        let is_prose = is_marked
            || (is_misplaced && label(row.field(lead)) != Label::None)
            || (text.split_whitespace().count() > 2 && is_long);
        Some(match (is_misplaced, facts.has_gap) {
            (true, true) if is_prose && !has_typed => Doubt::Anywhere,
            (true, _) if text.starts_with('#') && Look::of(&row.field(lead)[1..], None).is_typed() => Doubt::Anywhere,
            (true, true) => Doubt::AtEnd,
            (false, true) if (is_prose || facts.follows_gap) && (facts.filled == 1 || is_marked) => Doubt::AtEnd,
            (_, false) if is_prose && !has_typed && !facts.misplaced.is_empty() => Doubt::AtEnd,
            _ => return None,
        })
    }

    /// The first column is left out, since 1, 2, 3 is more often a count than a sum.
    fn adds_up(&self, row: &Reader, least_addends: u64) -> bool {
        self.columns.iter().enumerate().skip(1).filter(|(_, seen)| seen.addends >= least_addends).any(|(at, seen)| {
            let amounts = values::amounts(row.field(at));
            (0..2).any(|mark| is_near(seen.sums[mark], amounts[mark]))
        })
    }
}
