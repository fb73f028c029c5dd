use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Returns what was removed, and how many different sets were tried.
fn run(count: usize, jobs: usize, fails: impl Fn(&Parts) -> bool) -> (Parts, usize) {
    let mut search = Search::new(count, Parts::new(), vec![(0..count).collect()]);
    let mut tried = HashSet::new();
    loop {
        let sets = search.next(jobs);
        if sets.is_empty() {
            return (search.removed().clone(), tried.len());
        }
        assert!(sets.len() <= jobs);
        search.learn(&sets.iter().map(&fails).collect::<Vec<_>>());
        assert!(search.removed().is_empty() || fails(search.removed()));
        tried.extend(sets);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn it_finds_the_few_parts_that_matter_in_few_trials(
        needed in prop::collection::btree_set(0..256_usize, 0..4),
        jobs in 1..=4_usize,
    ) {
        let (removed, trials) = run(256, jobs, |removed| removed.is_disjoint(&needed));
        prop_assert_eq!(removed.len() + needed.len(), 256);
        prop_assert!(trials <= 1 + needed.len() * (2 * 8 + 1) * jobs, "{trials}");
    }

    #[test]
    fn whatever_the_answers_no_single_part_can_go_at_the_end(
        count in 0..24_usize,
        seed: u64,
        chance in 1..8_u64,
        jobs in 1..=4_usize,
    ) {
        let fails = |removed: &Parts| {
            let mut hasher = DefaultHasher::new();
            (seed, removed).hash(&mut hasher);
            hasher.finish() % 8 < chance
        };
        let (removed, _) = run(count, jobs, fails);
        for part in (0..count).filter(|part| !removed.contains(part)) {
            prop_assert!(!fails(&removed.iter().copied().chain([part]).collect()));
        }
    }
}

#[test]
fn of_two_parts_that_stand_in_for_each_other_one_stays() {
    let (removed, _) = run(2, 2, |removed| removed.len() < 2);
    assert_eq!(removed.len(), 1);
}
