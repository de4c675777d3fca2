//! The two passes over a file.

use std::{
    io::{Read, Seek},
    ops::ControlFlow,
};

use crate::{
    Charset, Hints, MOST_ROWS, Row, Unreadable,
    columns::{Columns, Field, Profile},
    error::Halt,
    foreign,
    json::Json,
    record::Visit,
    row::RowReader,
    table::Table,
    value::date::{Dates, Evidence},
    window::Window,
};

/// How to read one file.
#[derive(Debug)]
pub struct Survey {
    encoding: Option<Charset>,
    format: Format,
    columns: Columns,
    dates: Dates,
    rows: u64,
    notes: Vec<String>,
}

#[derive(Debug)]
enum Format {
    Table(Table),
    Json(Json),
}

/// The first pass. Whatever can refuse the file as a whole is found here, before any link is made.
pub fn survey(file: &mut (impl Read + Seek), hints: Hints) -> Result<Survey, Unreadable> {
    foreign::check_signature(file)?;
    let format = Format::detect(&mut Window::open(file, hints.encoding)?)?;
    let (mut headings, mut profiles, mut rows) = (Vec::new(), Vec::new(), 0);
    let text = &mut Window::open(file, hints.encoding)?;
    format.scan(text, &mut headings, &mut |number, headings, cells| {
        rows += 1;
        if rows > MOST_ROWS {
            let message = format!("The file has more than {MOST_ROWS} rows. Import it in parts.");
            return Err(Unreadable::because(message).into());
        }
        add_profiles(&mut profiles, headings);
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
    add_profiles(&mut profiles, &headings);
    let columns = Columns::choose(headings, &profiles)?;
    let evidence = profiles.iter().zip(&columns.fields).map(|(it, as_)| (&it.dates, as_.is_some()));
    let dates = Dates { order: Evidence::settle(evidence, hints.date_order)?, zone: hints.zone };
    let notes = columns.notes(&profiles, &dates.zone);
    Ok(Survey { encoding: hints.encoding, format, columns, dates, rows, notes })
}

fn add_profiles(profiles: &mut Vec<Profile>, headings: &[String]) {
    profiles.extend(headings[profiles.len()..].iter().map(|heading| Profile::new(heading)));
}

impl Survey {
    /// How many rows [`read`](Self::read) will give, bad ones included.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Each heading as written, and the field that it is read as, in the API's words.
    pub fn columns(&self) -> Vec<(String, Option<&'static str>)> {
        let names = self.columns.fields.iter().map(|field| field.and_then(Field::name));
        self.columns.headings.iter().cloned().zip(names).collect()
    }

    /// What a person should check.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The second pass, over the same file.
    pub fn read(
        &self,
        file: &mut (impl Read + Seek),
        mut each: impl FnMut(Row) -> ControlFlow<()>,
    ) -> Result<(), Unreadable> {
        let is_table = matches!(self.format, Format::Table(_));
        let mut reader = RowReader::new(&self.columns, &self.dates, is_table);
        let text = &mut Window::open(file, self.encoding)?;
        self.format.scan(text, &mut self.columns.headings.clone(), &mut |number, _, cells| {
            match each(reader.row(number, cells)) {
                ControlFlow::Continue(()) => Ok(()),
                ControlFlow::Break(()) => Err(Halt::Enough),
            }
        })
    }
}

impl Format {
    fn detect(text: &mut Window) -> Result<Self, Unreadable> {
        // A bad byte is reported by the pass that knows its row.
        let head = String::from_utf8_lossy(text.head()?).into_owned();
        foreign::check_text(&head)?;
        match Json::detect(&head, text)? {
            Some(json) => Ok(Self::Json(json)),
            None => Table::detect(&head).map(Self::Table),
        }
    }

    fn scan(
        &self,
        text: &mut Window,
        headings: &mut Vec<String>,
        visit: Visit,
    ) -> Result<(), Unreadable> {
        Halt::outcome(match self {
            Self::Table(table) => {
                headings.clone_from(&table.headings);
                table.scan(text, visit)
            }
            Self::Json(json) => json.scan(text, headings, visit),
        })
    }
}
