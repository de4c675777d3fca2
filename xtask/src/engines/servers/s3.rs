//! SeaweedFS in one process, whose S3 gateway wants signed requests and has one bucket.

use std::process::Command;

use anyhow::{Context, Result};
use hopwell_testkit::engines::unique;

use crate::engines::{Engine, Instance, install, ports, tool};

pub(super) static ENGINE: Engine = Engine { names: &["s3"], follows: None, install, start };

const PACKAGE: &str = "seaweedfs";
const IDENTITIES: &str = include_str!("../../../engines/s3/identities.json");
const KEY: &str = "hopwell";
const BUCKET: &str = "hopwell";

fn install() -> Result<()> {
    install::program("curl", "curl")?;
    install::conda_forge(PACKAGE).context("SeaweedFS comes from conda-forge, by micromamba")
}

fn start(instance: &mut Instance) -> Result<Vec<String>> {
    let (port, secret) = (ports::free()?, unique("pw"));
    instance.configure("identities.json", IDENTITIES, &[("key", &KEY), ("secret", &secret)])?;
    let programs = install::conda_forge_programs(PACKAGE)?.context("SeaweedFS is missing")?;
    let mut server = Command::new(programs.join("weed"));
    server.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]);
    server.args(["-master.telemetry=false", "-master.peers=none"]);
    // Every bucket takes several volumes, and by default there are only eight.
    server.args(["-volume.max=100", "-master.volumeSizeLimitMB=1024"]);
    server.args(["-s3", "-s3.config=identities.json", "-s3.port.iceberg=0"]);
    server.args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]);
    server.arg(format!("-s3.port={port}")).arg(format!("-s3.port.grpc={}", ports::free()?));
    for part in ["master", "volume", "filer"] {
        server.arg(format!("-{part}.port={}", ports::free()?));
        server.arg(format!("-{part}.port.grpc={}", ports::free()?));
    }
    instance.spawn("seaweedfs", &server)?;

    let endpoint = format!("http://127.0.0.1:{port}");
    let request = |path: &str, arguments: &[&str]| {
        let mut curl = tool::client("curl");
        curl.args(["--silent", "--show-error", "--fail-with-body", "--noproxy", "*"]);
        curl.args(["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", &format!("{KEY}:{secret}")]);
        curl.args(["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]);
        tool::run(curl.args(arguments).arg(format!("{endpoint}/{BUCKET}{path}")))
    };
    instance.wait_until(|| request("", &["--request", "PUT"]))?;
    // The gateway answers before a volume can take data.
    instance.wait_until(|| request("/ready", &["--request", "PUT", "--json", "true"]))?;
    request("/ready", &["--request", "DELETE"])?;
    Ok(vec![format!("s3://{KEY}:{secret}@{BUCKET}?endpoint={endpoint}")])
}
