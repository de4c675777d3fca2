//! A workspace's UTM templates.

use askama::Template;
use hopwell_service::{Error, Service, presets::UtmTemplate};
use serde::Deserialize;

use super::{
    FieldErrors, Form, Frame, Scope, Section, SignedIn, html, link_form::UtmFields, refused,
    urls::QueryParams,
};
use crate::{app::Context, problem::PageResult};

#[derive(Template)]
#[template(path = "dashboard/utm_templates.html")]
struct Templates {
    frame: Frame,
    scope: Scope,
    done: Option<&'static str>,
    templates: Vec<UtmTemplate>,
    fields: Fields,
    errors: FieldErrors,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    owner: String,
    name: String,
    /// Deletes the template of this name, in place of saving one.
    delete: String,
    #[serde(flatten)]
    utm: UtmFields,
}

pub(super) async fn show(context: Context, user: SignedIn, params: QueryParams) -> PageResult {
    let mut page = Templates::read(&context.service, &user).await?;
    page.done = match params.text("done") {
        "save" => Some("Saved."),
        "delete" => Some("The template is deleted. Links that were made with it stay as they are."),
        _ => None,
    };
    if let Some(edited) = page.templates.iter().find(|it| it.name.as_str() == params.text("edit")) {
        (page.fields.name, page.fields.utm) =
            (edited.name.as_str().into(), edited.utm.clone().into());
    }
    Ok(html(&page))
}

pub(super) async fn change(
    context: Context,
    user: SignedIn,
    Form(fields): Form<Fields>,
) -> PageResult {
    let (service, user) =
        (&context.service, user.within_named(&context.service, &fields.owner).await?);
    let owner = user.viewer.scope.workspace()?;
    let save = async || {
        service
            .presets
            .save_utm_template(&user.caller, owner, &fields.utm.as_template(&fields.name)?)
            .await
    };
    let (done, outcome) = match fields.delete.as_str() {
        "" => ("save", save().await),
        name => ("delete", service.presets.delete_utm_template(&user.caller, owner, name).await),
    };
    let Err(error) = outcome else {
        return Ok(
            user.redirect(&user.viewer.scope.params().with("done", done).at("/utm-templates"))
        );
    };
    let errors = FieldErrors::only(FieldErrors::FORM, &error);
    Ok(refused(error, &Templates { fields, errors, ..Templates::read(service, &user).await? }))
}

impl Templates {
    async fn read(service: &Service, user: &SignedIn) -> Result<Self, Error> {
        let scope = user.scope()?.clone();
        let templates = match scope.owners.workspace() {
            Some(owner) => service.presets.utm_templates(&user.caller, owner).await?,
            None => Vec::new(),
        };
        let (frame, fields, errors) =
            (user.frame(Section::Templates), Fields::default(), FieldErrors::default());
        Ok(Self { frame, scope, done: None, templates, fields, errors })
    }
}
