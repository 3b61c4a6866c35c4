//! An engine's users, and what they have done.

use rusqlite::params;
use rusqlite::types::Value;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_model::Problem;

use crate::{Store, from_json, now};

/// Each may do all that the earlier ones may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Viewer,
    Operator,
    Designer,
    Admin,
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct User {
    pub name: String,
    pub role: Role,
    pub added_at: String,
    pub revoked: bool,
    /// With none, the token lasts until it is revoked.
    pub expires_at: Option<String>,
    /// To the minute.
    pub last_used_at: Option<String>,
}

impl User {
    pub fn has_expired(&self) -> bool {
        self.expires_at.as_ref().is_some_and(|time| *time <= now())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct AuditEntry {
    pub at: String,
    pub user: String,
    pub command: String,
    /// The job, the connection, the run or the user that it was about.
    pub subject: String,
    /// `done`, `not done` or `refused`.
    pub outcome: String,
}

impl Store {
    /// All, or the one whose token has this hash.
    pub fn users(&self, token_hash: Option<&str>) -> Result<Vec<User>, Problem> {
        let filter = if token_hash.is_some() { "token_hash = ?" } else { "? IS NULL" };
        self.rows(
            &format!(
                "SELECT name, json_quote(role), added_at, token_hash IS NULL, expires_at, last_used_at FROM users WHERE {filter} ORDER BY name"
            ),
            [token_hash],
            |row| {
                Ok(User {
                    name: row.get(0)?,
                    role: from_json(&row.get::<_, String>(1)?)?,
                    added_at: row.get(2)?,
                    revoked: row.get(3)?, expires_at: row.get(4)?, last_used_at: row.get(5)?,
                })
            },
        )
    }

    /// False if a user of this name has a token that works.
    pub fn add_user(
        &self,
        name: &str,
        role: Role,
        token_hash: &str,
        life: Option<std::time::Duration>,
    ) -> Result<bool, Problem> {
        let expires_at =
            life.map(|life| (chrono::Utc::now() + life).to_rfc3339_opts(chrono::SecondsFormat::Millis, true));
        let sql = "INSERT INTO users VALUES (?1, ?2, ?3, ?4, ?5, NULL)
            ON CONFLICT (name) DO UPDATE SET role = ?2, token_hash = ?3, added_at = ?4, expires_at = ?5, last_used_at = NULL
            WHERE token_hash IS NULL OR expires_at <= ?4";
        self.write(|transaction| {
            Ok(transaction.execute(sql, params![name, role.to_string(), token_hash, now(), expires_at])? > 0)
        })
    }

    /// It writes once a minute at most, since those who watch ask every second.
    pub fn note_use(&self, user: &User) -> Result<(), Problem> {
        let (time, minute) = (now(), "2024-03-01T10:00".len());
        if user.last_used_at.as_ref().is_some_and(|last| last.get(..minute) == time.get(..minute)) {
            return Ok(());
        }
        self.write_quickly(|transaction| {
            transaction.execute("UPDATE users SET last_used_at = ? WHERE name = ?", [&time, &user.name]).map(drop)
        })
    }

    pub fn revoke_user(&self, name: &str) -> Result<(), Problem> {
        let admins = "SELECT count(*) = 1 AND max(name = ?) FROM users
            WHERE role = 'admin' AND token_hash IS NOT NULL AND coalesce(expires_at > ?, true)";
        let shown = tutti_model::names::show(name);
        self.write(|transaction| {
            if transaction.query_row(admins, [name, &now()], |row| row.get(0))? {
                return Ok(Err(Problem::error(format!("{shown} is the last admin.")).cure("Add another admin first.")));
            }
            let is_found = transaction.execute("UPDATE users SET token_hash = NULL WHERE name = ?", [name])? > 0;
            Ok(if is_found { Ok(()) } else { Err(Problem::error(format!("There is no user {shown}."))) })
        })?
    }

    /// Takes over another store's users, and its audit log where that is the longer one.
    pub fn take_users_of(&self, other: &Store) -> Result<(), Problem> {
        let all = |sql: &str, width: usize| {
            other.rows(sql, [], |row| (0..width).map(|index| row.get(index)).collect::<rusqlite::Result<Vec<Value>>>())
        };
        let (users, audit) = (all("SELECT * FROM users", 6)?, all("SELECT * FROM audit", 6)?);
        self.write(|transaction| {
            for (how, rows) in [("REPLACE INTO users", users), ("IGNORE INTO audit", audit)] {
                let mut insert = transaction.prepare(&format!("INSERT OR {how} VALUES (?, ?, ?, ?, ?, ?)"))?;
                rows.into_iter().try_for_each(|row| insert.execute(rusqlite::params_from_iter(row)).map(drop))?;
            }
            Ok(())
        })
    }

    pub fn audit(&self, user: &str, command: &str, subject: &str, outcome: &str) -> Result<(), Problem> {
        self.write_quickly(|transaction| {
            transaction
                .execute(
                    "INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)",
                    params![now(), user, command, subject, outcome],
                )
                .map(drop)
        })
    }

    /// Newest first.
    pub fn audit_log(&self, limit: u32) -> Result<Vec<AuditEntry>, Problem> {
        self.rows("SELECT at, user, command, subject, outcome FROM audit ORDER BY id DESC LIMIT ?", [limit], |row| {
            Ok(AuditEntry {
                at: row.get(0)?,
                user: row.get(1)?,
                command: row.get(2)?,
                subject: row.get(3)?,
                outcome: row.get(4)?,
            })
        })
    }
}
