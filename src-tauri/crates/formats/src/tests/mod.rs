mod saved;
mod skimming;
mod tables;
mod workbooks;

use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tutti_model::files::ReadOptions;
use tutti_model::{Cancel, DataType, Suggestion};

use super::*;

#[derive(Debug, PartialEq)]
struct Read {
    columns: String,
    rows: String,
    warnings: String,
    is_clean: bool,
}

fn read_with(content: impl AsRef<[u8]>, options: ReadOptions) -> Result<Read, String> {
    attempt(content.as_ref(), &options).map_err(|problem| problem.to_string())
}

/// The options with a setting changed, as a click on a suggestion changes it.
fn with(options: &ReadOptions, Suggestion { setting, value }: &Suggestion) -> ReadOptions {
    let mut options = options.clone();
    match setting.as_str() {
        "header" => options.header = value.as_bool(),
        "skip_rows" => options.skip_rows = value.as_u64(),
        "skip_rows_after_header" => options.skip_rows_after_header = value.as_u64(),
        "skip_footer" => options.skip_footer = value.as_u64().unwrap(),
        "non_data_rows" => options.non_data_rows = serde_json::from_value(value.clone()).unwrap(),
        "pad_short_rows" => options.pads_short_rows = true,
        "sheet" => options.sheet = value.as_str().map(Into::into),
        "encoding" => options.encoding = value.as_str().map(Into::into),
        "escape" => options.escape = serde_json::from_value(value.clone()).ok(),
        _ => {}
    }
    options
}

/// Fails with these words, and then reads with the first setting that is suggested.
fn settled(content: impl AsRef<[u8]>, words: &[&str]) -> Read {
    let problem = attempt(content.as_ref(), &ReadOptions::default()).unwrap_err();
    assert!(words.iter().all(|word| problem.to_string().contains(word)), "{problem}");
    attempt(content.as_ref(), &with(&ReadOptions::default(), &problem.suggestions[0])).unwrap()
}

fn attempt(content: &[u8], options: &ReadOptions) -> Result<Read, Problem> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let watch = Watch { cancel: &Cancel::default(), advanced: &|_| {} };
    let parts = parts(file.path(), options, &mut Vec::new())?;
    let found = profile(&parts, options, u64::MAX, watch)?;
    let mut out = Vec::new();
    found.write_clean(&mut out, file.path(), |_| "f".into(), watch).unwrap();
    let columns: Vec<_> =
        found.columns.iter().map(|column| format!("{} {}", column.name, column.data_type.unwrap())).collect();
    Ok(Read {
        columns: columns.join(", "),
        rows: String::from_utf8(out).unwrap().split_once('\n').unwrap().1.into(),
        warnings: found.warnings.iter().map(|warning| warning.to_string()).collect(),
        is_clean: found.clean.is_some(),
    })
}

fn read(content: impl AsRef<[u8]>) -> Read {
    read_with(content, ReadOptions::default()).unwrap()
}

fn refusal(content: impl AsRef<[u8]>) -> String {
    read_with(content, ReadOptions::default()).unwrap_err()
}

const CLEAN: &str = "name,zip,amount,day\nZoë,00501,1.5,2031-01-13\nJosé,10001,1020.25,2031-02-14\n";

#[test]
fn a_clean_file_is_left_to_duckdb() {
    let clean = read(CLEAN);
    assert_eq!(clean.columns, "name VARCHAR, zip VARCHAR, amount DECIMAL(18,2), day DATE");
    assert!(clean.is_clean && clean.warnings.is_empty());
}

#[test]
fn other_ways_of_saving_give_the_same_rows() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let saved: Vec<Vec<u8>> = vec![
        zipped(&[("__MACOSX/._a.csv", "\0\0"), ("inner/a.csv", CLEAN)]),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into(),
        CLEAN.replace('\n', "\r").into(),
        encoding_rs::WINDOWS_1252.encode(CLEAN).0.into(),
        format!("\u{feff}{}", CLEAN.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        gzip.finish().unwrap(),
        european.clone().into(),
        format!("sep=;\n{}", european.replace("1020", "1.020")).into(),
        format!("Report, March\n{european}").into(),
        CLEAN.replace("1020.25", "\"1,020.25\"").into(),
        CLEAN.replace(',', ", ").into(),
        CLEAN.replace('\n', ",\n").into(),
        format!("Monthly report,,,\nPrinted:,2031-03-01,,\n,,,\n{CLEAN}\n,,,\n").into(),
        CLEAN.replace("2031-01-13", "13/01/2031").replace("2031-02-14", "14/2/2031").into(),
        CLEAN.replace("2031-01-13", "1/13/2031").replace("2031-02-14", "\"Feb 14, 2031\"").into(),
        r#"[{"name": "Zoë", "zip": "00501", "amount": 1.5, "day": "2031-01-13"},
            {"day": "2031-02-14", "name": "Jos\u00e9", "zip": "10001", "amount": 1020.25}]"#
            .into(),
    ];
    for content in saved {
        let (other, clean) = (read(&content), read(CLEAN));
        assert_eq!((other.columns, other.rows), (clean.columns, clean.rows), "{}", String::from_utf8_lossy(&content));
    }
}

#[test]
fn a_late_value_widens_the_type() {
    let many = format!("n,m\n{}", "8,8\n".repeat(100_000));
    assert_eq!(read(format!("{many}8.6,0042\n")).columns, "n DECIMAL(18,1), m VARCHAR");
    assert_eq!(
        read("a,b,c\n9223372036854775808,1e-3,0.30000000000000004\n").columns,
        "a DECIMAL(38,0), b DOUBLE, c DOUBLE"
    );
}

#[test]
fn what_is_ambiguous_stays_text_and_names_its_setting() {
    for (value, setting) in [
        ("03/04/2031", "date_format"),
        ("13/04/31", "date_format"),
        ("\"1,234\"", "decimal"),
        ("1\n2,N/A", "null_text"),
        ("$5.00\n2,(45.00)", "formatted_numbers"),
        ("12 %", "formatted_numbers"),
        ("2031-01-02 03:04:05.0000019", "cut_nanoseconds"),
        ("03:04:05.123456789", "cut_nanoseconds"),
    ] {
        let found = read(format!("id,v\n1,{value}\n"));
        assert!(found.columns.ends_with("v VARCHAR") && found.warnings.contains(setting), "{found:?}");
    }
    let told =
        ReadOptions { date_format: Some("MM/DD/YYYY".into()), null_text: Some("N/A".into()), ..Default::default() };
    assert_eq!(read_with("a,b\n03/04/2031,N/A\n", told).unwrap().rows, "2031-03-04,\n");
}

#[test]
fn null_and_the_empty_string_stay_apart() {
    assert_eq!(read("a,b\n,\"\"\n,\nx,y\n,\n").rows, ",\"\"\n,\n\"x\",\"y\"\n");
    assert_eq!(read("only\n1\n\n2\n").rows, "1\n\n2\n");
    assert_eq!(read("amount\n1,5\n2,25\n").rows, "1.5\n2.25\n");
}

#[test]
fn repeated_and_blank_names_are_made_distinct() {
    assert_eq!(read("a,A,,b\n1,2,3,4\n").columns, "a BIGINT, A_2 BIGINT, column3 BIGINT, b BIGINT");
}

#[test]
fn a_broken_row_is_named_by_its_line() {
    assert!(refusal("a,b\n\"two\nlines\",2\n1,2,3\n").contains("line 4 has 3 fields"));
    assert!(refusal("a,b\n1,2\n1,\"open\n2,3\n").contains("line 3 has a quote that is never closed"));
    assert!(refusal(b"a,b\n\xc3\xa9,1\n\xe9,2\n").contains("Line 3 has bytes"));
    assert!(refusal("{\"a\": 1}\n{\"a\": }\n").contains("line 2 is broken"));
    assert!(refusal("[{\"a\": 1},\n{\"a\"").contains("never closed"));
    assert!(refusal(format!("{{\"a\": {}", "[".repeat(200))).contains("limit"));
    let declared = ReadOptions { declared: vec![("b".into(), DataType::Integer)], ..Default::default() };
    assert!(read_with("a,b\n1,007\n2,x\n", declared).unwrap_err().contains("Line 3: The column \"b\" has \"x\""));
}

#[test]
fn skipped_rows_and_footers_are_left_out() {
    let options = ReadOptions { skip_rows: Some(1), skip_footer: 1, header: Some(false), ..Default::default() };
    let found = read_with("junk\n1,2\n3,4\nTotal: 2 rows\n", options).unwrap();
    assert_eq!((found.columns.as_str(), found.rows.as_str()), ("column1 BIGINT, column2 BIGINT", "1,2\n3,4\n"));
}

#[test]
fn formatted_numbers_and_nanoseconds_are_read_on_request() {
    let asked = ReadOptions { reads_formatted_numbers: true, cuts_nanoseconds: true, ..Default::default() };
    let content =
        "paid,share,at,mixed\n\"$1,200.50\",12 %,1969-12-31 23:59:59.9999999,€1\n($45.00),-0.5%,,$2\n7.25-,1250%,,£3\n";
    let found = read_with(content, asked).unwrap();
    assert_eq!(found.columns, "paid DECIMAL(18,2), share DECIMAL(18,3), at TIMESTAMP, mixed VARCHAR");
    assert_eq!(
        found.rows,
        "1200.50,0.12,1969-12-31 23:59:59.999999,\"€1\"\n-45.00,-0.005,,\"$2\"\n-7.25,12.50,,\"£3\"\n"
    );
    let declared = |data_type| ReadOptions { declared: vec![("v".into(), data_type)], ..Default::default() };
    assert_eq!(read_with("v\n(45.00)\n", declared(DataType::Double)).unwrap().rows, "-45.00\n");
    let refused = read_with("v\n2031-01-02 03:04:05.0000019\n", declared(DataType::Timestamp));
    assert!(refused.unwrap_err().contains("cut_nanoseconds"));
}

#[test]
fn an_encoding_is_guessed_wherever_its_first_letter_comes() {
    for (encoding, words) in [
        (encoding_rs::WINDOWS_1252, "José Núñez y Françoise"),
        (encoding_rs::WINDOWS_1252, "Zoë pays £5 or £12"),
        (encoding_rs::WINDOWS_1250, "Łódź i Gdańsk są duże"),
        (encoding_rs::WINDOWS_1251, "Поставка канцелярских товаров"),
        (encoding_rs::SHIFT_JIS, "東京都の事務用品です"),
    ] {
        let found = read(encoding.encode(&format!("id,name\n{}2,{words}", "1,plain\n".repeat(40_000))).0);
        assert!(found.rows.ends_with(&format!("2,\"{words}\"\n")) && !found.is_clean, "{words}");
        assert!(found.warnings.contains(&encoding.name().to_lowercase()), "{}", found.warnings);
    }
    let unmarked = Vec::from_iter(CLEAN.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(settled(unmarked, &["encoding"]).rows, read(CLEAN).rows);
}

#[test]
fn json_may_have_the_floats_that_python_writes() {
    let found = read(r#"[{"a": NaN, "b": NaN, "c": "NaN", "d": [Infinity]}, {"a": 0.5, "b": -Infinity, "c": "x"}]"#);
    assert_eq!(found.columns, "a DOUBLE, b DOUBLE, c VARCHAR, d JSON");
    let missing = read(r#"[{"s": "a"}, {"s": NaN}]"#);
    assert_eq!((&*missing.rows, &*missing.warnings), ("\"a\"\n\n", ""));
    assert_eq!(found.rows, "NaN,NaN,\"NaN\",\"[\"\"Infinity\"\"]\"\n0.5,-Infinity,\"x\",\n");
}

#[test]
fn json_keeps_digits_nesting_and_late_keys() {
    let found = read("{\"n\": 12345678901234567890.123, \"o\": {\"k\": [1, \" \"]}}\n{\"o\": \"x\", \"late\": true}\n");
    assert_eq!(found.columns, "n DECIMAL(38,3), o JSON, late BOOLEAN");
    assert_eq!(found.rows, "12345678901234567890.123,\"{\"\"k\"\":[1,\"\" \"\"]}\",\n,\"\"\"x\"\"\",true\n");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_is_profiled_can_be_cleaned(content in "[a1-3,;.\"\n\r /:é{}\\[\\]e+'\\\\#$%()-]{0,40}") {
        if let Ok(found) = read_with(&content, ReadOptions::default()) {
            prop_assert!(!found.columns.is_empty());
        }
    }
}

fn zipped(members: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn lines_are_read_as_they_are() {
    let lines = read_with(
        "a,\"b\r\n007",
        ReadOptions { format: Some(tutti_model::files::FileFormat::Text), ..ReadOptions::default() },
    )
    .unwrap();
    assert_eq!((lines.columns.as_str(), lines.rows.as_str()), ("value VARCHAR", "\"a,\"\"b\"\n\"007\"\n"));
}

#[test]
fn what_is_past_a_limit_is_refused() {
    use tutti_model::limits;
    let mut megabyte = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    megabyte.write_all(("x".repeat(1023) + "\n").repeat(1024).as_bytes()).unwrap();
    let noise: Vec<u8> = (0..2_000_u32).map(|number| (number * 37 % 255 + 1) as u8).collect();
    for (content, said) in [
        (megabyte.finish().unwrap().repeat(1_000), "250 times"),
        (format!("a,b\n1,{}\n", "x".repeat(limits::ROW_BYTES + (1 << 20))).into(), "64 MiB"),
        (("a,".repeat(limits::COLUMNS) + "a\n").into(), "10000"),
        (format!(r#"[{{"a": {}{}}}]"#, "[".repeat(101), "]".repeat(101)).into(), "100 levels"),
        (noise, "not text"),
    ] {
        assert!(refusal(content).contains(said), "{said}");
    }
}
