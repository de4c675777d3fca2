//! `hopwell convert`.

use std::io;

use anyhow::Result;
use clap::Args;
use reqwest::Method;
use serde_json::{Value, json};

use super::{api::Api, args::Connection, tables};
use crate::output;

#[derive(Args)]
pub struct Convert {
    /// The value of hw_click that the visitor arrived with
    #[arg(allow_hyphen_values = true)]
    token: String,
    /// The kind of conversion, such as signup or sale
    event: String,
    /// Your own id for it, such as an order's number; a repeat of it counts once
    #[arg(long)]
    id: Option<String>,
    /// In the currency's smallest unit, such as 1999 for 19.99
    #[arg(long, requires = "currency")]
    value: Option<u64>,
    /// An ISO 4217 code, such as EUR
    #[arg(long, requires = "value")]
    currency: Option<String>,
    #[command(flatten)]
    pub connection: Connection,
}

impl Convert {
    pub async fn fetch(&self, api: &Api) -> Result<Value> {
        let Self { token, event, id, value, currency, .. } = self;
        let body = json!({ "click": token, "event": event, "id": id, "value": value, "currency": currency });
        api.send(Method::POST, "conversions", &body).await
    }
}

pub fn print(conversion: &Value) -> io::Result<()> {
    let columns = [
        ("LINK", "short_url"),
        ("EVENT", "event"),
        ("VALUE", "value"),
        ("CURRENCY", "currency"),
        ("REPORTED", "created_at"),
    ];
    if conversion["is_repeat"] == true {
        output::line("This conversion was reported before, and stays as it was:")?;
    }
    tables::columns(&json!([conversion]), columns)
}
