use cvss::Cvss;
use serde::{Deserialize, Serialize};

const V3_BASE_METRICS: [&str; 8] = ["AV", "AC", "PR", "UI", "S", "C", "I", "A"];

/// Where a score comes from, least trusted first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SeverityBasis {
    Label,
    Cvss2,
    Cvss3,
    Cvss4,
}

/// A score from 0 to 10. The greatest of several is the one to use: the highest score among those
/// of the newest CVSS version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Severity {
    pub basis: SeverityBasis,
    /// The score in tenths, so that 9.8 is exact.
    pub tenths: u8,
}

impl Severity {
    /// Scores a CVSS 2, 3 or 4 vector.
    pub fn from_vector(vector: &str) -> Option<Self> {
        // CVSS 2 defines no prefix, but some databases write one, or NVD's brackets.
        let vector = vector.trim().trim_matches(['(', ')']);
        let vector = vector.strip_prefix("CVSS:2.0/").unwrap_or(vector);
        let cvss: Cvss = vector.parse().ok()?;
        // The crate scores a missing version 3 metric as zero, which would hide the label.
        let has = |metric| vector.contains(&format!("/{metric}:"));
        let basis = match cvss {
            Cvss::CvssV20(_) => SeverityBasis::Cvss2,
            Cvss::CvssV30(_) | Cvss::CvssV31(_) if V3_BASE_METRICS.into_iter().all(has) => {
                SeverityBasis::Cvss3
            }
            Cvss::CvssV40(_) => SeverityBasis::Cvss4,
            _ => return None,
        };
        Some(Self::new(basis, cvss.score()))
    }

    /// The lowest score that a label such as `HIGH` stands for.
    pub fn from_label(label: &str) -> Option<Self> {
        let floor = match label.trim().to_ascii_lowercase().as_str() {
            "critical" => 9.0,
            "high" => 7.0,
            "moderate" | "medium" => 4.0,
            "low" => 0.1,
            _ => return None,
        };
        Some(Self::new(SeverityBasis::Label, floor))
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "rounded and clamped to 0..=100"
    )]
    pub fn new(basis: SeverityBasis, score: f64) -> Self {
        let tenths = (score.clamp(0.0, 10.0) * 10.0).round() as u8;
        Self { basis, tenths }
    }

    /// Equal to the number that a user writes: 98 tenths give exactly `9.8`.
    pub fn score(self) -> f64 {
        f64::from(self.tenths) / 10.0
    }
}

#[cfg(test)]
mod tests {
    use std::{env, fs, path::Path};

    use super::*;

    #[test]
    fn each_version_of_the_standard_is_scored() {
        for (vector, score) in [
            ("AV:N/AC:L/Au:N/C:C/I:C/A:C", 10.0),
            ("AV:N/AC:M/Au:N/C:N/I:P/A:N", 4.3),
            ("CVSS:3.0/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N", 6.1),
            ("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", 9.8),
            // Only the base score counts.
            ("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H/E:U", 9.8),
            ("CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:N", 0.0),
            (
                "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N",
                9.3,
            ),
        ] {
            let ours = Severity::from_vector(vector).map(Severity::score);
            assert_eq!(ours, Some(score), "{vector}");
        }
    }

    #[test]
    #[ignore = "reads PUBLIC_DATA"]
    fn published_vectors_score_as_published() {
        let folder = Path::new(&env::var("PUBLIC_DATA").unwrap()).join("cvss");
        let mut wrong = Vec::new();
        for file in ["v2.csv", "v3.0.csv", "v3.1.csv", "v4.0.csv"] {
            let text = fs::read_to_string(folder.join(file)).unwrap();
            assert!(text.lines().count() > 500, "{file} is cut short");
            for line in text.lines().skip(1) {
                let (vector, score) = line.split_once(',').unwrap();
                let ours = Severity::from_vector(vector).map(Severity::score);
                if ours != Some(score.parse().unwrap()) {
                    wrong.push(format!("{line}: {ours:?}"));
                }
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    #[test]
    fn every_score_equals_and_prints_as_its_decimal() {
        for tenths in 0..=100 {
            let written = format!("{}.{}", tenths / 10, tenths % 10);
            let score = Severity::new(SeverityBasis::Cvss3, written.parse().unwrap()).score();
            assert_eq!(format!("{score:?}"), written);
        }
    }

    #[test]
    fn version_2_reads_with_a_prefix_or_brackets() {
        for vector in [
            "AV:N/AC:L/Au:N/C:P/I:P/A:P",
            "(AV:N/AC:L/Au:N/C:P/I:P/A:P)",
            "CVSS:2.0/AV:N/AC:L/Au:N/C:P/I:P/A:P",
        ] {
            let expected = Severity::new(SeverityBasis::Cvss2, 7.5);
            assert_eq!(Severity::from_vector(vector), Some(expected));
        }
    }

    #[test]
    fn a_broken_vector_has_no_score_rather_than_zero() {
        for vector in ["", "9.8", "CVSS:3.1/AV:N", "CVSS:4.0/AV:N", "AV:N/AC:L"] {
            assert_eq!(Severity::from_vector(vector), None, "{vector}");
        }
    }
}
