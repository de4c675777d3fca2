//! A copy of `deploy/nginx` with a test's addresses and paths, and a certificate for it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use super::{Listeners, NginxPlan};

pub const CERTIFICATE: &str = "certificate.pem";
pub const LOGS: &str = "log";
pub const PID: &str = "nginx.pid";
const KEY: &str = "key.pem";

pub fn deploy() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deploy")
}

pub fn write(dir: &Path, plan: &NginxPlan, listeners: Listeners) {
    // Started by root, the workers run as another user.
    #[cfg(unix)]
    fs::set_permissions(dir, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    fs::create_dir(dir.join(LOGS)).unwrap();
    fs::create_dir(dir.join("hopwell")).unwrap();
    make_certificate(dir);

    let source = deploy().join("nginx");
    let parts = fs::read_dir(source.join("hopwell")).unwrap();
    let parts = parts.map(|part| Path::new("hopwell").join(part.unwrap().file_name()));
    for name in parts.chain(["nginx.conf".into()]) {
        let text = fs::read_to_string(source.join(&name)).unwrap();
        fs::write(dir.join(name), with_paths(&text, dir)).unwrap();
    }
    let site = with_paths(&fs::read_to_string(&plan.site).unwrap(), dir);
    fs::write(dir.join("site.conf"), with_addresses(&site, dir, plan, listeners)).unwrap();
}

fn with_paths(text: &str, dir: &Path) -> String {
    let dir = dir.display();
    // The default paths are compiled in, and would be shared with the machine's own nginx.
    let temporary = ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"]
        .map(|kind| format!("{kind}_temp_path {dir}/{kind};"));
    text.replace("/var/log/nginx", &format!("{dir}/{LOGS}"))
        .replace("/var/lib/nginx/hopwell", &format!("{dir}/cache"))
        .replace("/run/nginx.pid", &format!("{dir}/{PID}"))
        .replace("\nhttp {", &format!("\nhttp {{ {}", temporary.join(" ")))
}

/// Every line that names an address is rewritten or dropped, so that nothing leaves loopback.
fn with_addresses(site: &str, dir: &Path, plan: &NginxPlan, listeners: Listeners) -> String {
    let mut kinds_of_server = Vec::new();
    let mut rewritten = |line: &str| {
        let words: Vec<_> = line.trim_end_matches(';').split_whitespace().collect();
        let with = |word: &str, new: String| line.replacen(word, &new, 1);
        match words[..] {
            ["listen", address, ..] if address.starts_with("[::]") => String::new(),
            ["listen", "80", ..] => with("80", listeners.http.to_string()),
            ["listen", "443", ..] => with("443", listeners.https.to_string()),
            ["listen", address, ..] => {
                let tls = if plan.purge_has_tls { " ssl" } else { "" };
                with(address, format!("{}{tls}", listeners.purge))
            }
            ["ssl_certificate", path] => with(path, dir.join(CERTIFICATE).display().to_string()),
            ["ssl_certificate_key", path] => with(path, dir.join(KEY).display().to_string()),
            // The first line with these parameters stands for all of the test's nodes.
            ["server", address, ref parameters @ ..] if address != "{" => {
                if kinds_of_server.contains(&parameters.join(" ")) {
                    return String::new();
                }
                kinds_of_server.push(parameters.join(" "));
                plan.nodes.iter().map(|node| with(address, node.to_string())).collect()
            }
            ["access_log", target, ..] if target.starts_with("syslog:") => {
                let server = target.split(',').next().unwrap();
                let to = |receiver| with(server, format!("syslog:server={receiver}"));
                plan.click_log.map(to).unwrap_or_default()
            }
            ["limit_req_zone", .., rate] if let Some((per_second, _)) = plan.rate => {
                with(rate, format!("rate={per_second}r/s"))
            }
            ["limit_req", _, size, ..] if let Some((_, burst)) = plan.rate => {
                with(size, format!("burst={burst}"))
            }
            _ => line.to_owned(),
        }
    };
    site.lines().map(|line| rewritten(line) + "\n").collect()
}

fn make_certificate(dir: &Path) {
    // Use an empty configuration, because the system's would mark the certificate as a CA.
    let arguments = format!(
        "req -x509 -config /dev/null -days 2 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
         -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1,DNS:localhost \
         -keyout {KEY} -out {CERTIFICATE}"
    );
    let made = Command::new("openssl").args(arguments.split(' ')).current_dir(dir).output();
    let made = made.expect("this test needs openssl");
    assert!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
}
