use proptest::prelude::*;
use proptest::sample::Index;

use super::*;

/// Commit 0 is the older end.
fn line(length: usize) -> Vec<Vec<usize>> {
    (0..length).map(|commit| commit.checked_sub(1).into_iter().collect()).collect()
}

/// Each commit has one or two earlier parents, and the last merges every loose end.
fn history() -> impl Strategy<Value = Vec<Vec<usize>>> {
    prop::collection::vec((0..4_usize, prop::option::weighted(0.2, any::<Index>())), 1..60)
        .prop_map(|shape| {
            let mut parents = vec![vec![]];
            for (back, merged) in shape {
                let count = parents.len();
                let mut own = vec![(count - 1).saturating_sub(back)];
                own.extend(merged.map(|index| index.index(count)).filter(|other| *other != own[0]));
                parents.push(own);
            }
            let loose = (0..parents.len())
                .filter(|commit| !parents.iter().any(|own| own.contains(commit)))
                .collect();
            parents.push(loose);
            parents
        })
}

fn truth(parents: &[Vec<usize>], culprit: usize) -> Vec<Side> {
    let mut sides: Vec<Side> = Vec::new();
    for (commit, own) in parents.iter().enumerate() {
        let new = commit == culprit || own.iter().any(|&parent| sides[parent] == Side::New);
        sides.push(if new { Side::New } else { Side::Old });
    }
    sides
}

fn run(mut search: Search, jobs: usize, oracle: impl Fn(Probe) -> Side) -> (Next, Vec<Probe>) {
    let mut tried = Vec::new();
    search.learn(Probe { commit: 0, full: true }, Side::Old);
    loop {
        match search.next(jobs) {
            Next::Try(probes) => {
                for probe in probes {
                    assert!(!tried.contains(&probe), "{probe:?} was tried twice");
                    tried.push(probe);
                    search.learn(probe, oracle(probe));
                }
            }
            end => return (end, tried),
        }
    }
}

proptest! {
    /// Whatever the hints say, and whatever the shortened trials do.
    #[test]
    fn the_answer_is_that_of_a_linear_scan(
        parents in history(),
        culprit: Index,
        skips in prop::collection::vec(any::<Index>(), 0..6),
        lies in prop::collection::vec(any::<Index>(), 0..6),
        hints in prop::option::of(prop::collection::vec(prop_oneof![Just(0.0), 0.5..30.0], 64)),
        jobs in 1..4_usize,
    ) {
        let count = parents.len();
        let sides = truth(&parents, 1 + culprit.index(count - 1));
        let scanned = sides.iter().position(|&side| side == Side::New).unwrap();
        let skipped = |commit| commit != 0 && commit != count - 1 && skips.iter().any(|skip| skip.index(count) == commit);
        let oracle = |Probe { commit, full }| match sides[commit] {
            _ if skipped(commit) => Side::Skip,
            side if full || !lies.iter().any(|lie| lie.index(count) == commit) => side,
            Side::Old => Side::New,
            _ => Side::Old,
        };
        let (end, tried) = run(Search::new(parents.clone(), 1, hints), jobs, oracle);
        let proof = || parents[scanned].iter().copied().chain([scanned]);
        match end {
            Next::Found(found) => {
                prop_assert_eq!(found, scanned);
                let in_full = |commit| commit == 0 || commit == count - 1 || tried.contains(&Probe { commit, full: true });
                prop_assert!(proof().all(in_full));
            }
            Next::Hidden(candidates) => {
                prop_assert!(candidates.contains(&scanned));
                prop_assert!(proof().any(skipped));
            }
            other => prop_assert!(false, "{other:?}"),
        }
    }
}

#[test]
fn without_hints_it_halves() {
    let sides = truth(&line(1025), 700);
    let (end, tried) = run(Search::new(line(1025), 1, None), 1, |probe| sides[probe.commit]);
    assert_eq!((end, tried.len()), (Next::Found(700), 10));
}

fn suspecting(commits: &[usize]) -> Option<Vec<f64>> {
    Some((0..1025).map(|commit| if commits.contains(&commit) { 1.0 } else { 0.0 }).collect())
}

#[test]
fn commits_that_change_nothing_read_get_no_trial() {
    let sides = truth(&line(1025), 700);
    let (end, tried) =
        run(Search::new(line(1025), 1, suspecting(&[10, 700])), 1, |probe| sides[probe.commit]);
    assert_eq!((end, tried.len()), (Next::Found(700), 3));
}

#[test]
fn misleading_hints_are_dropped() {
    let sides = truth(&line(1025), 700);
    let (end, _) = run(Search::new(line(1025), 1, suspecting(&[10, 300, 900])), 1, |probe| {
        sides[probe.commit]
    });
    assert_eq!(end, Next::Found(700));
}
