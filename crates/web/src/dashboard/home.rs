//! The home page: the form that shortens a link, and the list of links.

pub(super) mod deletion;
pub(super) mod list;
pub(super) mod selection;

use askama::Template;
use hopwell_core::{Alias, Destination, Domain, Link, LinkId, PublicUrl};
use hopwell_service::{
    Error, Notice, Service,
    accounts::Author,
    links::{Idempotency, NewLink},
};
use jiff::tz::TimeZone;
use list::List;
use selection::Selection;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    FieldErrors, Form, Frame, Scope, Section, SignedIn,
    builder::{CardPreview, Chips, Offers},
    domains, format, html,
    link_form::{self, LinkFields},
    refused,
    shown_link::ShownLink,
    urls::{self, QueryParams},
};
use crate::{
    app::Context,
    problem::{PageResult, Problem},
};

const NO_LONGER_A_MEMBER: &str = "You are no longer a member of that workspace, so the link was not made. \
    Press Shorten again to make it in your personal workspace.";

#[derive(Template)]
#[template(path = "dashboard/home.html")]
struct Home {
    frame: Frame,
    scope: Scope,
    form: NewLinkForm,
    errors: FieldErrors,
    default_expiry: Option<String>,
    offers: Offers,
    public_url: PublicUrl,
    /// The domains to filter by, and those on which the workspace may create links.
    domains: Vec<(String, String)>,
    open_domains: Vec<(String, String)>,
    made: Option<ShownLink>,
    /// The notices about the link that was just created.
    notices: Vec<Notice>,
    done: Option<String>,
    /// Identifies the deletion that `done` reports, so that it can be undone.
    undo: Option<String>,
    list: List,
    selection: Selection,
    /// Why an action on the selection failed, for each link or for all.
    failures: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct NewLinkForm {
    /// The source of the idempotency key. It is reused after an outage, when the link may exist
    /// although the form failed.
    #[serde(default)]
    pub once: String,
    #[serde(default)]
    pub owner: String,
    #[serde(default)]
    pub alias: String,
    #[serde(default)]
    pub domain: String,
    #[serde(flatten)]
    pub fields: LinkFields,
}

pub(super) async fn show(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let service = &context.service;
    let mut home = Home::new(service, &user, &params).await?;
    if let Ok(key) = urls::referenced(params.text("made"))
        && let Ok(view) = service.links.get(&user.caller, &key).await
    {
        home.notices = service.notices_on_new(&view.link.settings);
        home.made = Some(ShownLink::new(view.link, service.public_url()));
    }
    home.done = selection::outcome(&params);
    home.undo = params.get("undo").map(str::to_owned);
    if let Some(reference) = params.get("duplicate") {
        let link = service.links.get(&user.caller, &urls::referenced(reference)?).await?.link;
        home.fill_in_from(service.links.without_fetched_title(link).await?, service);
    }
    if let Some(url) = params.get("shorten") {
        home.form.fields.long_url = url.to_owned();
        home.form.fields.title = params.text("title").to_owned();
        home.done = Some("Press Shorten to make a link to this page.".into());
    }
    if let Some(host) = params.get("on") {
        home.start_on(service, host, params.text("alias"));
    }
    Ok(html(&home))
}

/// Shows the form filled in, so that its user can confirm it.
pub(super) async fn offer(context: &Context, user: &SignedIn, form: NewLinkForm) -> PageResult {
    let home = Home::new(&context.service, user, &QueryParams::default()).await?;
    let done = Some("You are signed in. Press Shorten to make this link in your account.".into());
    Ok(html(&Home { form, done, ..home }))
}

pub(super) async fn create(
    context: Context,
    user: SignedIn,
    Form(mut form): Form<NewLinkForm>,
) -> PageResult {
    form.fields.apply_utm();
    let (service, mut errors) = (&context.service, FieldErrors::default());
    // A form from somebody who worked alone names no workspace.
    let workspace = if form.owner.is_empty() {
        user.caller.personal_workspace()
    } else {
        form.owner.parse()?
    };
    let user = match user.within(service, workspace.into()).await {
        // The form comes back in the personal workspace, so that nothing typed is lost.
        Err(error @ Error::Denied(_)) => {
            let errors = FieldErrors::only(FieldErrors::FORM, NO_LONGER_A_MEMBER);
            let home = Home::new(service, &user, &QueryParams::default()).await?;
            return Ok(refused(error, &Home { form, errors, ..home }));
        }
        within => within?,
    };
    let mut error = FieldErrors::refusal();
    if let Some(new) = form.checked(service, &user.frame(Section::Links).zone, &mut errors) {
        match service
            .links
            .create(&Author::User(user.caller.clone()), new.in_workspace(workspace), form.once())
            .await
        {
            Ok(view) => {
                let made =
                    user.viewer.scope.params().with("made", &urls::reference(&view.link.key));
                return Ok(user.redirect(&made.at("/")));
            }
            Err(Error::SignedOut) => return Err(Error::SignedOut.into()),
            Err(refusal) => error = refusal,
        }
        errors = link_form::beside_its_field(&error);
    }
    // The form comes back even while storage is down, so that nothing typed is lost.
    let home = match Home::new(service, &user, &QueryParams::default()).await {
        Ok(home) => home,
        Err(_) => Home::around(List::default(), Offers::default(), service, &user),
    };
    let form = form.again_after(&error);
    Ok(refused(error, &Home { form, errors, ..home }))
}

impl Home {
    async fn new(
        service: &Service,
        user: &SignedIn,
        params: &QueryParams,
    ) -> Result<Self, Problem> {
        let user = &user.within_named(service, params.text("owner")).await?;
        let offers = Offers::read(service, user).await;
        Ok(Self::around(List::read(service, user, params, &offers).await?, offers, service, user))
    }

    fn around(list: List, offers: Offers, service: &Service, user: &SignedIn) -> Self {
        let frame = user.frame(Section::Links);
        Self {
            default_expiry: service.default_expiry().map(|at| frame.date(&at)),
            offers,
            public_url: service.public_url().clone(),
            undo: None,
            domains: domains::offered(service, None),
            open_domains: domains::offered(service, user.viewer.scope.owners.workspace()),
            scope: user.viewer.scope.clone(),
            frame,
            form: NewLinkForm::blank(),
            errors: FieldErrors::default(),
            made: None,
            notices: Vec::new(),
            done: None,
            list,
            selection: Selection::default(),
            failures: Vec::new(),
        }
    }

    /// Starts a new link with the settings of another, apart from its code, password and status.
    fn fill_in_from(&mut self, Link { key, mut settings, .. }: Link, service: &Service) {
        settings.expires_at.take_if(|expiry| *expiry <= service.now());
        (settings.paused, settings.extra.archived) = (false, false);
        self.form.fields = LinkFields::of(&settings, &self.frame.zone);
        self.form.domain = self.public_url.host_of(&key.domain).to_owned();
        self.done = Some(format!(
            "The form has the settings of {}. Press Shorten to make the new link.",
            key.name()
        ));
        if settings.campaign.password.is_some() {
            let advice =
                "A password cannot be copied. Type one, or the new link is open to everybody.";
            self.errors = FieldErrors::only("link_password", advice);
        }
    }

    /// Without the domain, the alias is left out too, so that it does not become a public link.
    fn start_on(&mut self, service: &Service, host: &str, alias: &str) {
        let settings = service.domains.named(host).map(|domain| service.domains.settings(&domain));
        if settings.is_ok_and(|it| !it.is_retired && it.is_open_to(self.scope.owners.workspace())) {
            (self.form.domain, self.form.alias) = (host.to_owned(), alias.to_owned());
            self.done = Some(format!("Paste a destination for the new link on {host}."));
        } else {
            let advice = "This workspace cannot make links on that domain. Switch to one that can.";
            self.errors = FieldErrors::only("alias", advice);
        }
    }

    fn chips(&self) -> Chips {
        Chips::of(&self.form.fields, false, self.default_expiry.as_deref())
    }

    fn card(&self) -> CardPreview {
        CardPreview::of(&self.form.fields, &self.frame)
    }

    /// Returns what the short link starts with, where there is no domain to choose.
    fn base(&self) -> String {
        format::readable(&self.public_url.to_string())
    }

    /// Whether the viewer's next action is probably to paste a URL.
    fn awaits_paste(&self) -> bool {
        self.made.is_none()
            && self.done.is_none()
            && self.errors.is_empty()
            && self.failures.is_empty()
            && self.list.params.without(&["owner"]).is_empty()
    }
}

impl NewLinkForm {
    pub fn blank() -> Self {
        Self { once: LinkId::generate().to_string(), ..Self::default() }
    }

    /// Prepares the form to be shown again. After an outage it keeps `once`, so that a retry finds
    /// the link if it was created.
    pub fn again_after(self, error: &Error) -> Self {
        if matches!(error, Error::Store(_)) {
            self
        } else {
            Self { once: Self::blank().once, ..self }
        }
    }

    pub fn checked(
        &self,
        service: &Service,
        zone: &TimeZone,
        errors: &mut FieldErrors,
    ) -> Option<NewLink> {
        let blank = LinkFields { long_url: self.fields.long_url.clone(), ..Default::default() };
        let destination = errors.check("long_url", Destination::of_link(&self.fields.long_url));
        let options = self.fields.changes_from(&blank, zone, errors);
        let alias = Some(self.alias.trim()).filter(|alias| !alias.is_empty());
        let alias = errors.check("alias", alias.map(Alias::parse).transpose())?;
        let domain = match self.domain.as_str() {
            "" => Domain::DEFAULT,
            host => errors.check(FieldErrors::FORM, service.domains.named(host))?,
        };
        errors.is_empty().then_some(NewLink::new(domain, alias, destination?, options))
    }

    /// Returns the idempotency key. It covers all fields, because people go back to a form and type
    /// something else.
    pub fn once(&self) -> Option<Idempotency> {
        let hash = Sha256::digest(serde_json::to_vec(self).ok().filter(|_| !self.once.is_empty())?);
        Idempotency::new(&format!("form {}", hex::encode(hash)), hash.into()).ok()
    }
}
