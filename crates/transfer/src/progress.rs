/// Receives the progress of a transfer.
pub trait Progress: Send + Sync {
    /// `total` is an estimate, if there is one.
    fn begin(&self, stage: Stage, total: Option<u64>);

    /// Sets how many items the current stage has done, including those of an earlier run.
    fn set_done(&self, done: u64);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Links,
    IdempotencyRecords,
    Clicks,
    Directory,
    CatchingUp,
    Verifying,
    /// The server has begun to keep its clicks in its spool.
    ClicksFrozen,
    VerifyingClicks,
    /// The source has begun to refuse writes.
    Paused,
}
