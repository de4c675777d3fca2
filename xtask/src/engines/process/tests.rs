use std::process::{Child, Command, Stdio};

use anyhow::Result;

use super::Process;

/// Runs until it is signalled, or its input is closed.
fn idle_child() -> Result<Child> {
    Ok(Command::new("cat").stdin(Stdio::piped()).spawn()?)
}

#[test]
fn stops_the_process_that_a_saved_line_describes() -> Result<()> {
    let mut child = idle_child()?;
    let process: Process = Process::identify(child.id(), "TERM")?.to_string().parse()?;
    assert!(process.is_running());

    process.stop()?;
    assert!(!process.is_running());
    assert!(!child.wait()?.success());
    Ok(())
}

#[test]
fn spares_another_process_with_the_same_id() -> Result<()> {
    let mut child = idle_child()?;
    let earlier =
        Process { birth: "another-boot/1".into(), ..Process::identify(child.id(), "KILL")? };
    assert!(!earlier.is_running());

    earlier.stop()?;
    assert!(child.wait()?.success());
    Ok(())
}
