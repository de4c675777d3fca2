use std::{collections::BTreeMap, fs};

use crate::support::*;

fn public_url(program: &Program, flags: &[&str]) -> String {
    let server = program.serve(flags);
    let (_, rest) = server.greeting.split_once("start with ").unwrap();
    rest.split(' ').next().unwrap().to_owned()
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let program = Program::new().env("HOPWELL_CONFIG", "hopwell.toml");
    let file = "public_url = 'https://file.example'\ndata_dir = 'from-file'\ncode_min_length = 8";
    fs::write(program.path("hopwell.toml"), file).unwrap();
    let program = program.env("HOPWELL_PUBLIC_URL", "");
    assert_eq!(public_url(&program, &[]), "https://file.example/");
    let program = program.env("HOPWELL_PUBLIC_URL", "https://variable.example");
    assert_eq!(public_url(&program, &[]), "https://variable.example/");
    assert_eq!(
        public_url(&program, &["--public-url=https://flag.example"]),
        "https://flag.example/"
    );
    assert!(program.path("from-file/hopwell.db").exists());
}

#[test]
fn the_file_is_read_as_editors_save_it() {
    let program = Program::new();
    let text =
        "\u{FEFF}# Ours\r\n\r\nPublic-URL = \"https://bücher.example\"\r\ndefault_ttl = '90D'";
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes().to_vec(), utf16] {
        fs::write(program.path("a.toml"), bytes).unwrap();
        assert_eq!(public_url(&program, &["--config=a.toml"]), "https://xn--bcher-kva.example/");
    }
}

#[test]
fn a_bad_value_is_named_with_its_source() {
    let program = Program::new().env("HOPWELL_CONFIG", "");
    for (flag, cause) in [
        ("--listen=8080", "listen \"8080\" from --listen: give an address and a port"),
        ("--public-url=sho.rt", "public_url"),
        ("--code-min-length=4", "code_min_length"),
        ("--code-max-density=NaN", "code_max_density"),
        ("--default-ttl=0s", "default_ttl"),
        ("--expired-retention=90", "expired_retention"),
        ("--create-rate=600", "create_rate"),
        ("--trusted-proxies=10.0.0.0/8,10.0.0.0/33", "\"10.0.0.0/33\" is not an address"),
        ("--country-header=X-Country:", "country_header"),
        ("--geoip=a.mmdb", "cannot use a.mmdb (the geoip setting)"),
        ("--cache-size=64", "cache_size"),
        ("--client-timeout=100y", "client_timeout"),
        ("--log-format=xml", "log_format"),
    ] {
        program.fails(&["serve", flag], cause);
    }
    assert!(!program.path("hopwell-data").exists());
    program.env("HOPWELL_CODE_MIN_LENGTH", "x").fails(&["serve"], "from HOPWELL_CODE_MIN_LENGTH");
}

#[test]
fn a_bad_file_is_explained_without_showing_a_secret() {
    let program = Program::new();
    program.fails(&["serve", "--config=a.toml"], "cannot read a.toml");
    for (file, cause) in [
        (&b"lisen = 'hush'"[..], "unknown setting `lisen`"),
        (b"data_dir = ['hush']", "single value"),
        (b"trusted_proxies = ['::1', 'proxy']", "\"proxy\" is not an address"),
        (b"trusted_proxies = [127]", "takes strings"),
        (b"data_dir = 'a'\nDATA-DIR = 'hush'", "data_dir is set twice"),
        (b"\nadmin_key = \"hush", "line 2"),
        (b"admin_key = 'hush hush'", "bad admin_key from the settings file"),
        (b"data_dir = 'caf\xE9'", "UTF-8"),
    ] {
        fs::write(program.path("a.toml"), file).unwrap();
        assert!(!program.fails(&["serve", "--config=a.toml"], cause).contains("hush"));
    }
}

/// Returns each setting's name, with its default and its help text, as `--help` shows them.
fn declared_settings() -> BTreeMap<String, (String, String)> {
    let help = Program::new().run(&["serve", "--help"]);
    let (_, settings) = help.split_once("[env: HOPWELL_CONFIG]").unwrap();
    let setting = |entry: &str| {
        let (flag_and_help, rest) = entry.split_once(" [env: HOPWELL_").unwrap();
        let (_, help) = flag_and_help.split_once('>').unwrap();
        let (name, rest) = rest.split_once(']').unwrap();
        let default = rest.trim().trim_start_matches("[default: ").trim_end_matches(']');
        (name.to_lowercase(), (default.to_owned(), help.trim_start_matches(']').trim().to_owned()))
    };
    settings.split("\n      --").skip(1).map(setting).collect()
}

#[test]
fn the_docs_give_every_setting_its_default_and_help_and_list_no_other() {
    let mut declared = declared_settings();
    assert!(declared.len() >= 50, "{declared:?}");
    let docs = include_str!("../../docs/reference/settings.md").replace('`', "");
    let tables = docs.split("| Setting | Default | Meaning |\n|---|---|---|\n").skip(1);
    for row in tables.flat_map(|table| table.lines().take_while(|line| line.starts_with('|'))) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let (default, help) = (declared.remove(cells[1]))
            .unwrap_or_else(|| panic!("this row is a repeat, or names no setting: {row}"));
        assert_eq!(cells[2], default, "the default in {row}");
        assert!(cells[3].starts_with(&format!("{help}.")), "{row} must start with {help:?}");
    }
    assert!(declared.is_empty(), "the docs lack {declared:?}");
}

#[cfg(feature = "cluster")]
#[test]
fn a_link_store_with_an_unknown_scheme_is_refused_with_the_known_ones() {
    let (program, url) = (Program::new(), "mongodb://me:hunter2@localhost/links");
    let cause = "bad link_store from --link-store: give a URL that starts with cassandra://";
    assert!(!program.fails(&["serve", "--link-store", url], cause).contains("hunter2"));
}
