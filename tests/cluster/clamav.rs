//! Scans by ClamAV's real daemon.

use std::{fs, net::SocketAddr, process::Command, time::Duration};

use hopwell_testkit::{Daemon, Site, engines, ports};

use crate::server::support::*;

/// The daemon's only signature matches this text, so no real database is needed.
const MALWARE: &str = "This text stands in for malware.";

fn start_clamd(program: &Program, address: SocketAddr) -> Daemon {
    let pattern = String::from_iter(MALWARE.bytes().map(|byte| format!("{byte:02x}")));
    fs::create_dir_all(program.path("signatures")).unwrap();
    fs::write(program.path("signatures/test.ndb"), format!("Test.Text:0:*:{pattern}\n")).unwrap();
    let (port, dir) = (address.port(), program.path("").display().to_string());
    let config = format!(
        "Foreground yes\nTCPAddr 127.0.0.1\nTCPSocket {port}\nLocalSocket {dir}/clamd.sock\n\
         DatabaseDirectory {dir}/signatures\nStreamMaxLength 1M\nBytecode no\n"
    );
    fs::write(program.path("clamd.conf"), config).unwrap();
    let mut command = Command::new(engines::url("clamav").trim_start_matches("file://"));
    Daemon::start(command.arg("--config-file=clamd.conf"), &program.path(""), address)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_finding_quarantines_a_link_also_after_the_daemon_was_down() {
    let site = Site::start().await;
    for by_socket in [false, true] {
        let (program, [address]) = (Program::new(), ports::free());
        let clamav = if by_socket {
            program.path("clamd.sock").display().to_string()
        } else {
            format!("tcp://{address}")
        };
        program.fails(&["serve", "--clamav", &clamav], "needs fetch_destinations");
        let flags = [
            "--fetch-destinations",
            "--fetch-host-rate=100/s",
            "--outbound-allow=127.0.0.1",
            "--clamav",
            &clamav,
        ];
        let server = program.serve(&flags);
        let shows = async |code: &str, text: &str| {
            let path = format!("links/{code}");
            eventually(text, async || server.get(&path).await.text.contains(text)).await;
        };
        let bad = site.put("/bad", 200, "content-type: application/octet-stream", MALWARE);
        let early = server.create(json!({ "long_url": bad })).await;
        shows(&early, "The virus scan failed").await;
        server.visit(&early).await.leads_to(&bad);

        let _daemon = start_clamd(&program, address);
        shows(&early, "ClamAV found Test.Text").await;
        server.visit(&early).await.is_page(451);
        for (url, outcome) in [
            (site.html("/clean", "<title>Clean</title>"), "with status 200.\""),
            (site.html("/large", &" ".repeat(3 << 20)), "too large"),
            (site.endless("/endless", &" ".repeat(100_000), Duration::ZERO), "too large"),
        ] {
            let code = server.create(json!({ "long_url": url })).await;
            shows(&code, outcome).await;
            server.visit(&code).await.leads_to(&url);
        }
    }
}
