// The platforms in whose SQL a job may be written.
import { useDocument } from "./store";

export const DIALECTS = [
  { value: "duckdb", label: "DuckDB" },
  { value: "postgres", label: "PostgreSQL" },
  { value: "redshift", label: "Redshift" },
  { value: "snowflake", label: "Snowflake" },
  { value: "clickhouse", label: "ClickHouse" },
  { value: "spark", label: "Spark" },
];

export const dialectLabel = (dialect: string) => DIALECTS.find(({ value }) => value === dialect)?.label ?? dialect;

/** Undefined while the open job is in Tutti's own SQL. */
export const useDialectLabel = () => useDocument(({ job }) => (job?.dialect ? dialectLabel(job.dialect) : undefined));
