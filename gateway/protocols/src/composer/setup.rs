use serde_json::json;
use url::{Position, Url};

use crate::{ClientSetup, SetupFile};

pub(super) fn composer(repository: &Url, token: &str) -> ClientSetup {
    let mut config = json!({
        "repositories": {
            "gateway": {"type": "composer", "url": repository.as_str()},
            "packagist.org": false,
        },
    });
    if repository.scheme() == "http" {
        config["config"] = json!({"secure-http": false});
    }
    let authority = &repository[Position::BeforeHost..Position::AfterPort];
    let auth = json!({"bearer": {authority: token}});
    let files = [
        ("~/.config/composer/config.json", config),
        ("~/.config/composer/auth.json", auth),
    ];
    let notes = [
        "The files belong in the folder that `composer config --global home` prints, which may be \
         ~/.composer.",
        "Composer downloads from the addresses in composer.lock, so a lockfile that was written \
         without the gateway bypasses it; `composer update mirrors` rewrites them.",
    ];
    ClientSetup {
        client: "composer",
        files: Vec::from(files.map(|(path, content)| SetupFile {
            path,
            content: format!("{content:#}\n"),
        })),
        environment: Vec::new(),
        notes: notes.map(str::to_owned).into(),
    }
}
