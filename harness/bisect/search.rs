//! The search for the first commit on the new side of a change. Pure.
//!
//! Hints say where to look, and shortened trials make looking cheap. Neither is ever the answer:
//! that rests on full trials of the commit and its parents. If those disagree, the hints go.

/// How a commit behaves: as the older end, as the newer one, or as neither.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
    Skip,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Probe {
    pub commit: usize,
    /// False if a shortened trial will do.
    pub full: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    Try(Vec<Probe>),
    Found(usize),
    /// Skips leave these.
    Hidden(Vec<usize>),
    /// This ancestor of the older end is on the new side, so the ends do not bracket one change.
    Outside(usize),
}

/// Commits are numbered with parents first, and the last is the newer end.
pub struct Search {
    parents: Vec<Vec<usize>>,
    /// The first so many are the older end's ancestors, there only as parents of the others.
    boundary: usize,
    /// How likely each commit is to be the answer. Zero if it changes nothing that a run reads.
    hints: Option<Vec<f64>>,
    full: Vec<Option<Side>>,
    short: Vec<Option<Side>>,
}

impl Search {
    pub fn new(parents: Vec<Vec<usize>>, boundary: usize, hints: Option<Vec<f64>>) -> Self {
        let (mut full, short) = (vec![None; parents.len()], vec![None; parents.len()]);
        full[parents.len() - 1] = Some(Side::New);
        Self { parents, boundary, hints, full, short }
    }

    pub fn learn(&mut self, probe: Probe, side: Side) {
        (if probe.full { &mut self.full } else { &mut self.short })[probe.commit] = Some(side);
    }

    pub fn has_hints(&self) -> bool {
        self.hints.is_some()
    }

    /// How many commits may still be the answer, and how many of those the hints suspect.
    pub fn remaining(&self) -> (usize, usize) {
        let candidates = self.narrow().1;
        (candidates.len(), candidates.iter().filter(|&&commit| self.weight(commit) > 0.0).count())
    }

    /// Names at most `jobs` commits to try, unless a proof needs more.
    pub fn next(&mut self, jobs: usize) -> Next {
        if self.hints.is_some() {
            match self.step(jobs) {
                next @ (Next::Try(_) | Next::Found(_)) => return next,
                _ => self.hints = None,
            }
        }
        self.step(jobs)
    }

    fn side(&self, commit: usize) -> Option<Side> {
        self.full[commit].or(self.short[commit].filter(|_| self.hints.is_some()))
    }

    fn weight(&self, commit: usize) -> f64 {
        self.hints.as_ref().map_or(1.0, |hints| hints[commit])
    }

    /// Marks the commits and their ancestors.
    fn ancestry(&self, commits: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut marked = vec![false; self.parents.len()];
        commits.into_iter().for_each(|commit| marked[commit] = true);
        for commit in (0..marked.len()).rev() {
            if marked[commit] {
                self.parents[commit].iter().for_each(|&parent| marked[parent] = true);
            }
        }
        marked
    }

    /// The oldest commit known to be new, and those up to it that are not known to be old.
    fn narrow(&self) -> (usize, Vec<usize>) {
        let on =
            |side| (0..self.parents.len()).filter(move |&commit| self.side(commit) == Some(side));
        let first_new = on(Side::New).next().unwrap_or(self.parents.len() - 1);
        // An old commit after a new one shows a second change, and says nothing of the first.
        let cleared = self.ancestry(on(Side::Old).filter(|&old| !self.ancestry([old])[first_new]));
        let within = self.ancestry([first_new]);
        (
            first_new,
            (self.boundary..=first_new)
                .filter(|&commit| within[commit] && !cleared[commit])
                .collect(),
        )
    }

    fn step(&self, jobs: usize) -> Next {
        let (first_new, candidates) = self.narrow();
        let suspects: Vec<_> =
            candidates.iter().copied().filter(|&commit| self.weight(commit) > 0.0).collect();
        match suspects[..] {
            [] => Next::Outside(first_new),
            [only] => self.prove(only),
            _ => match self.split(&candidates, &suspects, jobs) {
                probes if probes.is_empty() => Next::Hidden(candidates),
                probes => Next::Try(probes),
            },
        }
    }

    fn prove(&self, commit: usize) -> Next {
        let claims = || {
            self.parents[commit]
                .iter()
                .map(|&parent| (parent, Side::Old))
                .chain([(commit, Side::New)])
        };
        let against: Vec<_> = claims()
            .filter(|&(one, side)| self.full[one].is_some_and(|seen| seen != side))
            .map(|(one, _)| one)
            .collect();
        let missing: Vec<_> = claims()
            .filter(|&(one, _)| self.full[one].is_none())
            .map(|(commit, _)| Probe { commit, full: true })
            .collect();
        match (against.is_empty(), missing.is_empty()) {
            (false, _) => Next::Hidden([against, vec![commit]].concat()),
            (true, false) => Next::Try(missing),
            (true, true) => Next::Found(commit),
        }
    }

    /// The untried commits that cut the suspects' weight into the most even parts.
    fn split(&self, candidates: &[usize], suspects: &[usize], jobs: usize) -> Vec<Probe> {
        let total: f64 = suspects.iter().map(|&commit| self.weight(commit)).sum();
        let mut cuts = Vec::new();
        for &commit in candidates {
            let within = self.ancestry([commit]);
            let below: Vec<_> = suspects
                .iter()
                .filter(|&&suspect| within[suspect])
                .map(|&suspect| self.weight(suspect))
                .collect();
            if (1..suspects.len()).contains(&below.len()) {
                cuts.push((commit, below.iter().sum::<f64>() / total));
            }
        }
        // What breaks one commit tends to break its neighbours too.
        let skipped: Vec<_> = cuts
            .iter()
            .filter(|(commit, _)| self.side(*commit) == Some(Side::Skip))
            .map(|(_, share)| *share)
            .collect();
        cuts.retain(|(commit, _)| self.side(*commit).is_none());
        // Of cuts that are alike, take one that the proof of the likeliest suspect needs anyway.
        let mut proves = vec![0.0_f64; self.parents.len()];
        for &suspect in suspects {
            for &commit in self.parents[suspect].iter().chain([&suspect]) {
                proves[commit] = proves[commit].max(self.weight(suspect));
            }
        }
        let mut probes = Vec::new();
        for part in 1..=jobs {
            let target = part as f64 / (jobs + 1) as f64;
            let cost = |&(commit, share): &(usize, f64)| {
                let nearest_skip =
                    skipped.iter().map(|skip| (skip - share).abs()).fold(0.15, f64::min);
                (share - target).abs() - 2.0 * nearest_skip - 1e-6 * proves[commit] / total
            };
            let Some(&(commit, share)) = cuts.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)))
            else {
                break;
            };
            cuts.retain(|&(other, same)| {
                other != commit && (self.hints.is_none() || same != share)
            });
            probes.push(Probe { commit, full: self.hints.is_none() });
        }
        probes
    }
}

#[cfg(test)]
mod tests;
