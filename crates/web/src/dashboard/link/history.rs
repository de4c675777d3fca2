//! A link's changes, in words.

use hopwell_core::{Change, FieldChange, Link, User};
use hopwell_service::Service;
use serde_json::Value;

use crate::{
    dashboard::{Frame, SignedIn, wording},
    problem::Problem,
};

const PAGE: usize = 20;

pub(super) struct History {
    pub entries: Vec<Entry>,
    /// The version that the older entries are below.
    pub next: Option<u32>,
}

pub(super) struct Entry {
    pub when: String,
    pub who: String,
    pub reason: Option<String>,
    pub edits: Vec<Edit>,
    /// The destination that this change replaced, unless the link has it now.
    pub way_back: Option<String>,
}

pub(super) struct Edit {
    pub field: String,
    pub from: String,
    pub to: String,
}

struct Reader<'a> {
    viewer: &'a SignedIn,
    frame: &'a Frame,
    users: Vec<User>,
}

impl History {
    pub async fn read(
        service: &Service,
        viewer: &SignedIn,
        link: &Link,
        below: Option<u32>,
        frame: &Frame,
    ) -> Result<Self, Problem> {
        let page = service.links.history(&viewer.caller, &link.key, below, PAGE).await?;
        let users = match page.changes.is_empty() {
            true => Vec::new(),
            false => viewer.listable_users(service).await?,
        };
        let reader = Reader { viewer, frame, users };
        let entries = page.changes.iter().map(|change| reader.entry(change, link)).collect();
        Ok(Self { entries, next: page.next })
    }
}

impl Reader<'_> {
    fn entry(&self, change: &Change, link: &Link) -> Entry {
        let replaced = change.fields.get("long_url").and_then(|field| field.from.as_str());
        Entry {
            when: self.frame.time(&change.at),
            who: change.by.map_or("Hopwell".into(), |id| self.person(&id.to_string())),
            reason: change.reason.clone(),
            edits: (change.fields.iter())
                // The reason says it in words.
                .filter(|(name, _)| *name != "restrictions")
                .map(|(name, field)| self.edit(name, field))
                .collect(),
            way_back: (replaced.filter(|url| *url != link.settings.destination.as_str()))
                .map(str::to_owned),
        }
    }

    fn edit(&self, name: &str, FieldChange { from, to }: &FieldChange) -> Edit {
        let field = match name {
            "long_url" => "Destination",
            "title" => "Title",
            "tags" => "Tags",
            "expires_at" => "Expiry",
            "paused" => "Paused",
            "redirect_status" => "Redirect",
            "starts_at" => "Start",
            "forward_query" => "Passing the query on",
            "max_clicks" => "Click limit",
            "has_password" if from == to => {
                let [field, from, to] = ["Password", "one", "another"].map(str::to_owned);
                return Edit { field, from, to };
            }
            "has_password" => "Password",
            "rules" => "Rules",
            "split" => "Split",
            "owner_id" => "Owner",
            "status" => "Status",
            other => other,
        };
        Edit { field: field.to_owned(), from: self.value(name, from), to: self.value(name, to) }
    }

    fn value(&self, name: &str, value: &Value) -> String {
        match value {
            Value::Null => "none".to_owned(),
            Value::Array(items) if items.is_empty() => "none".to_owned(),
            Value::Array(items) => {
                items.iter().map(|item| self.value(name, item)).collect::<Vec<_>>().join(", ")
            }
            Value::Object(parts) => {
                let conditions = parts.iter().filter(|(part, _)| *part != "long_url");
                let conditions: Vec<_> = conditions.map(|(_, of)| self.value(name, of)).collect();
                format!("{} ({})", self.value(name, &value["long_url"]), conditions.join("; "))
            }
            Value::Bool(is_so) => if *is_so { "yes" } else { "no" }.to_owned(),
            Value::String(id) if name == "owner_id" => self.person(id),
            Value::String(text) => match text.parse() {
                Ok(time) if name.ends_with("_at") => self.frame.time(&time),
                _ => text.clone(),
            },
            other => other.to_string(),
        }
    }

    fn person(&self, id: &str) -> String {
        let known = self.users.iter().find(|user| user.id.to_string() == id);
        match id == self.viewer.caller.user_id().to_string() {
            true => "you",
            false => known.map_or("another user", wording::name_of),
        }
        .to_owned()
    }
}
