//! Runs the container's start script on a real nginx.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use hopwell_testkit::{Daemon, engines, ports};
use reqwest::{Certificate, Client};

use crate::visitor::eventually;

const SCRIPT: &str = include_str!("../../../../../deploy/compose/nginx/start.sh");

/// Writes a new certificate and repoints the symbolic links to it, as certbot does.
fn issue(dir: &Path, number: u32) -> Client {
    let arguments = format!(
        "req -x509 -config /dev/null -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
         -subj /CN={number} -addext subjectAltName=IP:127.0.0.1 \
         -keyout privkey{number} -out fullchain{number}"
    );
    let made = Command::new("openssl").args(arguments.split(' ')).current_dir(dir).output();
    assert!(made.unwrap().status.success());
    for name in ["fullchain", "privkey"] {
        symlink(format!("{name}{number}"), dir.join("new")).unwrap();
        fs::rename(dir.join("new"), dir.join(name)).unwrap();
    }
    let pem = fs::read(dir.join("fullchain")).unwrap();
    let client =
        Client::builder().no_proxy().tls_certs_only([Certificate::from_pem(&pem).unwrap()]);
    client.build().unwrap()
}

#[tokio::test]
async fn a_renewed_certificate_is_served_without_a_restart() {
    let (dir, [address]) = (tempfile::tempdir().unwrap(), ports::free());
    let path = dir.path().display();
    let temporary = ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"]
        .map(|kind| format!("{kind}_temp_path {path}/{kind};"))
        .concat();
    let config = format!(
        "pid {path}/pid; error_log stderr; events {{}} http {{ {temporary} access_log off; server {{
         listen {address} ssl; return 204;
         ssl_certificate {path}/tls/fullchain.pem; ssl_certificate_key {path}/tls/privkey.pem; }} }}"
    );
    fs::write(dir.path().join("nginx.conf"), config).unwrap();
    let nginx = engines::url("nginx").replace("file://", "");
    let script = (SCRIPT.replace("/run/tls", &format!("{path}/tls")))
        .replace("sleep 60", "sleep 0.1")
        .replace("nginx -", &format!("{nginx} -e stderr -c {path}/nginx.conf -"));

    let first = issue(dir.path(), 1);
    let mut start = Command::new("sh");
    start.args(["-c", &script]).env("TLS_CERTIFICATE", dir.path().join("fullchain"));
    let _nginx =
        Daemon::start(start.env("TLS_KEY", dir.path().join("privkey")), dir.path(), address);
    let url = format!("https://{address}/");
    assert_eq!(first.get(&url).send().await.unwrap().status(), 204);

    let second = issue(dir.path(), 2);
    eventually(async || second.get(&url).send().await.is_ok()).await;
}
