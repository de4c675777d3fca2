//! Every setting. Its flag, its variable and its key all follow from its name.

pub(super) struct Setting {
    pub name: &'static str,
    pub placeholder: &'static str,
    pub default: Option<&'static str>,
    pub help: &'static str,
}

impl Setting {
    pub fn flag(&self) -> String {
        self.name.replace('_', "-")
    }

    pub fn variable(&self) -> String {
        format!("HOPWELL_{}", self.name.to_ascii_uppercase())
    }

    pub fn is_list(&self) -> bool {
        matches!(self.placeholder, "CIDRS" | "NAMES" | "HOSTS" | "FEEDS" | "SERVERS")
    }

    /// Its value is never shown.
    pub fn is_secret(&self) -> bool {
        matches!(self.placeholder, "SECRET" | "FEEDS" | "GATEWAY" | "PLACE" | "SERVER" | "SERVERS")
    }

    /// Its flag alone turns it on.
    pub fn is_switch(&self) -> bool {
        self.placeholder == "BOOL"
    }
}

macro_rules! settings {
    ($($name:ident $placeholder:ident = $default:expr, $help:literal;)*) => {
        pub(super) const SETTINGS: &[Setting] = &[$(Setting {
            name: stringify!($name),
            placeholder: stringify!($placeholder),
            default: $default,
            help: $help,
        }),*];
    };
}

settings! {
    listen ADDRESS = Some("127.0.0.1:8080"), "The address and port to listen on";
    public_url URL = None, "The base of short links, with a path if need be; else http:// + listen";
    data_dir DIR = Some("hopwell-data"), "Where links, accounts and clicks are kept";
    admin_key SECRET = None, "An API key for the first administrator; else one is generated";
    code_min_length N = Some("7"), "The length of the first generated codes, from 5 to 10";
    code_max_density SHARE = Some("0.000001"), "The share of a length to use before widening";
    default_ttl DURATION = Some("none"), "The lifetime of a link that is given no expiry";
    expired_retention DURATION = Some("forever"), "How long an expired link and its clicks are kept";
    create_rate RATE = Some("600/min"), "How fast one API key may create links, or off";
    total_create_rate RATE = None, "The same for the whole server; else ten keys' worth, 6000/min at least";
    anonymous BOOL = Some("false"), "Whether anybody may shorten a link without a key";
    anonymous_aliases BOOL = Some("false"), "Whether they may choose an alias";
    anonymous_rate RATE = Some("60/h"), "How fast one address may create links without a key";
    scanner_defence BOOL = Some("true"), "Whether a network that guesses codes is turned away";
    blocklist FEEDS = Some("none"), "Files or URLs of threat feeds";
    blocklist_refresh DURATION = Some("1h"), "How often a feed is downloaded";
    allowlist HOSTS = Some("none"), "The only hosts, with their subdomains, that links may lead to";
    safe_browsing_key SECRET = None, "An API key for Google Safe Browsing";
    safe_browsing_quota N = Some("10000"), "How many requests a day that key may make";
    web_risk_key SECRET = None, "An API key for Google Web Risk";
    google_endpoint GATEWAY = None, "A gateway to use in place of Google's own addresses";
    google_timeout DURATION = Some("1s"), "How long a create waits for Google";
    google_rescan_rate RATE = Some("100/h"), "How fast old links are checked with Google, or off";
    hold_unscanned BOOL = Some("false"), "Whether a link waits in quarantine until Google answers";
    rescan_every DURATION = Some("24h"), "How often old links are checked again";
    rescan_rate RATE = Some("2000/s"), "How fast old links are checked against the blocklist";
    reports_to_warn N = Some("3"), "How many reporters put a warning before an untrusted link, or off";
    trusted_proxies CIDRS = Some("127.0.0.1, ::1"), "Proxies whose X-Forwarded-For and country are believed";
    country_header NAMES = Some("none"), "The header in which a trusted proxy names the country";
    geoip FILE = Some("none"), "An MMDB file that gives the places of clicks";
    cache_size SIZE = Some("128MB"), "The most memory that cached links may take";
    click_retention DURATION = Some("forever"), "How long clicks are kept for reports";
    spool_size SIZE = Some("1GB"), "The most disk that clicks may take while analytics is down";
    backup_dir PLACE = None,
        "A directory or s3://BUCKET/PREFIX for backups, or none; else backups in data_dir";
    backup_every DURATION = Some("24h"), "How often it takes one, or off";
    backup_keep N = Some("7"), "How many scheduled ones it keeps, and how many manual ones";
    database SERVER = Some("none"), "postgres://…, for all that is otherwise in data_dir";
    database_replicas SERVERS = Some("none"), "Its streaming replicas, for redirects to read from";
    link_store SERVER = Some("none"), "cassandra://HOST:PORT,…/KEYSPACE, for the links";
    shared_cache SERVER = Some("none"), "redis://…, for a cache and rate limits that nodes share";
    coordinator SERVER = Some("none"), "etcd://HOST:PORT,… or zookeeper://HOST:PORT,…, for the ids";
    click_bus SERVER = Some("none"), "kafka://HOST:PORT,…, to send clicks through to workers";
    analytics SERVER = Some("none"), "clickhouse://HOST:PORT/DATABASE, for the clicks";
    archive PLACE = Some("none"), "A directory or s3://BUCKET/PREFIX, where workers keep every click";
    archive_every DURATION = Some("5min"), "How often a worker writes to the archive";
    worker_listen ADDRESS = None, "Where a worker shows its health and metrics; else 127.0.0.1:8081 or a free port";
    edge_ttl DURATION = Some("0s"), "How long nginx or a CDN may keep a redirect";
    edge_purge SERVERS = Some("none"), "The caches to purge: nginx+http://…, cloudflare://…, fastly://…";
    edge_log_listen ADDRESS = Some("none"), "Where to receive nginx's log of cached redirects, by UDP";
    store_timeout DURATION = Some("2s"), "How long a redirect waits for storage";
    client_timeout DURATION = Some("15s"), "How long a client may idle, send or receive";
    max_connections N = Some("10000"), "How many connections may be open";
    log_level LEVEL = Some("info"), "off, error, warn, info, debug or trace";
    log_format FORMAT = Some("text"), "text or json";
}
