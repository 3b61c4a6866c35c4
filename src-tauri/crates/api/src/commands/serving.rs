//! An engine's own affairs: its users, its schedules and its backups.

use std::path::PathBuf;
use std::sync::Arc;

use base64::Engine;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;
use tutti_engine::daemon::{Daemon, DaemonSettings, Delivery, Overview, project_overview, test_alert};
use tutti_engine::workspace::backup::back_up;
use tutti_model::schedule::{Alert, Schedule};
use tutti_model::{Problem, names};
use tutti_store::{AuditEntry, Role, User};

use super::{Named, Nothing};
use crate::{Api, Reply};

#[derive(Serialize, Deserialize, TS)]
pub struct AddUser {
    pub name: String,
    pub role: Role,
    /// How long the token lasts, such as `90d`, or `never` for no end. A year unless set.
    #[serde(default)]
    #[ts(optional = nullable)]
    pub expires: Option<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct TestAlert {
    /// The job's.
    pub name: String,
    /// One entry of its `alerts`, saved or not.
    pub alert: Value,
}

#[derive(Serialize, Deserialize, TS)]
pub struct DismissAlert {
    pub id: i64,
}

#[derive(Serialize, Deserialize, TS)]
pub struct Limited {
    pub limit: u32,
}

#[derive(Serialize, Deserialize, TS)]
pub struct DescribeSchedule {
    pub schedule: Value,
}

#[derive(Serialize, Deserialize, TS)]
pub struct ScheduleInfo {
    pub description: String,
    /// Its next times, with their own zone's offset.
    pub next: Vec<String>,
}

#[derive(Serialize, Deserialize, TS)]
pub struct BackUp {
    pub folder: PathBuf,
}

impl Api {
    /// From now on this is an engine. The caller runs the daemon.
    pub fn become_engine(&self, settings: DaemonSettings) -> Reply<Arc<Daemon>> {
        let daemon = Daemon::new(self.project()?, settings, self.shutdown.clone())?;
        Ok(self.daemon.get_or_init(|| daemon).clone())
    }

    pub fn overview(&self, _: Nothing) -> Reply<Overview> {
        Ok(project_overview(&*self.project()?, self.daemon.get().map(|daemon| &**daemon))?)
    }

    pub fn describe_schedule(&self, DescribeSchedule { schedule }: DescribeSchedule) -> Reply<ScheduleInfo> {
        let schedule = Schedule::parse(&schedule)?;
        let times = std::iter::successors(Some(std::time::SystemTime::now().into()), |time| schedule.next(*time))
            .skip(1)
            .take(5);
        Ok(ScheduleInfo {
            description: schedule.describe(),
            next: times.map(|time| time.with_timezone(&schedule.time_zone).to_rfc3339()).collect(),
        })
    }

    pub fn test_alert(&self, TestAlert { name, alert }: TestAlert) -> Reply<Vec<Delivery>> {
        let daemon = self.daemon.get().map(|daemon| &**daemon);
        Ok(test_alert(&*self.project()?, &name, &Alert::parse(&alert)?, daemon, &self.shutdown)?)
    }

    /// Gives up one that has not been delivered.
    pub fn dismiss_alert(&self, DismissAlert { id }: DismissAlert) -> Reply<()> {
        Ok(self.project()?.store.forget_alert(id)?)
    }

    pub fn list_users(&self, _: Nothing) -> Reply<Vec<User>> {
        Ok(self.project()?.store.users(None)?)
    }

    /// Gives the token, of which only a hash is kept.
    pub fn add_user(&self, AddUser { name, role, expires }: AddUser) -> Reply<String> {
        let life = Some(expires.as_deref().unwrap_or("365d")).filter(|life| *life != "never");
        let life = life.map(tutti_model::duration::parse).transpose().map_err(|problem| problem.at("expires"))?;
        if !(1..=100).contains(&name.len()) || name.trim() != name || name.contains(char::is_control) {
            return Err(Problem::error("That cannot be a user's name.")
                .cure("Use up to 100 letters.")
                .at("name")
                .into());
        }
        let random = ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new())
            .map_err(|_| Problem::error("The system gives no random numbers.").outside())?;
        let token = format!("tutti_{}", base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(random.expose()));
        let taken = || {
            Problem::error(format!("There is already a user {}.", names::show(&name)))
                .cure("Revoke that user first, and add the user again to give it a new token or role.")
                .at("name")
        };
        Ok(self
            .project()?
            .store
            .add_user(&name, role, &crate::access::hash(&token), life)?
            .then_some(token)
            .ok_or_else(taken)?)
    }

    pub fn revoke_user(&self, Named { name }: Named) -> Reply<()> {
        Ok(self.project()?.store.revoke_user(&name)?)
    }

    /// Newest first.
    pub fn audit_log(&self, Limited { limit }: Limited) -> Reply<Vec<AuditEntry>> {
        Ok(self.project()?.store.audit_log(limit)?)
    }

    pub fn back_up(&self, BackUp { folder }: BackUp) -> Reply<()> {
        let project = self.project()?;
        Ok(back_up(&project, &project.root.join(folder), &self.shutdown, &self.tell)?)
    }
}
