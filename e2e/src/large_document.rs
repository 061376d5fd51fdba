//! An npm document of any size, as large real ones are: many versions that have much in common.

use std::fmt::Write;

use serde_json::json;
use sha2::{Digest, Sha256};

/// Has the versions 3.0.0, 3.0.1 and so on, all dated 2020, and is about `length` bytes long. It
/// names no package, so it can be served as any. Also returns how many versions it has.
pub fn large_npm_document(length: usize) -> (String, usize) {
    let (mut text, mut times) = (r#"{"versions":{"#.to_owned(), String::new());
    let (mut count, mut tools) = (0_usize, String::new());
    while text.len() + times.len() < length {
        if count.is_multiple_of(20) {
            let tool = |it| (format!("some-build-tool-{it}"), format!("^{it}.{count}.0"));
            let all: serde_json::Value = (0..90).map(tool).collect();
            tools = all.to_string();
        }
        let (version, comma) = (format!("3.0.{count}"), if count == 0 { "" } else { "," });
        let digest = hex::encode(Sha256::digest(&version));
        let tarball = format!("https://registry.example/large/-/large-{version}.tgz");
        let dist = json!({"tarball": tarball, "shasum": digest[..40]});
        let _ = write!(
            text,
            r#"{comma}"{version}":{{"version":"{version}","license":"MIT","gitHead":"{digest}","devDependencies":{tools},"dist":{dist}}}"#
        );
        let _ = write!(times, r#"{comma}"{version}":"2020-01-01T00:00:00Z""#);
        count += 1;
    }
    let tags = json!({"latest": format!("3.0.{}", count - 1)});
    let _ = write!(text, r#"}},"time":{{{times}}},"dist-tags":{tags}}}"#);
    (text, count)
}
