//! Progress on stderr: a live line for each piece of work, or plain lines where that is no terminal.

use std::io::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::progress::{Activity, Progress, WARNING};
use crate::text;

/// The least time between two plain lines that only name a task.
const PLAIN_INTERVAL: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Meter {
    lines: MultiProgress,
}

impl Meter {
    /// The line goes when the last clone of the result does.
    pub fn line(&self, name: &str) -> Progress {
        let name = text::printable(name);
        let one_line = |text: &str| text::fold(&text::printable(text));
        if self.lines.is_hidden() {
            let (started, last) = (Instant::now(), Mutex::new(Instant::now()));
            return Progress::new(move |activity| {
                let Ok(mut last) = last.lock() else { return };
                let text = match activity {
                    Activity::Stage(text) => one_line(text),
                    Activity::Detail(text) if last.elapsed() >= PLAIN_INTERVAL => {
                        format!("  {}", one_line(text))
                    }
                    Activity::Detail(_) => return,
                };
                *last = Instant::now();
                let _ = writeln!(
                    std::io::stderr(),
                    "[{name} {}] {text}",
                    text::duration(started.elapsed().as_secs_f64())
                );
            });
        }
        let style = ProgressStyle::with_template(
            "{spinner} {elapsed_precise} {prefix:.bold}\n  {wide_msg:.dim}",
        )
        .expect("the template is valid");
        let bar =
            self.lines.add(ProgressBar::new_spinner().with_style(style).with_prefix(name.clone()));
        bar.enable_steady_tick(Duration::from_millis(200));
        let lines = self.lines.clone();
        Progress::new(move |activity| match activity {
            // The next stage would replace it before anybody had read it.
            Activity::Stage(text) if text.starts_with(WARNING) => {
                lines.println(format!("{name}  {}", one_line(text))).ok();
            }
            Activity::Stage(text) => {
                bar.set_prefix(format!("{name}  {}", one_line(text)));
                bar.set_message("");
            }
            Activity::Detail(text) => bar.set_message(one_line(text)),
        })
    }

    /// Prints to stdout above the live lines. A closed stdout is the reader's choice, not a fault.
    pub fn out(&self, text: &str) {
        let _ = self.lines.suspend(|| writeln!(std::io::stdout(), "{text}"));
    }

    pub fn err(&self, text: &str) {
        let _ = self.lines.suspend(|| writeln!(std::io::stderr(), "{}", text::printable(text)));
    }
}
