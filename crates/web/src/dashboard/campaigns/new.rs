//! The form that makes a campaign, or adds channels to one.

use askama::Template;
use hopwell_core::{Destination, Label};
use hopwell_service::{
    Error, Service,
    accounts::Action,
    campaigns::{Channel, NewCampaign},
};
use serde::Deserialize;

use crate::{
    app::Context,
    dashboard::{
        FieldErrors, Form, Frame, Scope, Section, SignedIn, domains, html,
        link_form::{self, LinkFields},
        refused,
        urls::QueryParams,
    },
    problem::{PageResult, Problem},
};

#[derive(Template)]
#[template(path = "dashboard/new_campaign.html")]
struct CampaignForm {
    frame: Frame,
    scope: Scope,
    channels: Vec<Channel>,
    domains: Vec<(String, String)>,
    fields: Fields,
    errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::dashboard) struct Fields {
    owner: String,
    name: String,
    long_url: String,
    channel: Vec<String>,
    /// Further channels, with commas between them.
    others: String,
    domain: String,
    alias: String,
    zone: String,
    expires_at: String,
    expires_at_time: String,
    fallback_url: String,
    /// The links' fields as they were filled in from an existing campaign, in JSON.
    drawn: String,
}

impl Fields {
    fn of_links(&self) -> LinkFields {
        let [zone, expires_at, expires_at_time, fallback_url] =
            [&self.zone, &self.expires_at, &self.expires_at_time, &self.fallback_url]
                .map(String::clone);
        LinkFields { zone, expires_at, expires_at_time, fallback_url, ..LinkFields::default() }
    }
}

/// With `tag`, the form is filled in from that campaign and its first link.
pub(in crate::dashboard) async fn show(
    context: Context,
    user: SignedIn,
    params: QueryParams,
) -> PageResult {
    let (service, mut page) =
        (&context.service, CampaignForm::read(&context.service, &user).await?);
    if let Some(name) = params.get("tag") {
        let owner = page.scope.workspace()?;
        let campaign = service.campaigns.get(&user.caller, owner, name).await?;
        let (links, _) = service.campaigns.links_of(&user.caller, owner, name).await?;
        if let Some(first) = links.iter().find(|view| campaign.has_made(view)) {
            let LinkFields { expires_at, expires_at_time, fallback_url, .. } =
                LinkFields::of(&first.link.settings, &page.frame.zone);
            let domain = service.public_url().host_of(&first.link.key.domain).to_owned();
            page.fields =
                Fields { domain, expires_at, expires_at_time, fallback_url, ..page.fields };
            page.fields.drawn = serde_json::json!(page.fields.of_links()).to_string();
        }
        page.fields.alias = campaign.alias_prefix;
        (page.fields.name, page.fields.long_url) =
            (campaign.name, campaign.long_url.as_str().to_owned());
    }
    Ok(html(&page))
}

pub(in crate::dashboard) async fn create(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (service, user) =
        (&context.service, user.within_named(&context.service, &fields.owner).await?);
    let mut page = CampaignForm { fields, ..CampaignForm::read(service, &user).await? };
    let Some(new) = page.checked(service) else {
        return Ok(refused(FieldErrors::refusal(), &page));
    };
    let owner = page.scope.workspace()?;
    match service.campaigns.create(&user.caller, owner, &new).await {
        Ok((campaign, _)) => Ok(user.redirect(
            &page.scope.params().with("tag", &campaign.name).with("done", "create").at("/campaign"),
        )),
        Err(error @ Error::SignedOut) => Err(error.into()),
        Err(error) => {
            page.errors = link_form::beside_its_field(&error);
            Ok(refused(error, &page))
        }
    }
}

impl CampaignForm {
    async fn read(service: &Service, user: &SignedIn) -> Result<Self, Problem> {
        let scope = user.scope()?.clone();
        let owner = scope.workspace()?;
        user.caller.may(Action::Edit, owner)?;
        Ok(Self {
            frame: user.frame(Section::Campaigns),
            channels: service.campaigns.channels(&user.caller, owner).await?,
            domains: domains::offered(service, Some(owner)),
            fields: Fields::default(),
            errors: FieldErrors::default(),
            scope,
        })
    }

    fn checked(&mut self, service: &Service) -> Option<NewCampaign> {
        let Self { fields, errors, .. } = self;
        let destination = errors.check("long_url", Destination::of_link(&fields.long_url));
        let name = errors.check("name", Label::name_of("campaign", &fields.name));
        let names = Vec::from_iter(
            fields.channel.iter().cloned().chain(link_form::split_tags(&fields.others)),
        );
        errors.check(
            "channel",
            if names.is_empty() { Err("Tick at least one channel.") } else { Ok(()) },
        );
        let channels = errors.check(
            "others",
            names.iter().map(|name| Channel::named(name, &self.channels)).collect::<Result<_, _>>(),
        );
        let domain = (!fields.domain.is_empty()).then(|| service.domains.named(&fields.domain));
        let domain = errors.check("domain", domain.transpose());
        let drawn = serde_json::from_str(&fields.drawn).unwrap_or_default();
        let options = fields.of_links().changes_from(&drawn, &self.frame.zone, errors);
        let alias_prefix = Some(fields.alias.trim().to_owned())
            .filter(|prefix| !prefix.is_empty() || !fields.drawn.is_empty());
        let new = NewCampaign {
            name: name?,
            destination: destination?,
            channels: channels?,
            domain: domain?,
            alias_prefix,
            options,
        };
        errors.is_empty().then_some(new)
    }

    fn is_ticked(&self, channel: &Channel) -> bool {
        self.fields.channel.iter().any(|name| channel.is_named(name))
    }
}
