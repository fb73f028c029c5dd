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

struct State {
    current: Task,
    /// The first of the step that has failed.
    failed: Option<Task>,
    /// When each task began, and its name.
    all: Vec<(Instant, String)>,
}

pub(super) struct Tasks(Mutex<State>);

impl Tasks {
    pub fn new() -> Self {
        Self(Mutex::new(State { current: Task::begin(""), failed: None, all: Vec::new() }))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("nothing panics with this lock")
    }

    pub fn begin(&self, name: &str) {
        let mut state = self.lock();
        state.current = Task::begin(name);
        state.all.push((Instant::now(), name.to_owned()));
    }

    /// The task that was under way at that moment.
    pub fn name_at(&self, moment: Instant) -> Option<String> {
        self.lock().all.iter().rfind(|(began, _)| *began <= moment).map(|(_, name)| name.clone())
    }

    pub fn see(&self, result: &TaskResult) {
        let State { current, failed, .. } = &mut *self.lock();
        current.hosts.insert(result.host.clone());
        if matches!(result.status, Status::Failed | Status::Unreachable) && !result.ignored {
            let failed = failed.get_or_insert(Task { hosts: BTreeSet::new(), ..current.clone() });
            failed.hosts.extend(result.targets.iter().chain([&result.host]).cloned());
            failed.ended = Some(Instant::now());
        }
    }

    pub fn has_failure(&self) -> bool {
        self.lock().failed.is_some()
    }

    /// Its ages count from now.
    pub fn failed(&self) -> Option<FailedTask> {
        self.lock().failed.as_ref().map(Task::as_failed)
    }

    /// Says what a long task may be waiting for. It never returns.
    pub async fn announce_waits(&self, lab: &Lab<'_>, events: &Events) -> ! {
        let mut announced = Instant::now();
        loop {
            tokio::time::sleep(Duration::from_secs(2)).await;
            let task = self.lock().current.clone();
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
