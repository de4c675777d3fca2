//! The commands for campaigns, tags, cards, branding and the bin.

use std::fs;

use super::*;

#[tokio::test]
async fn a_campaign_is_run_from_the_command_line() {
    let program = Program::new();
    let server = program.serve(&[]);
    let program = program.env("HOPWELL_SERVER", &server.base).env("HOPWELL_KEY", &server.key);
    let run = |line: &str| program.run(&Vec::from_iter(line.split(' ')));
    let [logo, codes] =
        ["logo.png", "codes.zip"].map(|name| program.path(name).display().to_string());
    fs::write(&logo, png(8, 8)).unwrap();

    assert!(
        run("utm-templates save Staff --utm-source=staff --utm-medium=email").contains("staff")
    );
    let table = run(
        "campaigns create Spring example.com --channel=staff,print --alias-prefix=s --expires=9d",
    );
    assert!(table.contains("/s-staff") && table.contains("utm_source=qr"), "{table}");
    assert!(run(&format!("qr-style --color=123456 --logo={logo}")).contains("123456"));
    run(&format!("qr --tag=spring --size=100 -o {codes}"));
    assert_eq!(zip::ZipArchive::new(fs::File::open(codes).unwrap()).unwrap().len(), 4);
    assert!(run("tags rename spring Summer").contains("Summer"));
    assert!(run("campaigns").contains("Summer"));

    let edited = run(&format!(
        "edit s-print --utm-source= --utm-template=staff --card-image={logo} --fallback={OTHER_URL} --archive"
    ));
    assert!(edited.contains("/-/images/") && edited.contains(OTHER_URL), "{edited}");
    assert!(
        run("try s-print --os=ios")
            .ends_with("https://example.com/?utm_medium=email&utm_campaign=spring")
    );
    assert_eq!(run("links --archived").lines().count(), 2);
    assert!(
        run(&format!(
            "domains edit 127.0.0.1 --gone={OTHER_URL} --brand-name=Acme --brand-logo={logo}"
        ))
        .contains("Acme")
    );
    assert_eq!(run("images").lines().count(), 2);

    assert_eq!(run("delete s-print --bin"), "Moved to the bin.");
    assert!(run("links --status=in_bin").contains("s-print"));
    assert!(run("restore s-print").contains("active"));
}

/// `script` from util-linux gives the command a terminal.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn delete_asks_first_on_a_terminal() {
    use std::{
        io::Write,
        process::{Command, Stdio},
    };

    let program = Program::new();
    let server = program.serve(&[]);
    server.create(json!({ "custom_alias": "a" })).await;
    for (answer, status) in [("", 302), ("no", 302), ("y", 410)] {
        let mut script = Command::new("script");
        script
            .args(["-qc", "\"$HOPWELL\" delete a", "/dev/null"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        script.envs([
            ("HOPWELL", env!("CARGO_BIN_EXE_hopwell")),
            ("HOPWELL_SERVER", &server.base),
            ("HOPWELL_KEY", &server.key),
        ]);
        let mut child = script.spawn().unwrap();
        writeln!(child.stdin.as_mut().unwrap(), "{answer}").unwrap();
        let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
        assert!(output.contains("Delete a for good"), "{output}");
        server.visit("a").await.expect(status);
    }
}
