//! Skimming must give what reading each row gives.

use super::*;

/// Each column's usual value, by the row's number.
const COLUMNS: [fn(usize) -> String; 8] = [
    |row| row.to_string(),
    |row| format!("{}.{:02}", row as i64 % 700 - 300, row % 100),
    |row| format!("20{:02}-{:02}-{:02}", row % 40, 1 + row % 12, 1 + row % 28),
    |row| format!("2031-01-05 {:02}:{:02}:07.{}", row % 24, row % 60, row % 1_000),
    |row| format!("2031-01-05T{:02}:00:07Z", row % 24),
    |row| ["north", "\"a, \"\"b\"\"\"", "\"two\nlines\"", "é"][row % 4].into(),
    |row| (row % 3 == 0).to_string(),
    |row| if row % 5 == 0 { "\"7\"".into() } else { String::new() },
];

const ODD_VALUES: &str = "|007|-0|0|-|1.|.5|8.6|1.234|1.2.3|-1.239|00.5|123456789012345|1234567890123456789012|1e5|1,5|\"1,5\"| 7|7 |+7|\"\"|N/A|NaN|$5|5%|\
    Total|2031-02-29|2032-02-29|2031-04-31|2031-13-01|2031-00-10|0000-01-01|2031-01-05|2031-1-5|05/01/2031|2031-01-05 24:00:00|\
    2031-01-05 10:00:60|2031-01-05 10:00:00|2031-01-05T10:00:00Z|2031-01-05 10:00:00.1234567|2031-01-05 10:00:00.|2031-01-05Z|\
    5\" disk|\"open|\"a\" |true";

const ODD_LINES: [&[u8]; 8] = [
    b"\n",
    b",,,,,,,\n",
    b"a,b,c,d,e,f,g,h\n",
    b"Total,12.00,,,,,,\n",
    b"1,2\n",
    b"1,1.00,,,,\xff,,\n",
    b"1,1.00,,,,x,,\r\n",
    b"Source: the shop,,,,,,,\n",
];

fn outcome(file: &std::path::Path, options: &ReadOptions, most_rows: u64) -> String {
    let watch = Watch { cancel: &Cancel::default(), advanced: &|_| {} };
    let found = profile(&parts(file, options, &mut Vec::new()).unwrap(), options, most_rows, watch);
    format!(
        "{:?}",
        found.map(|found| (found.columns, found.warnings, found.clean, found.rows, found.longest_row, found.readings))
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_late_oddity_is_never_passed_over(
        values in prop::collection::vec((2_100..3_000_usize, 0..8_usize, prop::sample::select(Vec::from_iter(ODD_VALUES.split('|')))), 0..6),
        line in prop::option::weighted(0.2, (2_100..3_000_usize, prop::sample::select(&ODD_LINES[..]))),
        null_text in prop::sample::select(&[None, None, Some("N/A"), Some("0")][..]),
    ) {
        let mut content = b"a,b,c,d,e,f,g,h\n".to_vec();
        for row in 0..3_000 {
            let mut fields = COLUMNS.map(|column| column(row));
            values.iter().filter(|odd| odd.0 == row).for_each(|odd| fields[odd.1] = odd.2.into());
            content.extend((fields.join(",") + "\n").bytes());
            content.extend(line.iter().filter(|odd| odd.0 == row).flat_map(|odd| odd.1));
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let options = ReadOptions { null_text: null_text.map(Into::into), ..ReadOptions::default() };
        // Under a limit, every row is read.
        prop_assert_eq!(outcome(file.path(), &options, u64::MAX), outcome(file.path(), &options, u64::MAX - 1));
    }
}

#[test]
fn a_form_covers_only_values_that_change_nothing() {
    let rules = values::Rules::new(&ReadOptions::default()).unwrap();
    let cell = |bytes| Cell { kind: CellKind::Bare, bytes };
    let seen = Vec::from_iter(COLUMNS.map(|column| column(2_999)));
    for first in &seen {
        let mut evidence = values::Evidence::new(None, &rules);
        evidence.observe(cell(first.as_bytes()), &rules).unwrap();
        let verdict = |evidence: &values::Evidence| {
            let verdict = evidence.verdict("a", values::Marks::default(), &rules);
            (verdict.data_type, verdict.reading, verdict.is_clean, verdict.warning)
        };
        for value in ODD_VALUES.split('|').filter(|value| !value.is_empty()) {
            if evidence.form(&rules).covers(format!("{value},1234567890123456").as_bytes(), value.len()) {
                let mut after = evidence.clone();
                after.observe(cell(value.as_bytes()), &rules).unwrap();
                assert_eq!(verdict(&after), verdict(&evidence), "{value} after {first}");
            }
        }
    }
}

#[test]
fn json_whose_keys_are_its_data_is_refused_with_a_way_to_read_it() {
    let content: String = (0..3_000).map(|row| format!("{{\"k{row}\": 1}}\n")).collect();
    let refusal = read_with(&content, ReadOptions::default()).unwrap_err();
    assert!(refusal.contains("3000 different keys") && refusal.contains("set format to text"), "{refusal}");
    let options = ReadOptions { format: Some(tutti_model::files::FileFormat::Text), ..ReadOptions::default() };
    assert!(read_with(&content, options).unwrap().rows.starts_with("\"{\"\"k0\"\": 1}\"\n"));
}
