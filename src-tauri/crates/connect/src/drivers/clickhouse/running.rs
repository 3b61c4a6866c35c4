//! Finding and stopping statements that are running, on any replica and with few grants.

use std::time::Duration;

use tutti_model::Problem;

use super::greeting::REPLACING;
use super::http::{Answer, FINAL, Http, STILL_RUNNING};
use crate::net::watchdog::Remote;

impl Http {
    /// `None` if the server refuses it.
    async fn aside(&self, sql: String) -> Result<Option<Vec<u8>>, Problem> {
        match async { Answer::to(self.bare(sql)).await?.heard_by(self).whole().await }.await {
            Err(problem) if problem.is_outage => Err(problem),
            answer => Ok(answer.ok()),
        }
    }

    /// Where running statements are listed, the widest place first.
    pub fn process_lists(&self) -> &'static [&'static str] {
        let lists = &["clusterAllReplicas('default', system.processes)", "system.processes"];
        &lists[usize::from(!self.server.is_cloud)..]
    }

    /// Whether a statement's id starts so. `None` if the user may not see that.
    async fn is_listed(&self, prefix: &str) -> Result<Option<bool>, Problem> {
        for list in self.process_lists() {
            if let Some(rows) =
                self.aside(format!("SELECT 1 FROM {list} WHERE startsWith(query_id, '{prefix}')")).await?
            {
                return Ok(Some(!rows.is_empty()));
            }
        }
        Ok(None)
    }

    /// A node refuses a second statement with the same id, or lets it replace the first. Neither needs a grant.
    async fn is_id_taken(&self, id: &str, replaces: bool) -> Result<bool, Problem> {
        let replacing = self.server.allowed(REPLACING).filter(|_| replaces);
        match Answer::to(self.bare("SELECT 1").query(&[("query_id", id)]).query(replacing.as_slice())).await {
            Err(problem) if problem.cure.as_deref() == Some(STILL_RUNNING) => Ok(true),
            answer => answer?.heard_by(self).whole().await.map(|_| false),
        }
    }

    /// Stops the statements whose id starts so, and waits until they have stopped. False if the user may not.
    pub async fn kill(&self, prefix: &str) -> Result<bool, Problem> {
        let mut is_killed = false;
        for place in &["ON CLUSTER default ", ""][usize::from(!self.server.is_cloud)..] {
            let sql = format!(
                "KILL QUERY {place}WHERE startsWith(query_id, '{prefix}') AND NOT endsWith(query_id, '{FINAL}') SYNC"
            );
            is_killed = is_killed || self.aside(sql).await?.is_some();
        }
        while is_killed && self.is_listed(prefix).await? == Some(true) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(is_killed)
    }

    /// The same for the connection with this tag, whose last statement may be making a write final.
    pub async fn settle(&self, tag: &str) -> Result<(), Problem> {
        let is_killed = self.kill(&format!("{tag}_")).await?;
        while !is_killed && self.is_id_taken(&format!("{tag}{FINAL}"), false).await? {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(())
    }
}

impl Remote for Http {
    const TITLE: &str = "ClickHouse";

    async fn stop(&self) {
        if self.kill(&format!("{}_", self.tag)).await == Ok(false) && !self.is_final.get() {
            let _ = self.is_id_taken(&self.query_id(), true).await;
        }
    }

    /// A statement that cannot send or receive ends after the server's own timeout.
    async fn is_working(&self) -> Result<bool, Problem> {
        // The statement may be on another node than the one that answers. There, TCP's keepalive notices a loss.
        Ok(self.is_id_taken(&self.query_id(), false).await? || self.server.is_cloud || self.has_many_nodes.get())
    }
}
