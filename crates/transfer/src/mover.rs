//! One run of the command, from a source to a target that has been found fit.

mod finish;
mod passes;
mod verify;

use std::sync::Arc;

pub use finish::Finished;
use hopwell_core::ports::Record;

use crate::{
    Checksum, MoveError, Progress, Result, Source, Stage, TargetUrl,
    copyable::{PAGE, Receipt},
    journal::Plan,
    target::{Holding, Target},
};

/// Writes that outrun the copy must not keep it from ever pausing them.
const MAX_ROUNDS: usize = 10;

pub struct Mover {
    source: Source,
    target: Target,
    plan: Plan,
    has_moved: bool,
    /// Of the target's links, once they have been verified.
    checksum: Checksum,
    progress: Arc<dyn Progress>,
}

impl Mover {
    /// Begins a copy, or takes up the one that is under way. A refusal adds nothing to the source.
    pub async fn new(source: Source, to: &TargetUrl, progress: Arc<dyn Progress>) -> Result<Self> {
        let name = to.to_string();
        let departure = source.journal.departure().await?;
        let has_moved = departure.as_ref().is_some_and(|it| it.moved_at.is_some());
        let earlier = departure.map(|it| Plan::from_stored(&it.plan)).transpose()?;
        if earlier.is_some() && !has_moved {
            // The last run may have been killed while finishing, and this one may not get far.
            source.resume().await?;
        }
        let target = Target::connect(to, &source).await?;

        let plan = match (earlier, target.holding().await?) {
            (None, Holding::Nothing) => Plan::new(name),
            (None, _) => return Err(MoveError::Occupied(name)),
            (Some(plan), Holding::Copy { id, is_in_use }) if id == plan.id => match has_moved {
                false if is_in_use => return Err(MoveError::InUse(name)),
                _ => Plan { target: name, ..plan },
            },
            (Some(plan), Holding::Links | Holding::Nothing) if has_moved && plan.target == name => {
                plan
            }
            (Some(plan), _) if has_moved => return Err(MoveError::MovedElsewhere(plan.target)),
            (Some(plan), _) if plan.target != name => {
                return Err(MoveError::OtherTarget(plan.target));
            }
            (Some(plan), Holding::Links) => plan,
            // It has been emptied since, or nothing had reached it.
            (Some(_), Holding::Nothing) => Plan::new(name),
            (Some(_), _) => return Err(MoveError::Occupied(name)),
        };
        let mover =
            Self { source, target, plan, has_moved, checksum: Checksum::default(), progress };
        match has_moved {
            true => mover.target.release(mover.plan.id).await?,
            false => mover.prepare().await?,
        }
        Ok(mover)
    }

    async fn prepare(&self) -> Result<()> {
        self.source.journal.install(&self.plan.to_stored()).await?;
        self.target.claim(self.plan.id).await
    }

    /// Whether an earlier run has finished the move. Then nothing more is copied.
    pub fn has_moved(&self) -> bool {
        self.has_moved
    }

    /// Copies or catches up, and verifies. It gives the checksum of the target's links.
    pub async fn copy(&mut self) -> Result<Checksum> {
        if self.has_moved {
            return Err(MoveError::MovedElsewhere(self.plan.target.clone()));
        }
        self.scan::<Record>().await?;
        self.scan::<Receipt>().await?;
        if let Some(rest) = &self.target.rest {
            self.progress.begin(Stage::Directory, None);
            rest.copy_directory().await?;
            rest.copy_clicks(&*self.progress).await?;
        }
        self.come_close().await?;
        self.verify().await?;
        self.come_close().await?;
        Ok(self.checksum)
    }

    /// Catches up until a round is short.
    async fn come_close(&mut self) -> Result<()> {
        for _ in 0..MAX_ROUNDS {
            self.progress.begin(Stage::CatchingUp, None);
            if self.catch_up::<Record>().await? + self.catch_up::<Receipt>().await? < PAGE {
                break;
            }
        }
        Ok(())
    }

    fn in_use(&self) -> MoveError {
        MoveError::InUse(self.plan.target.clone())
    }
}
