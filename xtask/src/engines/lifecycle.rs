//! Takes one engine up or down, safely beside other commands that do the same.

use std::{fs, time::Instant};

use anyhow::Result;
use hopwell_testkit::engines::{state_dir, url_file};

use super::{Engine, Instance, instance, servers, state};

pub(super) fn up(engine: &'static Engine, started: &mut Vec<&'static str>) -> Result<()> {
    if let Some(leader) = engine.follows {
        up(leader, started)?;
    }
    let name = engine.name();
    let _lock = state::lock(&state_dir(), name)?;
    if is_up(engine)? {
        return Ok(());
    }

    // A follower of the previous server would never see the new one's data.
    for follower in servers::ALL {
        if follower.follows.is_some_and(|leader| leader.name() == name) {
            down(follower)?;
        }
    }
    discard(engine)?;
    (engine.install)()?;

    let began = Instant::now();
    let urls = (engine.start)(&mut Instance::create(name)?).inspect_err(|_| {
        // The logs stay until the next `up` or `down`.
        if let Err(error) = instance::stop(name) {
            eprintln!("{name}: {error:#}");
        }
    })?;
    started.push(name);
    for (name, url) in engine.names.iter().zip(urls) {
        state::write_private(&url_file(name), &format!("{url}\n"))?;
    }
    eprintln!("{name}: ready in {:.1} s", began.elapsed().as_secs_f64());
    Ok(())
}

pub(super) fn down(engine: &Engine) -> Result<()> {
    let _lock = state::lock(&state_dir(), engine.name())?;
    discard(engine)
}

/// URLs are written last, so a start that was interrupted does not count.
fn is_up(engine: &Engine) -> Result<bool> {
    let published = engine.names.iter().all(|name| url_file(name).exists());
    Ok(published && instance::is_running(engine.name())?)
}

fn discard(engine: &Engine) -> Result<()> {
    for name in engine.names {
        state::unless_missing(fs::remove_file(url_file(name)))?;
    }
    instance::stop(engine.name())?;
    state::unless_missing(fs::remove_dir_all(instance::dir(engine.name())))?;
    Ok(())
}
