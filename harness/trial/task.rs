//! Keeping track of when a step's tasks ran and where, so that the nodes' journals can be read by it.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::Event;
use super::event::Events;
use crate::ansible::{Status, TaskResult};
use crate::lab::Lab;
use crate::verdict::lab_state::FailedTask;

/// A task that takes this long is announced, and again after each further such time.
const LONG: Duration = Duration::from_secs(30);

#[derive(Clone)]
struct Task {
    name: String,
    began: Instant,
    ended: Option<Instant>,
    /// Those that have a result, or once it has failed, those that it failed on.
    hosts: BTreeSet<String>,
}

impl Task {
    fn begin(name: &str) -> Self {
        Self { name: name.into(), began: Instant::now(), ended: None, hosts: BTreeSet::new() }
    }

    fn as_failed(&self) -> FailedTask {
        let ended = self.ended.map_or(0.0, |ended| ended.elapsed().as_secs_f64());
        FailedTask { hosts: self.hosts.clone(), ages: ended..self.began.elapsed().as_secs_f64() }
    }
}

/// The task under way, and the first of the step that has failed.
pub(super) struct Tasks(Mutex<(Task, Option<Task>)>);

impl Tasks {
    pub fn new() -> Self {
        Self(Mutex::new((Task::begin(""), None)))
    }

    fn lock(&self) -> MutexGuard<'_, (Task, Option<Task>)> {
        self.0.lock().expect("nothing panics with this lock")
    }

    pub fn begin(&self, name: &str) {
        self.lock().0 = Task::begin(name);
    }

    pub fn see(&self, result: &TaskResult) {
        let (current, failed) = &mut *self.lock();
        current.hosts.insert(result.host.clone());
        if matches!(result.status, Status::Failed | Status::Unreachable) && !result.ignored {
            let failed = failed.get_or_insert(Task { hosts: BTreeSet::new(), ..current.clone() });
            failed.hosts.extend(result.targets.iter().chain([&result.host]).cloned());
            failed.ended = Some(Instant::now());
        }
    }

    pub fn has_failure(&self) -> bool {
        self.lock().1.is_some()
    }

    /// Its ages count from now.
    pub fn failed(&self) -> Option<FailedTask> {
        self.lock().1.as_ref().map(Task::as_failed)
    }

    /// Says what a long task may be waiting for. It never returns.
    pub async fn announce_waits(&self, lab: &Lab<'_>, events: &Events) -> ! {
        let mut announced = Instant::now();
        loop {
            tokio::time::sleep(Duration::from_secs(2)).await;
            let task = self.lock().0.clone();
            if task.began.max(announced).elapsed() < LONG {
                continue;
            }
            announced = Instant::now();
            let state = lab.state().await.unwrap_or_default();
            let hosts = state.nodes.keys().filter(|host| !task.hosts.contains(*host)).cloned();
            let down = state.last_words(&FailedTask { hosts: hosts.collect(), ..task.as_failed() });
            let so_far = task.began.elapsed();
            events.send(Event::Waiting { task: &task.name, so_far, down: down.first() });
        }
    }
}
