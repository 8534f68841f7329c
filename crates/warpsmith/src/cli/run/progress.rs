//! Shows on a terminal how far a long simulation is.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::cli::files;
use crate::sim::Progress;

/// A launch that takes less shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(200);

/// Wipes its line once the launch lets go of it.
struct Meter {
    start: Instant,
    due: Duration,
    /// Of what is on the line.
    width: usize,
}

pub fn on_terminal() -> Option<Progress> {
    let meter =
        io::stderr().is_terminal().then(|| Mutex::new(Meter { start: Instant::now(), due: PATIENCE, width: 0 }))?;
    Some(Progress(Arc::new(move |done, count| {
        meter.lock().unwrap_or_else(PoisonError::into_inner).update(done, count);
        ControlFlow::Continue(())
    })))
}

impl Meter {
    fn update(&mut self, done: u64, count: u64) {
        let elapsed = self.start.elapsed();
        if elapsed >= self.due && done > 0 {
            let share = done as f64 / count as f64;
            let left = elapsed.as_secs_f64() * (1.0 / share - 1.0);
            self.show(&format!(
                "simulated {done} of {count} work-groups ({:.0}%), about {left:.0} s to go",
                100.0 * share
            ));
            self.due = elapsed + INTERVAL;
        }
    }

    fn show(&mut self, line: &str) {
        let width = std::mem::replace(&mut self.width, line.len());
        files::say(format!("{line:width$}\r").as_bytes());
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.width > 0 {
            self.show("");
        }
    }
}
