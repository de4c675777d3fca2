//! What a marketing team uses: campaigns, tags, the bin, fallbacks, social cards and branding.

mod bin;
mod campaigns;
mod cards;
mod command_line;
mod dashboard;
mod fallbacks;
mod images;
mod tags;

use crate::support::*;

const SLACK: &str = "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)";

async fn visit_as(app: &Caller, path: &str, user_agent: &str) -> Answer {
    Answer::to(app.anonymous(Method::GET, path).header("user-agent", user_agent)).await
}

async fn codes(app: &Caller, query: &str) -> Vec<String> {
    app.get(&format!("links?{query}")).await.expect(200).each("links", "short_code")
}
