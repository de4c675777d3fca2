//! Receiving a file that is too large for memory.

use std::{
    fs::File,
    io,
    path::PathBuf,
    sync::{Arc, Weak},
    time::Duration,
};

use axum::{
    body::{Body, HttpBody},
    http::StatusCode,
};
use hopwell_core::{UserId, ports::StoreError};
use hopwell_service::accounts::Caller;
use http_body_util::BodyExt;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncWriteExt, BufWriter},
    task::spawn_blocking,
    time::{Instant, timeout_at},
};

use super::{Answer, body};
use crate::problem::Problem;

const MAX: usize = 1 << 30;
/// Bounds the disk that uploads take.
const AT_ONCE: usize = 8;
/// So that no member, and not all of them together, can keep everybody out.
const OF_MEMBERS: usize = 6;
const OF_ONE_MEMBER: usize = 3;
/// On average. A slower upload would keep its place for hours.
const MIN_BYTES_PER_SECOND: f64 = 16_384.0;

pub(crate) struct Uploads {
    directory: PathBuf,
    /// Whose each one is. A place is free again once its holder has dropped it.
    places: Mutex<Vec<Weak<UserId>>>,
}

/// The file has no name, so that not even a crash leaves it behind.
pub(super) struct Upload {
    pub file: File,
    pub place: Arc<UserId>,
}

impl Uploads {
    pub fn new(directory: PathBuf) -> Self {
        Self { directory, places: Mutex::default() }
    }

    fn place_for(&self, caller: &Caller) -> Option<Arc<UserId>> {
        let (mut places, place) = (self.places.lock(), Arc::new(caller.user_id()));
        places.retain(|held| held.strong_count() > 0);
        let own = places.iter().filter(|held| held.upgrade().as_ref() == Some(&place)).count();
        let has_room = match caller.must_be_admin() {
            Ok(()) => places.len() < AT_ONCE,
            Err(_) => places.len() < OF_MEMBERS && own < OF_ONE_MEMBER,
        };
        places.extend(has_room.then(|| Arc::downgrade(&place)));
        has_room.then_some(place)
    }

    pub(super) async fn receive(
        &self,
        caller: &Caller,
        mut body: Body,
        patience: Duration,
    ) -> Answer<Upload> {
        if body.size_hint().lower() > MAX as u64 {
            return Err(body::too_large(MAX));
        }
        let place = self.place_for(caller).ok_or_else(body::too_many)?;
        let directory = self.directory.clone();
        let file = spawn_blocking(|| tempfile::tempfile_in(directory)).await;
        let file = file.map_err(io::Error::from).flatten().map_err(unwritable)?;
        let mut file = BufWriter::with_capacity(256 * 1024, tokio::fs::File::from_std(file));

        let (began, mut length) = (Instant::now(), 0);
        loop {
            let earned = Duration::from_secs_f64(length as f64 / MIN_BYTES_PER_SECOND);
            let deadline = (began + earned).min(Instant::now()) + patience;
            let frame = timeout_at(deadline, body.frame()).await.map_err(|_| too_slow())?;
            let Some(frame) = frame.transpose().map_err(|_| body::broken())? else { break };
            let chunk = frame.into_data().unwrap_or_default();
            length += chunk.len();
            if length > MAX {
                return Err(body::too_large(MAX));
            }
            file.write_all(&chunk).await.map_err(unwritable)?;
        }
        file.flush().await.map_err(unwritable)?;
        let mut file = file.into_inner().into_std().await;
        io::Seek::rewind(&mut file).map_err(unwritable)?;
        Ok(Upload { file, place })
    }
}

/// The kind alone, since the error's own text holds a path.
fn unwritable(error: io::Error) -> Problem {
    StoreError::unavailable(format!("the file cannot be put on disk: {}", error.kind())).into()
}

fn too_slow() -> Problem {
    let detail = "The file stopped arriving, or came at less than 16 KiB a second.";
    Problem::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", detail)
}
