//! The web console's built files. There are none if the build left the console out.

static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// `path` is as in the folder that `npm run build` writes, such as `index.html`.
pub fn file(path: &str) -> Option<&'static [u8]> {
    let found = FILES.iter().find(|(name, _)| *name == path);
    found.map(|(_, content)| *content)
}
