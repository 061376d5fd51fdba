//! Builds the console with Vite, and lists the result for `lib.rs` to embed.
//!
//! The sources are copied to `OUT_DIR` and built there, so the checkout may be read-only and a
//! developer's own `node_modules` is left alone.

use std::{
    env,
    error::Error,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use walkdir::WalkDir;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const SWITCH: &str = "PACKAGE_GATEWAY_CONSOLE";
const LOCKFILE: &str = "package-lock.json";
const SOURCES: &[&str] = &[
    ".npmrc",
    "index.html",
    "package.json",
    LOCKFILE,
    "src",
    "vite.config.ts",
];

fn main() -> ExitCode {
    let Err(error) = embed() else {
        return ExitCode::SUCCESS;
    };
    eprintln!("The web console could not be built: {error}\n{SWITCH}=off builds without it.");
    ExitCode::FAILURE
}

fn embed() -> Result {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let mut table = String::from("&[\n");
    if is_wanted()? {
        let built = build(&out_dir.join("console"))?;
        for file in files_under(&built)? {
            let (name, file) = (text_of(file.strip_prefix(&built)?)?, text_of(&file)?);
            writeln!(table, "({name:?}, include_bytes!({file:?})),")?;
        }
    }
    Ok(fs::write(out_dir.join("files.rs"), table + "]")?)
}

fn is_wanted() -> Result<bool> {
    println!("cargo::rerun-if-env-changed={SWITCH}");
    match env::var(SWITCH).unwrap_or_default().as_str() {
        "off" => Ok(false),
        "on" => check_node().map(|()| true),
        "" => {
            let Err(reason) = check_node() else {
                return Ok(true);
            };
            println!("cargo::rerun-if-env-changed=PATH");
            println!(
                "cargo::warning=The web console is left out: {reason}. \
                 Install it, then build with {SWITCH}=on."
            );
            Ok(false)
        }
        other => Err(format!("{SWITCH} is {other:?}, and must be on or off").into()),
    }
}

/// The versions are those that Vite runs on.
fn check_node() -> Result {
    let version_of = |program| {
        let output = Command::new(program).arg("--version").output().ok()?;
        (output.status.success()).then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let node = version_of("npm").and_then(|_| version_of("node"));
    let node = node.unwrap_or_default();
    let numbers = node.trim_start_matches('v').split('.');
    let numbers: Vec<u32> = numbers.map_while(|number| number.parse().ok()).collect();
    match (numbers.first(), numbers.get(1)) {
        (Some(20), Some(19..)) | (Some(22), Some(12..)) | (Some(23..), _) => Ok(()),
        _ => Err("it needs npm and Node.js 20.19, 22.12 or later on PATH".into()),
    }
}

/// Returns the folder of built files.
fn build(folder: &Path) -> Result<PathBuf> {
    if folder.join("src").exists() {
        fs::remove_dir_all(folder.join("src"))?;
    }
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        for file in files_under(Path::new(source))? {
            let copy = folder.join(&file);
            fs::create_dir_all(copy.parent().unwrap_or(folder))?;
            // `fs::copy` would make the copy of a read-only file read-only too.
            fs::write(copy, fs::read(file)?)?;
        }
    }
    let (wanted, installed) = (fs::read(LOCKFILE)?, folder.join("node_modules/.lockfile"));
    if !fs::read(&installed).is_ok_and(|installed| installed == wanted) {
        npm(folder, &["ci", "--omit=dev", "--ignore-scripts"])?;
        fs::write(installed, wanted)?;
    }
    npm(folder, &["run", "build"])?;
    Ok(folder.join("dist"))
}

fn npm(folder: &Path, arguments: &[&str]) -> Result {
    let mut command = Command::new("npm");
    // Cargo would read what it prints as instructions.
    command.stdout(std::io::stderr());
    command.env("NODE_ENV", "production");
    if command
        .args(arguments)
        .current_dir(folder)
        .status()?
        .success()
    {
        return Ok(());
    }
    Err(format!("`npm {}` failed", arguments.join(" ")).into())
}

fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn text_of(path: &Path) -> Result<&str> {
    let text = path.to_str();
    text.ok_or_else(|| format!("{} is not UTF-8", path.display()).into())
}
