//! Signs of life on standard error: a spinner on a terminal, and plain lines in a pipeline's log.

use std::{pin::pin, time::Duration};

use indicatif::{ProgressBar, ProgressStyle};
use tokio::time::timeout;

use crate::printable;

const FRAME: Duration = Duration::from_millis(100);
const REMINDER: Duration = Duration::from_secs(15);

pub struct Progress {
    /// Hidden where standard error is no terminal.
    spinner: ProgressBar,
    prints_lines: bool,
}

impl Progress {
    pub fn begin(label: &str, quiet: bool) -> Self {
        let spinner = if quiet {
            ProgressBar::hidden()
        } else {
            ProgressBar::new_spinner()
        };
        let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}");
        spinner.set_style(style.expect("the template is valid"));
        spinner.set_message(printable(label));
        spinner.enable_steady_tick(FRAME);
        let prints_lines = !quiet && spinner.is_hidden();
        if prints_lines {
            eprintln!("{}", printable(label));
        }
        Self {
            spinner,
            prints_lines,
        }
    }

    pub fn note(&self, text: &str) {
        if self.prints_lines {
            eprintln!("{text}");
        } else {
            self.spinner.println(text);
        }
    }

    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            if let Ok(outcome) = timeout(REMINDER, &mut work).await {
                self.spinner.finish_and_clear();
                return outcome;
            }
            if self.prints_lines {
                eprintln!("Still at it after {} s.", self.spinner.elapsed().as_secs());
            }
        }
    }
}
