//! Setting up web APIs, and looking after the slots in change logs.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
pub use tutti_engine::project::log_slots::LogSlot;
use tutti_engine::tools::web_requests::{self, read_pasted_request};
pub use tutti_engine::tools::web_requests::{FirstReply, PastedStep};
use tutti_model::Cancel;

use super::{CountRows, Named, PastedUrl};
use crate::{Api, Reply};

#[derive(Serialize, Deserialize, TS)]
pub struct ListSlots {
    pub job: Option<String>,
}

impl Api {
    /// A URL or a `curl` command, as a REST step's settings. It asks no server.
    pub fn read_request(&self, PastedUrl { url }: PastedUrl) -> Reply<PastedStep> {
        Ok(read_pasted_request(&*self.project()?, &url)?)
    }

    /// Makes a REST step's first request.
    pub fn first_reply(&self, CountRows { job, step, token }: CountRows) -> Reply<FirstReply> {
        self.cancellable(&token, |project, cancel| web_requests::first_reply(project, &job, &step, cancel))
    }

    /// It asks each slot's server.
    pub fn list_slots(&self, ListSlots { job }: ListSlots) -> Reply<Vec<LogSlot>> {
        Ok(self.project()?.log_slots().list(job.as_deref(), &Cancel::default())?)
    }

    pub fn drop_slot(&self, Named { name }: Named) -> Reply<()> {
        Ok(self.project()?.log_slots().remove(&name, &Cancel::default())?)
    }
}
