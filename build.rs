//! Makes the registry of hosts from the files that are there, so that no list has to name a host.
//!
//! `hosts/<id>.toml` registers a host. Its probes, its lockdown recipe and its driver are found by the same id.
//! `src/hosts/registry.rs` and `src/lab/harness/drivers/mod.rs` include what this writes.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

const TABLES: &str = "hosts";
const DRIVERS: &str = "src/lab/harness/drivers";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What a table says about its own place in the registry.
struct Listing {
    id: String,
    order: u64,
    is_default: bool,
    is_carrier: bool,
    is_format: bool,
    /// The whole table. Every run reads some, and JSON is several times quicker to read than TOML.
    json: String,
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={TABLES}");
    println!("cargo::rerun-if-changed={DRIVERS}");
    let listings = listings()?;
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    fs::write(out.join("registry.rs"), registry(&listings)?)?;
    fs::write(out.join("drivers.rs"), drivers(&listings)?)?;
    Ok(())
}

/// Every table, in the order in which hosts are listed.
fn listings() -> Result<Vec<Listing>> {
    let mut listings = Vec::new();
    for entry in fs::read_dir(TABLES)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        // An editor may keep a hidden file beside the one that is open.
        if let Some(id) = name.strip_suffix(".toml")
            && !id.starts_with('.')
        {
            listings.push(listing(id).map_err(|error| format!("{TABLES}/{name}: {error}"))?);
        }
    }
    listings.sort_by(|a, b| (a.order, &a.id).cmp(&(b.order, &b.id)));
    Ok(listings)
}

fn listing(id: &str) -> Result<Listing> {
    let text = fs::read_to_string(format!("{TABLES}/{id}.toml"))?;
    let table: Value = toml::from_str(&text)?;
    let order = table["order"].as_u64().ok_or("it needs `order`, a number that gives its place among the hosts")?;
    Ok(Listing {
        id: id.to_owned(),
        order,
        is_default: table["default"] == true,
        is_carrier: table.get("consumers").is_some(),
        is_format: table.get("specification").is_some(),
        json: table.to_string(),
    })
}

fn registry(listings: &[Listing]) -> Result<String> {
    let mut code = format!("static REGISTRY: [Registration; {}] = [\n", listings.len());
    for Listing { id, is_carrier, is_format, json, .. } in listings {
        let table = embedded(&format!("{TABLES}/{id}.toml"));
        let probes = embedded_if_present(&format!("{TABLES}/probes/{id}.toml"));
        let lockdown = embedded_if_present(&format!("{TABLES}/lockdown/{id}.toml"));
        let files = format!("table: {table}, json: {json:?}, probes: {probes}, lockdown: {lockdown}");
        writeln!(
            code,
            "    Registration {{ id: {id:?}, is_carrier: {is_carrier}, is_format: {is_format}, {files} }},"
        )?;
    }
    writeln!(code, "];")?;

    let defaults: Vec<_> = listings.iter().filter(|listing| listing.is_default).map(|listing| &listing.id).collect();
    writeln!(code, "/// The hosts that are built when none is named.")?;
    writeln!(code, "pub const DEFAULT_IDS: [&str; {}] = {defaults:?};", defaults.len())?;
    Ok(code)
}

/// The expression for the text of a file of the package.
fn embedded(path: &str) -> String {
    format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))"#)
}

fn embedded_if_present(path: &str) -> String {
    if Path::new(path).exists() { format!("Some({})", embedded(path)) } else { "None".to_owned() }
}

/// A macro, since a `mod` in an included file would be looked for beside that file.
fn drivers(listings: &[Listing]) -> Result<String> {
    let (mut modules, mut drivers) = (String::new(), String::new());
    for listing in listings {
        let module = listing.id.replace('-', "_");
        let path = Path::new(DRIVERS).join(&module);
        if path.with_extension("rs").exists() || path.join("mod.rs").exists() {
            write!(modules, "mod {module}; ")?;
            write!(drivers, "&{module}::DRIVER, ")?;
        }
    }
    Ok(format!("macro_rules! declare_drivers {{ () => {{ {modules}static ALL: &[&Driver] = &[{drivers}]; }} }}\n"))
}
