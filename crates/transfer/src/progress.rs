/// Is told how far a copy has got.
pub trait Progress: Send + Sync {
    /// `total` is an estimate, if there is one.
    fn begin(&self, stage: Stage, total: Option<u64>);

    /// How many the present stage has done, those of an earlier run included.
    fn reach(&self, done: u64);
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
