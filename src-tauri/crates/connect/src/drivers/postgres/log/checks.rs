//! What keeps a server's log, or one table, from being followed.

use tutti_model::Problem;
use tutti_sql::Table;

use super::{oid_of, parts_of};
use crate::drivers::postgres::{Postgres, dialect};
use crate::traits::Database;

fn found(row: Vec<String>, all: impl IntoIterator<Item = (String, String)>) -> Vec<Problem> {
    let met = all.into_iter().zip(row).filter(|(_, is_so)| is_so == "t");
    met.map(|((cause, cure), _)| Problem::error(cause).cure(cure).at("changes").outside()).collect()
}

/// `slot` needs no free place if it is there already.
pub fn of_server(postgres: &mut Postgres, slot: Option<&str>) -> Result<Vec<Problem>, Problem> {
    let is_own =
        slot.map_or("starts_with(slot_name, 'tutti_')".into(), |slot| format!("slot_name = {}", dialect().text(slot)));
    // A hosted server gives the right to replicate through a role of its own.
    let mut row = postgres.texts(&format!(
        "SELECT pg_is_in_recovery(), current_setting('server_version_num')::int < 130000, current_setting('wal_level') <> 'logical',
             NOT (rolsuper OR rolreplication OR EXISTS (SELECT FROM pg_roles AS r WHERE pg_has_role(r.oid, 'MEMBER')
                 AND r.rolname IN ('rds_replication', 'neon_superuser'))),
             NOT has_database_privilege(current_database(), 'CREATE'),
             (SELECT count(*) >= current_setting('max_replication_slots')::int AND bool_or({is_own}) IS NOT TRUE FROM pg_replication_slots),
             quote_ident(current_user), quote_ident(current_database()), current_setting('max_replication_slots')::int + 10
         FROM pg_roles WHERE rolname = current_user"
    ))?.concat();
    let [user, database, slots] = <[String; 3]>::try_from(row.split_off(6.min(row.len()))).unwrap_or_default();
    let all = [
        ("The server is a replica, on which no table can be published.".into(), "Connect to its primary.".into()),
        ("Following the log needs PostgreSQL 13 or later.".into(), "Use a watermark column instead.".into()),
        (
            "The server's wal_level is not logical.".into(),
            "Run ALTER SYSTEM SET wal_level = logical, and restart it. On RDS, set rds.logical_replication to 1."
                .into(),
        ),
        (
            format!("The user {user} may not read the log."),
            format!("Run ALTER ROLE {user} REPLICATION. On RDS, run GRANT rds_replication TO {user}."),
        ),
        (
            format!("The user {user} may not create a publication."),
            format!("Run GRANT CREATE ON DATABASE {database} TO {user}."),
        ),
        (
            "The server has no free replication slot.".into(),
            format!(
                "Drop one that is not needed, or run ALTER SYSTEM SET max_replication_slots = {slots} and restart it."
            ),
        ),
    ];
    Ok(found(row, all))
}

pub fn of_table(postgres: &mut Postgres, table: &Table) -> Result<Option<Problem>, Problem> {
    let mut row = postgres.texts(&format!(
        "WITH parts AS (SELECT * FROM pg_class WHERE oid IN ({})),
         anonymous AS (SELECT oid FROM parts WHERE relkind = 'r' AND relreplident <> 'f' AND NOT EXISTS (
             SELECT FROM pg_index WHERE indrelid = parts.oid AND indisvalid AND indimmediate
             AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END))
         SELECT EXISTS (SELECT FROM parts WHERE relkind NOT IN ('r', 'p')), EXISTS (SELECT FROM parts WHERE relpersistence <> 'p'),
             relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid), EXISTS (SELECT FROM anonymous),
             NOT pg_has_role(relowner, 'USAGE'),
             coalesce((SELECT min(oid) FROM anonymous), c.oid)::regclass, relowner::regrole, quote_ident(current_user)
         FROM pg_class AS c WHERE oid = {}",
        parts_of(table),
        oid_of(table)
    ))?.concat();
    let [part, owner, user] = <[String; 3]>::try_from(row.split_off(5.min(row.len()))).unwrap_or_default();
    let name = &table.name;
    let all = [
        (
            format!("{name} is a view or a foreign table, which has no log."),
            "Follow the tables that it reads, or use a watermark column.".into(),
        ),
        (format!("{name} is unlogged."), format!("Run ALTER TABLE {part} SET LOGGED.")),
        (
            format!("Other tables inherit from {name}."),
            "Follow each of those tables, or use a watermark column.".into(),
        ),
        (
            format!("{part} has no replica identity, so publishing it would block its updates and deletes."),
            format!("Give it a primary key, or run ALTER TABLE {part} REPLICA IDENTITY FULL."),
        ),
        (
            format!(
                "Only the owner of {name} may publish it. A member of the owner's role has all its rights, so first give the table another owner if {owner} is an administrator."
            ),
            format!("Run GRANT {owner} TO {user}."),
        ),
    ];
    Ok(found(row, all).into_iter().next())
}
