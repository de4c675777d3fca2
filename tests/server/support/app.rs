use std::{any::Any, net::SocketAddr, ops::Deref, path::PathBuf, sync::Arc};

use hopwell_core::ports::Ports;
use hopwell_service::{
    Config, Service, backups::BackupConfig, links::CreateRates, watchdog::WatchdogConfig,
};
use hopwell_sqlite::backup::BackupFolder;
use hopwell_testkit::{Chaos, TestClock, service_config};
use hopwell_web::{App, Limits, Listeners, Proxies};
use prometheus_client::registry::Registry;
use tempfile::TempDir;
use tokio::{net::TcpSocket, sync::oneshot, task::JoinHandle};

use super::{ADMIN_KEY, Caller, DAY, HOUR, eventually, storage};

/// A server in this process. It dereferences to its administrator.
pub struct TestApp {
    admin: Caller,
    pub address: SocketAddr,
    pub clock: Arc<TestClock>,
    pub chaos: Arc<Chaos>,
    pub dir: Arc<TempDir>,
    pub service: Arc<Service>,
    stop: oneshot::Sender<()>,
    server: JoinHandle<()>,
    storage: Arc<dyn Any + Send + Sync>,
}

pub struct Setup {
    pub config: Config,
    pub limits: Limits,
    pub ports: Ports,
    pub proxies: Proxies,
    pub data_dir: PathBuf,
}

impl Setup {
    /// Enables on-demand backups into `backups` in the data directory, keeping two.
    pub fn back_up_when_asked(&mut self) {
        let (data_dir, dir) = (self.data_dir.clone(), self.data_dir.join("backups"));
        let (store, place) = (Arc::new(BackupFolder { data_dir, dir }), "/backups".into());
        self.config.backups = Some(BackupConfig { store, place, every: None, keep: 2 });
    }

    /// Lets webhooks and the watchdog reach the test's own servers. No name resolves.
    pub fn allow_loopback(&mut self) {
        let (loopback, no_names) =
            (vec!["127.0.0.1/32".parse().unwrap()], Arc::new(|_: &str| Ok(vec![])));
        self.config.outbound = Arc::new(hopwell_outbound::Client::new(loopback, no_names));
    }

    /// Turns the watchdog on, without pauses between its requests.
    pub fn watch_destinations(&mut self) {
        let host_rate = "1000/s".parse().unwrap();
        self.config.watchdog = Some(WatchdogConfig { every: DAY, host_rate, virus_scanner: None });
    }

    pub fn limit_each_key_to(&mut self, rate: &str) {
        let rate = rate.parse().unwrap();
        self.config.create_rates = Some(CreateRates::new(rate, rate, None));
    }
}

impl TestApp {
    pub async fn start() -> Self {
        Self::with(|_| {}).await
    }

    pub async fn with(adjust: impl FnOnce(&mut Setup)) -> Self {
        rlimit::increase_nofile_limit(10_000).unwrap();
        let dir = tempfile::tempdir().unwrap();
        let (ports, storage) = storage::open(dir.path()).await;
        Self::launch(Arc::new(dir), storage.into(), Arc::default(), Chaos::around(ports), adjust)
            .await
    }

    /// Stops cleanly, and starts again on the same data with nothing in memory.
    pub async fn restart(self, adjust: impl FnOnce(&mut Setup)) -> Self {
        self.stop.send(()).unwrap();
        self.server.await.unwrap();
        Self::launch(self.dir, self.storage, self.clock, self.chaos, adjust).await
    }

    /// Advances past the erasure delay, and restarts so that the server looks for erasures at once.
    pub async fn after_the_erasure_delay(self, adjust: impl Fn(&mut Setup)) -> Self {
        let app = self.restart(&adjust).await;
        app.clock.advance(3 * DAY + HOUR);
        app.restart(adjust).await
    }

    /// Corrupts the stored form of a link on the default domain, bypassing the server.
    pub async fn damage(&self, code: &str) {
        storage::damage(self.dir.path(), &*self.storage, code).await;
    }

    /// Another server on the same storage, which shares no lock in memory with this one.
    pub async fn second_node(&self) -> Self {
        let (dir, storage) = (self.dir.clone(), self.storage.clone());
        Self::launch(dir, storage, self.clock.clone(), self.chaos.clone(), |_| {}).await
    }

    async fn launch(
        dir: Arc<TempDir>,
        storage: Arc<dyn Any + Send + Sync>,
        clock: Arc<TestClock>,
        chaos: Arc<Chaos>,
        adjust: impl FnOnce(&mut Setup),
    ) -> Self {
        let mut setup = Setup {
            config: Config { link_json: hopwell_web::link_json, ..service_config() },
            limits: Limits { connections: 2_000, client_timeout: HOUR },
            ports: chaos.ports(),
            proxies: Proxies::default(),
            data_dir: dir.path().to_owned(),
        };
        adjust(&mut setup);
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let (address, listener) = (socket.local_addr().unwrap(), socket.listen(2_000).unwrap());
        let base = format!("http://{address}{}", setup.config.public_url.prefix());

        let mut registry = Registry::with_prefix("hopwell");
        let service = Service::start(setup.config, setup.ports, clock.clone(), &mut registry);
        let service = service.await.unwrap();
        service.accounts.set_up(Some(&ADMIN_KEY.parse().unwrap())).await.unwrap();
        eventually("the server is ready", async || service.is_ready()).await;
        let listeners = Listeners::new(listener, None, &service).unwrap();
        let (stop, stopped) = oneshot::channel();
        let (app, running) = (
            App::new(service.clone(), registry, setup.limits, setup.proxies, setup.data_dir),
            service.clone(),
        );
        let server = tokio::spawn(async move {
            hopwell_web::serve(listeners, app, async { _ = stopped.await }).await;
            running.stop().await;
        });
        Self {
            admin: Caller::new(base, ADMIN_KEY),
            address,
            clock,
            chaos,
            dir,
            service,
            stop,
            server,
            storage,
        }
    }

    pub async fn guard_is_active(&self) {
        self.metric_reaches("hopwell_guard_active", 1).await;
    }
}

impl Deref for TestApp {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.admin
    }
}
