//! Runs a Lua script by its digest, and by its text on a server that does not have it.

use std::sync::Arc;

use hopwell_core::ports::StoreResult;
use redis::{Cmd, Value};

use crate::{failure::newer_format, manager::ConnectionManager};

/// What a script returns, without changing anything, if a key is in a newer format.
const NEWER_FORMAT: Value = Value::Int(-1);

pub(crate) struct Script {
    text: &'static str,
    digest: String,
}

impl Script {
    pub fn new(text: &'static str) -> Self {
        Self { text, digest: redis::Script::new(text).get_hash().into() }
    }

    pub async fn run(
        &self,
        manager: &Arc<ConnectionManager>,
        keys: &[String],
        add_arguments: impl Fn(&mut Cmd),
    ) -> StoreResult<Value> {
        let command = |name, script: &str| {
            let mut command = redis::cmd(name);
            add_arguments(command.arg(script).arg(keys.len()).arg(keys));
            command
        };
        let answer = match manager.send(command("EVALSHA", &self.digest)).await {
            // Use EVAL, because SCRIPT LOAD goes to every shard and fails while any one is down.
            Err(failure) if failure.is_unknown_script() => {
                manager.send(command("EVAL", self.text)).await?
            }
            answer => answer?,
        };
        if answer == NEWER_FORMAT { Err(newer_format()) } else { Ok(answer) }
    }
}
