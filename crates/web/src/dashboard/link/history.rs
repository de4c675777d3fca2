//! A link's changes, in words.

use std::collections::{HashMap, HashSet};

use hopwell_core::{Change, Email, FieldChange, Link, OwnerId, UserId};
use hopwell_service::Service;
use serde_json::Value;

use crate::{
    dashboard::{Frame, SignedIn},
    problem::Problem,
};

const PAGE_SIZE: usize = 20;
/// A long value is shortened to its start, and the stretch around the first difference.
const START_CHARS: usize = 60;
const STRETCH_CHARS: usize = 240;
const CHARS_BEFORE_DIFFERENCE: usize = 40;

pub(super) struct History {
    pub entries: Vec<Entry>,
    pub creator: String,
    /// The cursor of the next page: older entries have versions below this one.
    pub next: Option<u32>,
}

pub(super) struct Entry {
    pub when: String,
    pub who: String,
    pub reason: Option<String>,
    pub edits: Vec<Edit>,
    /// The destination that this change replaced, unless the link has it now.
    pub previous_destination: Option<String>,
}

pub(super) struct Edit {
    pub field: String,
    pub from: String,
    pub to: String,
}

struct Reader<'a> {
    viewer: &'a SignedIn,
    frame: &'a Frame,
    emails: &'a HashMap<UserId, Email>,
    /// The names of the workspaces that the link was in, if the viewer may see them.
    workspaces: HashMap<OwnerId, String>,
}

impl History {
    pub async fn read(
        service: &Service,
        viewer: &SignedIn,
        link: &Link,
        below: Option<u32>,
        frame: &Frame,
    ) -> Result<Self, Problem> {
        let page = service.links.history(&viewer.caller, &link.key, below, PAGE_SIZE).await?;
        let moves = page.changes.iter().filter_map(|change| change.fields.get("owner_id"));
        let owners = moves
            .flat_map(|field| [&field.from, &field.to])
            .filter_map(|id| id.as_str()?.parse().ok());
        let mut workspaces = HashMap::new();
        for id in owners.collect::<HashSet<OwnerId>>() {
            workspaces.extend(
                service.workspaces.get(&viewer.caller, id).await.map(|view| (id, view.name)),
            );
        }
        let reader = Reader { viewer, frame, emails: &page.emails, workspaces };
        let creator = link
            .authors()
            .created_by
            .map_or("somebody without an account".into(), |id| reader.person(id));
        let entries = page.changes.iter().map(|change| reader.entry(change, link)).collect();
        Ok(Self { entries, creator, next: page.next })
    }
}

impl Reader<'_> {
    fn entry(&self, change: &Change, link: &Link) -> Entry {
        let replaced = change.fields.get("long_url").and_then(|field| field.from.as_str());
        Entry {
            when: self.frame.time(&change.at),
            who: change.by.map_or("Hopwell".into(), |id| self.person(id)),
            reason: change.reason.clone(),
            edits: (change.fields.iter())
                // `reason` already describes a change of restrictions.
                .filter(|(name, _)| *name != "restrictions")
                .map(|(name, field)| self.edit(name, field))
                .collect(),
            previous_destination: (replaced
                .filter(|url| *url != link.settings.destination.as_str()))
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
            "split" => "A/B test",
            "fallback_url" => "Fallback",
            "track_conversions" => "Tracks conversions",
            "override_query" => "Visitors’ parameters override",
            "forward_path" => "Passing the path on",
            "path_template" => "Path template",
            "aliases" => "Further aliases",
            "skip_health_checks" => "Health checks off",
            "fallback_when_broken" => "Fallback while broken",
            "card" => "Social card",
            "archived" => "Archived",
            "binned_at" => "In the bin since",
            "external_id" => "External id",
            "owner_id" => "Workspace",
            "status" => "Status",
            other => other,
        };
        let mut texts = [from, to].map(|value| self.value(name, value));
        // Formatting drops details such as seconds. If only those changed, raw values are shown.
        if texts[0] == texts[1] {
            texts = [from, to].map(|value| value.as_str().map_or(value.to_string(), str::to_owned));
        }
        let same = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
        let [from, to] = texts.map(|text| shortened(&text, same));
        Edit { field: field.to_owned(), from, to }
    }

    fn value(&self, name: &str, value: &Value) -> String {
        match value {
            Value::Null => "none".to_owned(),
            Value::Array(items) if items.is_empty() => "none".to_owned(),
            Value::Array(items) => {
                items.iter().map(|item| self.value(name, item)).collect::<Vec<_>>().join(", ")
            }
            Value::Object(_) if name == "card" => {
                let parts = ["title", "description", "image_url"].map(|part| value[part].as_str());
                Vec::from_iter(parts.into_iter().flatten()).join(" · ")
            }
            Value::Object(parts) => {
                let conditions = parts.iter().filter(|(part, _)| *part != "long_url");
                let conditions: Vec<_> = conditions.map(|(_, of)| self.value(name, of)).collect();
                format!("{} ({})", self.value(name, &value["long_url"]), conditions.join("; "))
            }
            Value::Bool(is_so) => if *is_so { "yes" } else { "no" }.to_owned(),
            Value::String(id) if name == "owner_id" => self.workspace(id),
            Value::String(text) => match text.parse() {
                Ok(time) if name.ends_with("_at") => self.frame.time(&time),
                _ => text.clone(),
            },
            other => other.to_string(),
        }
    }

    fn person(&self, id: UserId) -> String {
        match id == self.viewer.caller.user_id() {
            true => "you",
            false => self.emails.get(&id).map_or("another user", Email::as_str),
        }
        .to_owned()
    }

    fn workspace(&self, id: &str) -> String {
        let name = id.parse().ok().and_then(|id: OwnerId| self.workspaces.get(&id));
        name.map_or("another workspace", String::as_str).to_owned()
    }
}

/// Shortens a long value. `same` is the length of the prefix that it shares with the other value.
fn shortened(text: &str, same: usize) -> String {
    let chars: Vec<_> = text.chars().collect();
    if chars.len() <= START_CHARS + STRETCH_CHARS {
        return text.to_owned();
    }
    let from = same.saturating_sub(CHARS_BEFORE_DIFFERENCE).max(START_CHARS);
    let to = chars.len().min(from + STRETCH_CHARS);
    let gap = |is_there: bool| is_there.then_some(&'…');
    (chars[..START_CHARS].iter().chain(gap(from > START_CHARS)))
        .chain(&chars[from..to])
        .chain(gap(to < chars.len()))
        .collect()
}
