//! The baseline: one nginx process with the links in a static map, and a buffered access log.

use std::{
    collections::HashSet,
    fs::{self, File},
    net::SocketAddr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{
    Link,
    process::{Process, SERVER_CORE, free_address, on_core},
};

pub struct Nginx {
    pub process: Process,
    pub address: SocketAddr,
    pub url: String,
    log: PathBuf,
}

impl Nginx {
    /// Leaves out a code that differs from another only in letter case, which nginx's map refuses.
    pub fn servable(mut links: Vec<Link>) -> Vec<Link> {
        let mut seen = HashSet::new();
        links.retain(|link| seen.insert(link.code.to_lowercase()));
        links
    }

    /// With `https`, it also listens there, with the certificate and the key in `tls.pem`.
    pub async fn start(dir: &Path, links: &[Link], https: Option<SocketAddr>) -> Result<Self> {
        let address = free_address()?;
        let tls = https.map_or(String::new(), |address| {
            format!(
                "listen {address} ssl http2; ssl_protocols TLSv1.3;
                 ssl_certificate tls.pem; ssl_certificate_key tls.pem;"
            )
        });
        let map: String = links
            .iter()
            .map(|link| format!("/{} \"{}\";\n", link.code, link.destination))
            .collect();
        fs::write(dir.join("links.map"), map)?;
        let hash_size = 4 * links.len().max(1_024);
        let config = format!(
            r#"
            daemon off;
            master_process off;
            pid nginx.pid;
            events {{ worker_connections 1024; }}
            http {{
                access_log access.log combined buffer=64k flush=1s;
                keepalive_requests 1000000000;
                client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
                uwsgi_temp_path temp; scgi_temp_path temp;
                map_hash_max_size {hash_size};
                map_hash_bucket_size 256;
                map $uri $destination {{ include links.map; }}
                server {{
                    listen {address};
                    {tls}
                    add_header Cache-Control "private, no-store, max-age=0";
                    if ($destination) {{ return 302 $destination; }}
                    return 404;
                }}
            }}
            "#
        );
        fs::write(dir.join("nginx.conf"), config)?;

        // Debian does not put nginx on an ordinary user's PATH.
        let program = ["/usr/sbin/nginx"].into_iter().find(|path| Path::new(path).exists());
        let mut command = on_core(SERVER_CORE, program.unwrap_or("nginx"));
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(dir);
        let process = Process::start(&mut command, address).await.context("is nginx installed?")?;
        Ok(Self { process, address, url: format!("http://{address}"), log: dir.join("access.log") })
    }

    /// Discards the log, which the kernel would otherwise write out during Hopwell's next run.
    pub fn discard_log(&self) -> Result<()> {
        Ok(File::create(&self.log)?.sync_all()?)
    }
}
