use std::time::Duration;

use crate::{Problem, names};

/// Reads `500ms`, `30s`, `5m`, `2h` or `3d`.
pub fn parse(text: &str) -> Result<Duration, Problem> {
    const TEN_YEARS: f64 = 10.0 * 366.0 * 86_400.0;
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3_600.0), ("d", 86_400.0)];
    units
        .iter()
        .find_map(|(unit, seconds)| Some(text.trim().strip_suffix(unit)?.trim().parse::<f64>().ok()? * seconds))
        .filter(|seconds| (0.0..=TEN_YEARS).contains(seconds))
        .map(Duration::from_secs_f64)
        .ok_or_else(|| {
            Problem::error(format!("{} is not a duration.", names::show(text)))
                .cure("Write it like 500ms, 30s, 5m, 2h or 3d.")
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_needs_its_unit() {
        assert_eq!(parse("500ms"), Ok(Duration::from_millis(500)));
        assert_eq!(parse("1.5h"), Ok(Duration::from_secs(5_400)));
        for bad in ["5", "-1s", "soon", "infs", "1e99d"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
