//! The first request of a connection, which finds out what the server is and which settings it needs.

use std::time::{Duration, Instant};

use tutti_model::Problem;
use tutti_sql::dialect::CLICKHOUSE_SETTINGS;

use super::http::{Answer, Http, WAKING};
use super::text;

/// Each is sent only where the server has it, the user may change it, and its value is another.
const SETTINGS: [(&str, &str); 15] = [
    // Generated SQL may be as large as Tutti's own limit.
    ("max_parser_depth", "10000"),
    ("max_ast_depth", "10000"),
    ("max_query_size", "33554432"),
    ("max_ast_elements", "5000000"),
    ("max_expanded_ast_elements", "50000000"),
    ("max_subquery_depth", "2000"),
    ("output_format_arrow_compression_method", "none"),
    (BYTES_AS_TEXT, "0"),
    ("output_format_decimal_trailing_zeros", "1"),
    ("output_format_json_quote_64bit_integers", "0"),
    ("cancel_http_readonly_queries_on_client_close", "1"),
    // From 26.7 on, a join on a constant column fails with it.
    ("query_plan_merge_expression_into_join", "0"),
    // A request may land on any replica, and must see what the last one wrote.
    ("select_sequential_consistency", "1"),
    // A load balancer drops a request that stays silent.
    ("send_progress_in_http_headers", "1"),
    ("http_headers_progress_interval_ms", "25000"),
];
pub const BYTES_AS_TEXT: &str = "output_format_arrow_string_as_string";
/// These are sent with single statements, under the same rules.
pub const ISO_TIMES: (&str, &str) = ("date_time_output_format", "iso");
pub const ANY_SIZE: (&str, &str) = ("max_table_size_to_drop", "0");
pub const REPLACING: (&str, &str) = ("replace_running_query", "1");

#[derive(Default)]
pub struct Server {
    pub database: String,
    pub has_narrow_timestamps: bool,
    /// ClickHouse Cloud, whose replicas share their tables.
    pub is_cloud: bool,
    /// The databases whose definitions are replicated, on a server that is not Cloud.
    pub replicated: Vec<String>,
    /// For every statement.
    pub settings: Vec<(&'static str, &'static str)>,
    /// Those that differ, and that the user may not change.
    pub locked: Vec<&'static str>,
}

impl Server {
    pub fn allowed(&self, setting: (&'static str, &'static str)) -> Option<(&'static str, &'static str)> {
        Some(setting).filter(|(name, _)| !self.locked.contains(name))
    }

    pub fn check_platform(&self) -> Result<(), Problem> {
        let needed = CLICKHOUSE_SETTINGS.iter().filter(|(name, _)| self.locked.contains(name));
        let needed = Vec::from_iter(needed.map(|(name, value)| format!("{name} = {value}")));
        if needed.is_empty() {
            return Ok(());
        }
        Err(Problem::error(format!("A job's SQL needs settings that the user may not change: {}.", needed.join(", ")))
            .cure("Read with a Database source step in a job that runs elsewhere, or give the user readonly = 2 or those settings.")
            .outside())
    }
}

/// It has no settings, since it is not known yet which are allowed. An idle service takes a while to wake.
async fn ask(http: &Http, sql: &str) -> Result<Vec<u8>, Problem> {
    let deadline = Instant::now() + WAKING;
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        let request = http.request(sql.to_owned(), &[("default_format", text::FORMAT)]).timeout(left);
        match async { Answer::to(request).await?.heard_by(http).whole().await }.await {
            Err(problem) if problem.cure.as_deref() == Some(super::http::UNAVAILABLE) && left.as_secs() > 2 => {
                tokio::time::sleep(Duration::from_secs(1)).await
            }
            outcome => return outcome,
        }
    }
}

pub async fn greet(http: &Http) -> Result<Server, Problem> {
    let usual = || CLICKHOUSE_SETTINGS.into_iter().chain(SETTINGS);
    let wanted = || usual().chain([ISO_TIMES, ANY_SIZE, REPLACING]);
    let names = Vec::from_iter(wanted().map(|(name, _)| format!("'{name}'"))).join(", ");
    let sql = format!(
        "SELECT currentDatabase(), toYear(toDateTime64('9999-12-31', 6, 'UTC')),
           (SELECT toJSONString(groupArray(name)) FROM system.databases WHERE engine = 'Replicated'),
           toJSONString(groupArray([name, value, toString(readonly)]))
         FROM system.settings WHERE name IN ('cloud_mode', {names})"
    );
    let row = text::rows(&ask(http, &sql).await?, 1, true).rows.pop().and_then(|row| <[_; 4]>::try_from(row).ok());
    let Some([Some(database), Some(last_year), Some(replicated), Some(settings)]) = row else {
        return Err(Problem::error("What answers there is not ClickHouse.")
            .cure("Check that the URL has its HTTP port, usually 8123 or 8443."));
    };
    let found: Vec<[String; 3]> = serde_json::from_str(&settings).unwrap_or_default();
    let differs = |(name, value): (&str, &str), is_locked: &str| {
        found.iter().any(|[own, now, readonly]| own == name && now != value && readonly == is_locked)
    };
    let is_cloud = found.iter().any(|[name, value, _]| name == "cloud_mode" && value == "1");
    Ok(Server {
        database,
        has_narrow_timestamps: last_year != "9999",
        is_cloud,
        replicated: serde_json::from_str(&replicated).ok().filter(|_| !is_cloud).unwrap_or_default(),
        settings: usual().filter(|setting| differs(*setting, "0")).collect(),
        locked: wanted().filter(|setting| differs(*setting, "1")).map(|(name, _)| name).collect(),
    })
}
