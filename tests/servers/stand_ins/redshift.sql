-- Redshift's functions and system views, as its manual describes them.
SET search_path = pg_catalog;

CREATE FUNCTION dateadd(unit text, n bigint, t timestamp) RETURNS timestamp IMMUTABLE RETURN t + n * CAST('1 ' || unit AS interval);
CREATE FUNCTION datediff(unit text, a timestamp, b timestamp) RETURNS bigint IMMUTABLE
  RETURN CASE unit WHEN 'microsecond' THEN extract(epoch FROM b - a) * 1000000 ELSE floor(extract(epoch FROM b)) - floor(extract(epoch FROM a)) END;
CREATE FUNCTION convert_timezone(source text, target text, t timestamp) RETURNS timestamp IMMUTABLE
  RETURN t AT TIME ZONE source AT TIME ZONE target;
CREATE FUNCTION to_varbyte(s text, format text) RETURNS bytea IMMUTABLE
  RETURN CASE format WHEN 'utf8' THEN convert_to(s, 'UTF8') ELSE decode(s, format) END;
CREATE FUNCTION from_varbyte(b bytea, format text) RETURNS text IMMUTABLE
  RETURN CASE format WHEN 'utf8' THEN convert_from(b, 'UTF8') ELSE replace(encode(b, format), chr(10), '') END;
CREATE FUNCTION sha2(s text, bits int) RETURNS text IMMUTABLE RETURN encode(sha256(convert_to(s, 'UTF8')), 'hex');
CREATE FUNCTION middle(items float8[]) RETURNS float8 IMMUTABLE
  RETURN (SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY item) FROM unnest(items) AS item);
CREATE AGGREGATE median(float8) (sfunc = array_append, stype = float8[], finalfunc = middle);

-- A Perl pattern in PostgreSQL's spelling: its flags in front, and \y for \b.
CREATE FUNCTION from_perl(pattern text) RETURNS text IMMUTABLE RETURN CASE WHEN pattern LIKE '%(?i)%' THEN '(?i)' ELSE '' END
  || regexp_replace(regexp_replace(pattern, '\(\?[is]\)', '', 'g'), '(?<!\\)((?:\\\\)*)\\b', '\1\\y', 'g');
CREATE FUNCTION redshift_regexp_instr(s text, pattern text, int, int, int, text) RETURNS int IMMUTABLE RETURN regexp_instr(s, from_perl(pattern));
CREATE FUNCTION redshift_regexp_count(s text, pattern text, int, text) RETURNS int IMMUTABLE RETURN regexp_count(s, from_perl(pattern));
CREATE FUNCTION redshift_regexp_replace(s text, pattern text, new text, int DEFAULT 1, text DEFAULT '') RETURNS text IMMUTABLE
  RETURN regexp_replace(s, from_perl(replace(pattern, '\A.*?\K', '')), replace(regexp_replace(new, '(?<!\\)\$([0-9&])', '\\\1', 'g'), '\$', '$'),
    CASE WHEN strpos(pattern, '\A.*?\K') > 0 THEN '' ELSE 'g' END);

CREATE FUNCTION json_parse(s text) RETURNS json IMMUTABLE RETURN CAST(s AS json);
CREATE FUNCTION json_serialize(j json) RETURNS text IMMUTABLE RETURN btrim(CAST(j AS text));
CREATE DOMAIN super_string AS text;
CREATE FUNCTION json_serialize(s super_string) RETURNS text IMMUTABLE RETURN CAST(to_json(CAST(s AS text)) AS text);
CREATE FUNCTION super_text(j json) RETURNS text IMMUTABLE RETURN j #>> '{}';
CREATE FUNCTION split_to_array(s text, separator text) RETURNS json IMMUTABLE RETURN to_json(string_to_array(s, separator));
CREATE FUNCTION unnest_super(j json) RETURNS TABLE (item json, place bigint) IMMUTABLE LANGUAGE sql
  AS 'SELECT value, ordinality - 1 FROM json_array_elements(j) WITH ORDINALITY';
CREATE FUNCTION can_json_parse(s text) RETURNS boolean IMMUTABLE STRICT LANGUAGE plpgsql
  AS 'BEGIN RETURN CAST(s AS json) IS NOT NULL; EXCEPTION WHEN data_exception THEN RETURN false; END';
CREATE FUNCTION redshift_json_extract_path_text(s text, key text, boolean) RETURNS text IMMUTABLE
  RETURN CASE WHEN can_json_parse(s) THEN coalesce(CAST(s AS json) ->> key, '') END;
CREATE FUNCTION redshift_json_extract_array_element_text(s text, place int, boolean) RETURNS text IMMUTABLE
  RETURN CASE WHEN can_json_parse(s) THEN CAST(s AS json) ->> place END;
CREATE FUNCTION redshift_json_array_length(s text, boolean) RETURNS int IMMUTABLE
  RETURN CASE WHEN s LIKE '[%' THEN json_array_length(CAST(s AS json)) END;

SET search_path = information_schema;

CREATE VIEW svv_tables AS SELECT table_schema, table_name, table_type FROM tables WHERE table_type <> 'LOCAL TEMPORARY';
CREATE VIEW svv_columns AS
  SELECT table_schema, table_name, column_name, ordinal_position, replace(data_type, 'bytea', 'binary varying') AS data_type,
    character_maximum_length, numeric_precision, numeric_scale,
    CASE is_identity WHEN 'YES' THEN 'default_identity(1, 0, ''1,1''::text)' ELSE column_default END AS column_default,
    col_description(CAST(format('%I.%I', table_schema, table_name) AS regclass), CAST(dtd_identifier AS int)) AS remarks
  FROM columns;
-- A statistics target of 1 stands for the encoding BYTEDICT.
CREATE VIEW svv_redshift_columns AS
  SELECT table_catalog AS database_name, table_schema AS schema_name, table_name, column_name, column_default, is_nullable,
    CASE attstattarget WHEN 1 THEN 'bytedict' ELSE 'lzo' END AS encoding
  FROM columns JOIN pg_attribute ON attrelid = CAST(format('%I.%I', table_schema, table_name) AS regclass) AND attname = column_name;
CREATE VIEW sys_query_history AS
  SELECT pid AS session_id, application_name AS query_label, query AS query_text,
    CASE state WHEN 'active' THEN 'running' ELSE 'success' END AS status
  FROM pg_stat_activity WHERE datname = current_database();
CREATE VIEW sys_session_history AS SELECT pid AS session_id, 'active' AS status, backend_start AS start_time FROM pg_stat_activity;
CREATE TABLE sys_load_error_detail (
  file_name text, line_number bigint, column_name text, error_message text,
  session_id int DEFAULT pg_backend_pid(), start_time timestamp DEFAULT clock_timestamp()
);
