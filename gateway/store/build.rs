fn main() {
    // `sqlx::migrate!` notices an edited migration, but not a new one.
    println!("cargo::rerun-if-changed=../../migrations");
}
