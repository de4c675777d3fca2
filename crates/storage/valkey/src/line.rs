//! Keeps a connection open, and replaces one that breaks or falls silent.
//!
//! Callers give up sooner than our deadlines pass. Connecting and waiting for an answer are
//! therefore tasks of their own: otherwise a slow handshake would never finish, and a silent
//! connection would never be found out.

use std::{sync::Arc, time::Duration};

use futures_util::future::{BoxFuture, FutureExt, Shared};
use hopwell_core::ports::{StoreError, StoreResult};
use parking_lot::Mutex;
use redis::{Cmd, Value};
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout},
};

use crate::{
    connection::{Connection, Connector},
    failure::Failure,
};

/// The driver has shorter deadlines for each step. This bounds them together.
const DEADLINE: Duration = Duration::from_secs(5);
const PAUSE_BETWEEN_ATTEMPTS: Duration = Duration::from_millis(250);
const MAX_IN_FLIGHT: usize = 4_096;

pub(crate) struct Line {
    connector: Connector,
    room: Arc<Semaphore>,
    state: Mutex<State>,
}

type Attempt = Shared<BoxFuture<'static, StoreResult<Arc<Connection>>>>;

#[derive(Default)]
struct State {
    open: Option<Arc<Connection>>,
    /// The latest attempt to connect, which everybody who needs it waits for together.
    attempt: Option<Attempt>,
    attempt_ended_at: Option<Instant>,
}

impl Line {
    pub fn new(connector: Connector) -> Arc<Self> {
        let room = Arc::new(Semaphore::new(MAX_IN_FLIGHT));
        Arc::new(Self { connector, room, state: Mutex::default() })
    }

    pub async fn send(self: &Arc<Self>, command: Cmd) -> Result<Value, Failure> {
        let place = self.room.clone().try_acquire_owned().map_err(|_| Failure::Crowded)?;
        let connection = self.connection().await.map_err(Failure::NotConnected)?;
        let line = self.clone();
        let exchange = tokio::spawn(async move {
            let answer = in_time(connection.send(&command)).await;
            if answer.as_ref().is_err_and(Failure::needs_new_connection) {
                line.replace(&connection);
            }
            drop(place);
            answer
        });
        exchange.await.unwrap_or(Err(Failure::Silent))
    }

    async fn connection(self: &Arc<Self>) -> StoreResult<Arc<Connection>> {
        let attempt = {
            let mut state = self.state.lock();
            if let Some(open) = &state.open {
                return Ok(open.clone());
            }
            self.attempt(&mut state)
        };
        attempt.await
    }

    fn replace(self: &Arc<Self>, failed: &Arc<Connection>) {
        let mut state = self.state.lock();
        if state.open.as_ref().is_some_and(|open| Arc::ptr_eq(open, failed)) {
            // A cluster's other shards go on serving until its new layout is known.
            if let Connection::Server(_) = **failed {
                state.open = None;
            }
            drop(self.attempt(&mut state));
        }
    }

    /// Starts connecting, unless an attempt is under way or has only just ended.
    fn attempt(self: &Arc<Self>, state: &mut State) -> Attempt {
        if let Some(attempt) = &state.attempt
            && state.attempt_ended_at.is_none_or(|at| at.elapsed() < PAUSE_BETWEEN_ATTEMPTS)
        {
            return attempt.clone();
        }
        let line = self.clone();
        let task = tokio::spawn(async move {
            let opened = in_time(line.connector.connect()).await.map(Arc::new);
            let mut state = line.state.lock();
            state.open = opened.as_ref().ok().cloned();
            state.attempt_ended_at = Some(Instant::now());
            Ok(opened?)
        });
        state.attempt_ended_at = None;
        let attempt = task.map(|joined| joined.map_err(StoreError::unavailable)?);
        state.attempt.insert(attempt.boxed().shared()).clone()
    }
}

async fn in_time<T>(step: impl Future<Output = redis::RedisResult<T>>) -> Result<T, Failure> {
    timeout(DEADLINE, step).await.map_err(|_| Failure::Silent)?.map_err(Failure::Driver)
}
