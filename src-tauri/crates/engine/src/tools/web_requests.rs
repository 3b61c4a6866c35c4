//! Setting up a REST step: from a pasted URL or command, and by a look at the first reply.

use serde::Serialize;
use ts_rs::TS;
use tutti_connect::registry::{PastedRequest, read_pasted};
pub use tutti_connect::traits::FirstReply;
use tutti_model::{Cancel, Job, Problem, Settings, Step, names};
use tutti_sql::extraction::Origin;
use tutti_sql::{Body, Relation, Vendor};

use super::preview::preview_step;
use crate::analysis::offline::Offline;
use crate::plan::Plan;
use crate::plan::binding::BindInputs;
use crate::project::Project;
use crate::project::connection_forms::ConnectionForm;

#[derive(Serialize, TS)]
pub struct PastedStep {
    /// They name a connection if the project has one to that server.
    #[ts(type = "Record<string, unknown>")]
    pub settings: Settings,
    /// The one to add otherwise, with the secrets that were pasted.
    pub connection: Option<ConnectionForm>,
}

pub fn read_pasted_request(project: &Project, text: &str) -> Result<PastedStep, Problem> {
    let pasted = read_pasted(text)?;
    let (has_secret, PastedRequest { connection: values, mut settings, .. }) = (pasted.has_secret(), pasted);
    let whole = format!("{}{}", values["url"], settings["path"].as_str().unwrap_or_default());
    let rest = |url: &str| {
        whole
            .strip_prefix(url.split('?').next()?.trim_end_matches('/'))
            .filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
    };
    // A connection that signs in nowhere would lose the pasted secret.
    let signs_in = |name: &str| {
        project.connections().get(name).and_then(|known| ConnectionForm::of(&known)).is_ok_and(|form| {
            form.has_secret
                || ["token", "api_key", "user", "client_id"].iter().any(|key| form.values.contains_key(*key))
        })
    };
    let known = project.connections().list()?.into_iter().filter(|known| !has_secret || signs_in(&known.name));
    let known = known.filter_map(|known| Some((rest(&known.url)?, known.name)));
    let Some((path, name)) = known.min_by_key(|(path, _)| path.len()) else {
        let connection = Some(ConnectionForm { kind: Vendor::Web.name().into(), values, has_secret: false });
        return Ok(PastedStep { settings, connection });
    };
    settings.extend([("connection".to_owned(), name.into()), ("path".to_owned(), path.into())]);
    Ok(PastedStep { settings, connection: None })
}

/// Of a REST step. With an input, it is that to the input's first row.
pub fn first_reply(project: &Project, job: &Job, step: &str, cancel: &Cancel) -> Result<FirstReply, Vec<Problem>> {
    let (plan, index) = (Plan::new(project, job, &Default::default())?, job.position(step)?);
    let input = job.steps[index].from.first().filter(|input| !Step::is_open(input));
    let first =
        input.map(|input| preview_step(project, job, input, 1, cancel, &|_| {})).transpose()?.unwrap_or_default();
    let inputs = plan.inputs(index, |_| Some(Relation::new(first.columns.clone(), Body::Unknown)));
    let catalog = &Offline::for_editing(&plan, cancel);
    let binding = plan
        .bind(index, BindInputs { inputs: &inputs, stream: None, files: None, variables: &plan.variables, catalog });
    let Some(extraction) = binding.bound.stream.or(binding.bound.requests) else { return Err(binding.problems) };
    let Origin::Web(request) = &extraction.origin else {
        return Err(Problem::error("This is not a REST step.").into());
    };
    let value = |name: &String| {
        let position = first.columns.iter().position(|column| column.name == *name);
        position.and_then(|position| first.rows.first()?[position].clone()).ok_or_else(|| {
            Problem::error(format!("The input's first row has no value in {}.", names::show(name)))
                .cure("Filter the input.")
        })
    };
    let values = request.inputs.iter().map(value).collect::<Result<Vec<_>, _>>()?;
    Ok(plan.link_to(&extraction.connection)?.read(cancel, &|_| {})?.first_reply(request, &values)?)
}
