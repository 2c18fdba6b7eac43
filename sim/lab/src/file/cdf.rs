//! Files of flow sizes: on each line a size in bytes, and the share of flows up to it.

use weir_fabric::traffic::Sizes;
use weir_model::units::Bytes;

use super::{Folder, number};
use crate::input::lines;
use crate::names::{same, suggestion};

/// A built-in distribution, or else the file of this name.
pub(super) fn named(name: &str, folder: &mut Folder) -> Result<Sizes, String> {
    let built_in: [(_, fn() -> Sizes); _] =
        [("websearch", Sizes::web_search), ("hadoop", Sizes::hadoop), ("storage", Sizes::storage)];
    match built_in.iter().find(|(own, _)| same(own, name)) {
        Some((_, sizes)) => Ok(sizes()),
        None if folder.locate(name).exists() => folder.read(name, |text| Ok((parse(text)?, None))),
        None => {
            let (path, hint) = (folder.locate(name), suggestion(name, built_in.map(|(own, _)| own)));
            Err(format!("{} is neither a file nor one of websearch, hadoop and storage{hint}", path.display()))
        }
    }
}

fn parse(text: &str) -> Result<Sizes, String> {
    let mut points = Vec::new();
    for (line, number) in lines(text) {
        let fields = fields(line.split('#').next().unwrap_or(line));
        let is_share = |field: &str| field.parse().is_ok_and(|share: f64| share <= 100.0);
        let has_size = fields.first().is_some_and(|field| field.starts_with(char::is_numeric));
        let is_heading = points.is_empty() && !has_size && !matches!(fields[..], [_, share] if is_share(share));
        let is_unit = |word: &&str| ["kb", "mb", "gb", "kib", "mib", "gib"].iter().any(|unit| same(unit, word));
        let mut words = fields.iter().flat_map(|field| field.split(|letter: char| !letter.is_alphanumeric()));
        if let (true, Some(unit)) = (is_heading, words.find(is_unit)) {
            return Err(format!(
                "line {number}: a bare size is bytes, so put {unit} after each size, not in a heading"
            ));
        }
        if !is_heading && !fields.is_empty() {
            points.push(point(&fields).map_err(|why| format!("line {number}: {why}"))?);
        }
    }
    Sizes::new(&points).map_err(|error| error.to_string())
}

/// Commas part the fields only where nothing else does, since they may also be decimal points.
fn fields(line: &str) -> Vec<&str> {
    let split = |by_comma: bool| {
        let parts =
            line.split(|letter: char| letter.is_whitespace() || "\";".contains(letter) || by_comma && letter == ',');
        parts.map(|field| field.trim_matches([',', '%'])).filter(|field| !field.is_empty()).collect::<Vec<_>>()
    };
    Some(split(false)).filter(|fields| fields.len() > 1).unwrap_or_else(|| split(true))
}

fn point(fields: &[&str]) -> Result<(Bytes, f64), String> {
    let [size, share] = fields else {
        return Err(format!("expected a size in bytes and a cumulative share, but found {:?}", fields.join(" ")));
    };
    let amount = |text: &str| text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    let plain = number::plain(size, None).ok();
    let bytes = plain.and_then(|size| amount(&size).map(|bytes| Bytes(bytes as u64)).or(size.parse().ok()));
    let bytes = bytes.ok_or_else(|| format!("expected a size in bytes, in plain digits, but found {size:?}"))?;
    let share = amount(&share.replace(',', ".")).ok_or_else(|| format!("expected a share, but found {share:?}"))?;
    Ok((bytes, share))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_save_a_distribution_gives_the_same_one() {
        let clean = parse("0 0\n4000 22.93\n1000000 100\n").unwrap();
        assert!((clean.mean() - (2000.0 * 0.2293 + 502_000.0 * 0.7707)).abs() < 1e-6);
        for text in [
            "0 0\r\n4000 22.93\r\n1000000 100.0",
            "Hadoop 2015\r0 0\r4000 22.93\r1000000 100\r",
            "0 0\n4KB 22.93\n1,000,000 100\n",
            "0 0\n4000 0.2293\n1e+06 1\n",
            "# measured in 2019\n\n  0\t0\n4000.0   22.93 # the knee\n\n1000000\t100\n\n",
            "Sizes of 2019,\nbytes,percent\n0,0\n4000,22.93\n,\n1000000, 100,\n",
            "bytes;share\n0;0%\n4000;22,93 %\n1000000;100%\n",
            "\"0\",\"0\"\n\"4000\",\"22,93\"\n\"1000000\",\"100\"\n",
        ] {
            assert_eq!(parse(text).as_ref(), Ok(&clean), "{text}");
        }
    }

    #[test]
    fn what_is_no_distribution_is_refused_with_its_cause() {
        for (text, cause) in [
            ("", "no sizes"),
            ("0 0\n10 50", "end at 50"),
            ("0 0\n10 60\n20 40\n30 100", "`20 40` follows `10 60`"),
            ("0 0\n10 60\n5 100", "`5 100` follows `10 60`"),
            ("0 0\n4,000 100", "line 2: expected a size in bytes, in plain digits"),
            ("0 0\n4.000 100", "line 2: expected a size in bytes, in plain digits"),
            ("size_kb share\n0 0\n4 100", "line 1: a bare size is bytes"),
            ("-5 0\n10 100", "line 1"),
            ("0 0\n10 NaN", "line 2: expected a share"),
            ("0 0\nten 50\n20 100", "line 2"),
            ("6 1 0\n13 1 1", "found \"6 1 0\""),
            ("0 0\n1e30 100", "2^50"),
            ("0 100", "not all be 0"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
