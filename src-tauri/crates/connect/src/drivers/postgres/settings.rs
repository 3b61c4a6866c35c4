//! The settings under which Tutti's SQL is right, for a session or for each transaction.

use tutti_model::Problem;

use super::pooler::Pooled;
use super::{Postgres, dialect};
use crate::config::{Address, FILTERED_ROWS};
use crate::traits::Database;

const REQUIRED: [(&str, &str); 6] = [
    ("TimeZone", "'UTC'"),
    ("DateStyle", "'ISO, YMD'"),
    ("bytea_output", "'hex'"),
    ("client_min_messages", "error"),
    ("extra_float_digits", "3"),
    ("IntervalStyle", "postgres"),
];

/// Not every server has these. The limits are lifted as pg_dump lifts them, since a load may take hours.
const OPTIONAL: [(&str, &str); 6] = [
    ("statement_timeout", "0"),
    ("transaction_timeout", "0"),
    ("idle_in_transaction_session_timeout", "0"),
    ("idle_session_timeout", "0"),
    // So that no firewall drops a silent connection.
    ("tcp_keepalives_idle", "60"),
    // The server ends a statement whose client has died.
    ("client_connection_check_interval", "'1s'"),
];

impl Postgres {
    pub(super) fn set_up(&mut self, address: &Address) -> Result<(), Problem> {
        let (name, optional) =
            (dialect().text(&self.watchdog.remote.name), OPTIONAL.map(|(name, _)| format!("'{name}'")).join(", "));
        // Only a server process that this client has started has its name from the client's first message.
        let greeting = self.texts(&format!(
            "SELECT pg_backend_pid(), current_setting('standard_conforming_strings'), string_agg(name, ' '),
                 bool_or(name = 'application_name' AND source = 'client' AND setting = {name})
             FROM pg_settings WHERE name IN ('application_name', {optional})
               AND (name <> 'client_connection_check_interval' OR version() ILIKE '%linux%')"
        ))?;
        let [process, conforming, known, is_direct] = <[String; 4]>::try_from(greeting.concat()).unwrap_or_default();
        let is_pooled = is_direct != "t" || address.flag(&["pgbouncer"]) == Some(true);
        // Off, a query fails where a policy would filter it.
        let row_security = address.flag(&[FILTERED_ROWS]).unwrap_or(false).to_string();
        let schema = address.option(&["schema", "currentschema"]).map(|schema| dialect().quote(schema));
        let settings = (REQUIRED.into_iter())
            .chain(OPTIONAL.into_iter().filter(|(name, _)| known.split(' ').any(|own| own == *name)))
            .chain([("row_security", &*row_security), ("application_name", &*name)])
            .chain((conforming != "on").then_some(("standard_conforming_strings", "on")))
            .chain(schema.as_deref().map(|schema| ("search_path", schema)));
        let scope = if is_pooled { "LOCAL " } else { "" };
        let settings: String = settings.map(|(name, value)| format!("SET {scope}{name} = {value}; ")).collect();
        if is_pooled {
            self.pooled = Some(Pooled::new(settings));
            return Ok(());
        }
        self.watchdog.remote.process = Some(process);
        self.send(&settings).map(drop)
    }
}
