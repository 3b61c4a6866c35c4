-- Snowflake's functions, as its manual describes them, where fakesnow lacks one or gives another result.
CREATE MACRO sf_regexp_instr(s, pattern, a, b, c, flags) AS CAST(regexp_matches(s, '(?' || flags || ')' || pattern) AS INTEGER);
CREATE MACRO sf_regexp_count(s, pattern, a, flags) AS len(regexp_extract_all(s, '(?' || flags || ')' || pattern));
CREATE MACRO sf_regexp_replace(s, pattern, new, a, b, flags) AS regexp_replace(s, '(?' || flags || ')' || pattern, new, CASE b WHEN 0 THEN 'g' ELSE '' END);
CREATE MACRO sf_upper(s) AS upper(replace(s, 'ß', 'SS'));
CREATE MACRO sf_random() AS CAST(random() * 9e18 AS BIGINT);
CREATE MACRO sf_bitand(a, b) AS a & b;
CREATE MACRO sf_regexp_substr(s, pattern, a, b, flags, part := 0) AS
  regexp_extract_all(s, '(?' || replace(flags, 'e', '') || ')' || pattern, CAST(part AS INTEGER))[1];
CREATE MACRO sf_reverse(s) AS array_to_string(list_reverse(string_split(s, '')), '');
CREATE MACRO sf_octet_length(s) AS strlen(s);
CREATE MACRO sf_to_char(t, format) AS
  CASE WHEN format LIKE 'YYYY%' THEN strftime(CAST(CAST(t AS VARCHAR) AS TIMESTAMP), '%Y-%m-%d %H:%M:%S.%f')
  ELSE strftime(CAST('2000-01-01 ' || t AS TIMESTAMP), '%H:%M:%S.%f') END;
CREATE MACRO sf_to_varchar(x, format) AS CASE WHEN typeof(x) = 'BLOB' THEN decode(CAST(CAST(x AS VARCHAR) AS BLOB)) ELSE CAST(x AS VARCHAR) END;
CREATE MACRO sf_hex_encode(x) AS hex(x);
CREATE MACRO sf_check_json(s) AS CASE WHEN NOT json_valid(s) THEN 'not JSON' END;
CREATE MACRO sf_parse_json(s, duplicates := 's') AS json(s);
CREATE MACRO sf_get(j, part) AS json_extract(j, CASE WHEN typeof(part) = 'VARCHAR' THEN '$."' || part || '"' ELSE '$[' || part || ']' END);
CREATE MACRO sf_typeof(j) AS CASE json_type(j) WHEN 'NULL' THEN 'NULL_VALUE' ELSE regexp_replace(json_type(j), 'U?BIGINT', 'INTEGER') END;
CREATE MACRO sf_array_size(j) AS json_array_length(j);
CREATE MACRO sf_variant_text(j) AS json_extract_string(j, '$');
CREATE MACRO sf_ltrim(s, characters) AS ltrim(s, characters);
CREATE MACRO sf_rtrim(s, characters) AS rtrim(s, characters);
CREATE MACRO sf_trim(s, characters := ' ') AS trim(s, characters);
CREATE MACRO sf_base64_encode(s) AS to_base64(encode(s));
CREATE MACRO sf_chr(code) AS chr(CAST(code AS INTEGER));
CREATE MACRO sf_as_varchar(j) AS CASE WHEN json_type(j) = 'VARCHAR' THEN json_extract_string(j, '$') END;
CREATE MACRO sf_to_json(j) AS CAST(j AS VARCHAR);
CREATE MACRO sf_to_variant(x) AS to_json(x);
CREATE MACRO sf_split(s, separator) AS to_json(string_split(s, separator));
CREATE MACRO sf_array_generate_range(a, b) AS to_json(range(CAST(a AS BIGINT), CAST(b AS BIGINT)));
CREATE MACRO sf_elements(j) AS TABLE SELECT value, CAST(key AS BIGINT) AS index FROM json_each(j) WHERE json_type(j) = 'ARRAY';
