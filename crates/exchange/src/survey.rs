//! The two passes over a file.

use std::{
    collections::BTreeSet,
    io::{Read, Seek},
    ops::ControlFlow,
};

use crate::{
    Hints, MAX_ROWS, Row, Unreadable,
    columns::{Columns, Field, Profile},
    error::Halt,
    json::Json,
    record::Visit,
    row::{self, Fields, HostCache},
    table::Table,
    unsupported,
    value::date::{Dates, Evidence, Orders, zone},
    window::Window,
};

/// Enough of the text to detect its format.
const HEAD_BYTES: usize = 1 << 20;

/// The result of the first pass, which says how to read the file.
#[derive(Debug)]
pub struct Survey {
    /// `ignore_case` is always set here, except for Hopwell's own export.
    hints: Hints,
    format: Format,
    columns: Columns,
    /// The parts of a JSON document that contain addresses but are not rows.
    left_out: BTreeSet<String>,
    /// One for each column.
    dates: Vec<Dates>,
    rows: u64,
    may_have_code_conflicts: bool,
    notes: Vec<String>,
}

#[derive(Debug)]
enum Format {
    Table(Table),
    Json(Json),
}

/// Runs the first pass. Any error that rejects the whole file is found here, before a link is
/// created.
pub fn survey(file: &mut (impl Read + Seek), mut hints: Hints) -> Result<Survey, Unreadable> {
    unsupported::check_signature(file)?;
    let format = Format::detect(&mut Window::open(file, hints.encoding)?)?;
    let (mut headings, mut profiles, mut rows) = (Vec::new(), Vec::new(), 0);
    let text = &mut Window::open(file, hints.encoding)?;
    let mut left_out = BTreeSet::new();
    format.scan(text, &mut headings, &mut left_out, &mut |number, headings, cells| {
        rows += 1;
        if rows > MAX_ROWS {
            let message = format!("The file has more than {MAX_ROWS} rows. Import it in parts.");
            return Err(Unreadable::because(message).into());
        }
        add_profiles(&mut profiles, headings, rows > 1);
        if let Ok(cells) = cells {
            for (column, profile) in profiles.iter_mut().enumerate() {
                profile.see(number, cells.get(column));
            }
        }
        Ok(())
    })?;
    if headings.is_empty() && rows > 0 {
        return Err(Unreadable::because(
            "No column for the destination was found. Give an array of objects with a long_url.",
        ));
    }
    add_profiles(&mut profiles, &headings, false);
    let columns = Columns::choose(headings, &profiles)?;
    let named_order = |column: usize| Orders::in_heading(&columns.headings[column]);
    let evidence = profiles.iter().enumerate().filter(|&(column, _)| named_order(column).is_none());
    let evidence =
        evidence.map(|(column, values)| (&values.dates, columns.fields[column].is_some()));
    let orders = Evidence::settle(evidence, hints.date_order)?;
    let dates_of = |heading: &String| Dates {
        zone: zone::of_column(heading, &hints.zone),
        orders: Orders::in_heading(heading).unwrap_or(orders),
    };
    let dates = columns.headings.iter().map(dates_of).collect();
    if !columns.is_own_export() {
        hints.ignore_case.get_or_insert(columns.product.ignoring_case().is_some());
    }
    let notes = columns.notes(&profiles, &left_out, hints.ignore_case);
    let may_have_code_conflicts = columns.may_have_code_conflicts(&profiles);
    Ok(Survey { hints, format, columns, left_out, dates, rows, may_have_code_conflicts, notes })
}

fn add_profiles(profiles: &mut Vec<Profile>, headings: &[String], is_late: bool) {
    let new = headings[profiles.len()..].iter();
    profiles.extend(new.map(|heading| Profile::new(heading, is_late)));
}

impl Survey {
    /// The number of rows that [`read`](Self::read) will yield, invalid ones included.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Returns each heading as written, with the API's name for the field that it is read as.
    pub fn columns(&self) -> Vec<(String, Option<&'static str>)> {
        let names = self.columns.fields.iter().map(|field| field.and_then(Field::name));
        let left_out = self.left_out.iter().map(|part| (part.clone(), None));
        self.columns.headings.iter().cloned().zip(names).chain(left_out).collect()
    }

    /// Whether codes are case-insensitive. `None` if the file says so row by row.
    pub fn ignores_case(&self) -> Option<bool> {
        self.hints.ignore_case
    }

    /// Whether two links may claim the same code, because the file has several hosts or several
    /// codes in a row.
    pub fn may_have_code_conflicts(&self) -> bool {
        self.may_have_code_conflicts
    }

    /// Returns notes for the user to check.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Runs the second pass, which must be given the same file.
    pub fn read(
        &self,
        file: &mut (impl Read + Seek),
        mut each: impl FnMut(Row) -> ControlFlow<()>,
    ) -> Result<(), Unreadable> {
        let is_table = matches!(self.format, Format::Table(_));
        let (Self { columns, dates, hints, .. }, mut hosts) = (self, HostCache::default());
        let text = &mut Window::open(file, self.hints.encoding)?;
        let headings = &mut self.columns.headings.clone();
        self.format.scan(text, headings, &mut BTreeSet::new(), &mut |number, _, cells| {
            let fields = cells.map(|cells| Fields { columns, dates, hints, is_table, cells });
            each(row::read(number, fields, &mut hosts)).continue_value().ok_or(Halt::Enough)
        })
    }
}

impl Format {
    fn detect(text: &mut Window) -> Result<Self, Unreadable> {
        // Invalid UTF-8 is reported by the next pass, which knows the row number.
        let head = String::from_utf8_lossy(text.peek(HEAD_BYTES)?).into_owned();
        unsupported::check_text(&head)?;
        match Json::detect(&head, text)? {
            Some(json) => Ok(Self::Json(json)),
            None => Table::detect(&head).map(Self::Table),
        }
    }

    fn scan(
        &self,
        text: &mut Window,
        headings: &mut Vec<String>,
        left_out: &mut BTreeSet<String>,
        visit: Visit,
    ) -> Result<(), Unreadable> {
        let pass = match self {
            Self::Table(table) => {
                headings.clone_from(&table.headings);
                table.scan(text, visit)
            }
            Self::Json(json) => json.scan(text, headings, left_out, visit),
        };
        match pass {
            Ok(()) | Err(Halt::Enough) => Ok(()),
            Err(Halt::Unreadable(error)) => Err(error),
        }
    }
}
