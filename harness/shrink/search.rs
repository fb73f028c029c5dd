//! Delta debugging: which parts can go while a scenario still fails. Pure.
//!
//! Parts are numbers. The search takes chunks of them out, and halves a chunk that cannot go. It
//! ends when no single part can be taken out of the very set that is left.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

pub(super) type Parts = BTreeSet<usize>;

pub(super) struct Search {
    count: usize,
    removed: Parts,
    chunks: VecDeque<Vec<usize>>,
    /// Each part that could not go, and how many had been removed when it was last tried.
    kept: BTreeMap<usize, usize>,
    /// The chunks of the round under way.
    asked: Vec<Vec<usize>>,
}

impl Search {
    /// The scenario is known to fail without `removed`. `chunks` are tried in their order, may
    /// overlap, and need not cover all `count` parts.
    pub fn new(count: usize, removed: Parts, chunks: Vec<Vec<usize>>) -> Self {
        Self { count, removed, chunks: chunks.into(), kept: BTreeMap::new(), asked: Vec::new() }
    }

    pub fn removed(&self) -> &Parts {
        &self.removed
    }

    /// Up to `jobs` sets to take out of the original, each to be tried. None once it is done.
    pub fn next(&mut self, jobs: usize) -> Vec<Parts> {
        self.asked.clear();
        self.take(jobs);
        if self.asked.is_empty() {
            // A part may have been needed only for another that has gone since.
            let is_settled = |part: &usize| self.kept.get(part) == Some(&self.removed.len());
            self.chunks = (0..self.count).filter(|p| !is_settled(p)).map(|p| vec![p]).collect();
            self.take(jobs);
        }
        let with = |chunk: &Vec<usize>| self.removed.iter().chain(chunk).copied().collect();
        self.asked.iter().map(with).collect()
    }

    fn take(&mut self, jobs: usize) {
        while self.asked.len() < jobs
            && let Some(mut chunk) = self.chunks.pop_front()
        {
            chunk.retain(|part| !self.removed.contains(part));
            // These wait for the last pass, so that no chunk is spoilt by one of them.
            if chunk.len() > 1 {
                chunk.retain(|part| !self.kept.contains_key(part));
            }
            if !chunk.is_empty() && !self.asked.contains(&chunk) {
                self.asked.push(chunk);
            }
        }
    }

    /// For each set of the last `next`, whether the scenario still fails without it.
    pub fn learn(&mut self, still_fails: &[bool]) {
        let (before, mut again) = (self.removed.len(), Vec::new());
        for (chunk, &fails) in std::mem::take(&mut self.asked).into_iter().zip(still_fails) {
            match (fails, &chunk[..]) {
                (true, _) if self.removed.len() == before => self.removed.extend(chunk),
                // Two chunks that can each go need not be able to go together.
                (true, _) => again.push(chunk),
                (false, &[part]) => drop(self.kept.insert(part, before)),
                (false, _) => {
                    let (first, second) = chunk.split_at(chunk.len() / 2);
                    again.extend([first.to_vec(), second.to_vec()]);
                }
            }
        }
        again.into_iter().rev().for_each(|chunk| self.chunks.push_front(chunk));
    }
}

#[cfg(test)]
mod tests;
