//! The order of the cases: first those that cover new pairs of values the fastest. Pure, and seeded.

use std::collections::BTreeSet;

use super::space::{Case, Dimension, Part, Space};

/// Times are estimates, in percent of building the case's cluster.
const BUILDING: usize = 100;
/// What a cluster's operations get at least. kubespray's own CI builds many clusters, and does little with them.
const OPERATING: usize = 250;
/// Restoring a cluster, or gathering its facts.
const SMALL_STEP: usize = 10;
/// A run under a limit is so many times faster.
const LIMIT_GAIN: usize = 3;
/// The part of a run that does not grow with the inventory takes as long as so many hosts do.
const IDLE_HOSTS: usize = 3;
/// One cluster in so many ends with a comparison, which by its time alone would never come first.
const COMPARED: usize = 3;
/// Each case is the best of so many that are drawn.
const DRAWS: usize = 40;

/// Cases that share one built cluster.
pub(super) type Batch = Vec<Case>;
type Pair = [(usize, usize); 2];

/// SplitMix64, which is written out so that a seed means the same in every release.
pub(super) struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }
}

pub(super) fn pairs(case: &Case) -> impl Iterator<Item = Pair> {
    let values = || case.iter().copied().enumerate();
    values().flat_map(move |one| values().skip(one.0 + 1).map(move |other| [one, other]))
}

/// For each dimension, the values that it `admits` by their indices. If that is none, then all.
fn menu(space: &Space, admits: impl Fn(usize, &Dimension, usize) -> bool) -> Vec<Vec<usize>> {
    let values = |(at, one): (usize, &Dimension)| {
        let all = 0..one.values.len();
        let admitted = Vec::from_iter(all.clone().filter(|&value| admits(at, one, value)));
        if admitted.is_empty() { all.collect() } else { admitted }
    };
    space.dimensions.values().enumerate().map(values).collect()
}

/// An allowed case from the menu. `None` if there is none.
fn draw(space: &Space, random: &mut Random, menu: &[Vec<usize>]) -> Option<Case> {
    let mut any = || menu.iter().map(|values| values[random.below(values.len())]).collect();
    (0..2000).map(|_| any()).find(|case| space.allows(case))
}

/// A cluster gets operations until they have had their time, and then for as long as they
/// are worth what a new cluster is.
fn batch(space: &Space, random: &mut Random, first: Case, covered: &mut BTreeSet<Pair>) -> Batch {
    let going_rate = worth(space, &first, covered, BUILDING);
    let operations =
        menu(space, |at, one, value| one.part == Part::Operation || value == first[at]);
    let mut batch = Batch::new();
    let mut next = Some(first.clone());
    while let Some(case) = next {
        covered.extend(pairs(&case));
        batch.push(case);
        let spent: usize = batch.iter().map(|case| operation_time(space, case)).sum();
        let drawn = (0..DRAWS).filter_map(|_| draw(space, random, &operations));
        next = best(space, drawn, covered, 0, if spent < OPERATING { 0 } else { going_rate });
    }
    if random.below(COMPARED) == 0 {
        let drawn = (0..DRAWS * 3).filter_map(|_| draw(space, random, &operations));
        let compares = |case: &Case| space.choices(case).any(|one| one.compare.is_some());
        let last = best(space, drawn.filter(compares), covered, 0, 0);
        covered.extend(last.iter().flat_map(pairs));
        batch.extend(last);
    }
    batch
}

fn operation_time(space: &Space, case: &Case) -> usize {
    let choices = space.choices(case);
    let tasks = choices.clone().filter_map(|one| one.percent).min().unwrap_or(BUILDING);
    // An operation with a limit of its own names whole groups.
    let is_on_one_host =
        choices.clone().any(|one| one.limited) && choices.clone().all(|one| one.limit.is_none());
    let extras = choices.map(|one| {
        one.before.len() * SMALL_STEP + usize::from(one.compare.is_some()) * 2 * BUILDING
    });
    SMALL_STEP + tasks / if is_on_one_host { LIMIT_GAIN } else { 1 } + extras.sum::<usize>()
}

/// New pairs for the time that they take. Each host tries a pair in its own role, and a run with
/// `--tags` counts half. `building` is 0 if the cluster is there already.
fn worth(space: &Space, case: &Case, covered: &BTreeSet<Pair>, building: usize) -> usize {
    let hosts = space.choices(case).flat_map(|one| one.hosts.keys());
    let hosts = BTreeSet::from_iter(hosts).len().max(1);
    let time = (building + operation_time(space, case)) * (IDLE_HOSTS + hosts);
    let new = pairs(case).filter(|pair| !covered.contains(pair)).count();
    let has_tags = space.choices(case).any(|one| one.args.is_some());
    new * hosts * 1_000_000 / time / if has_tags { 2 } else { 1 }
}

/// The case of the most worth, if any has a new pair and is worth `least`.
fn best(
    space: &Space,
    cases: impl Iterator<Item = Case>,
    covered: &BTreeSet<Pair>,
    building: usize,
    least: usize,
) -> Option<Case> {
    let valued = cases.map(|case| (worth(space, &case, covered, building), case));
    valued.filter(|(worth, _)| *worth >= least.max(1)).max().map(|(_, case)| case)
}

/// How many of these it has: a first control plane, which kubespray treats apart, another, and a worker.
fn kinds_of_host(space: &Space, case: &Case) -> usize {
    let members = |group: &str| {
        let hosts = space.choices(case).flat_map(|one| &one.hosts);
        let members = hosts.filter(|(_, groups)| groups.iter().any(|own| own == group));
        BTreeSet::from_iter(members.map(|(host, _)| host))
    };
    let planes = members("kube_control_plane");
    planes.len().min(2) + usize::from(!members("kube_node").is_subset(&planes))
}

/// Any first cluster covers as many pairs, so it is the one that most users have: it sets nothing, and
/// has each kind of host.
pub(super) fn pairwise(space: &Space, seed: u64) -> impl Iterator<Item = Batch> {
    let (mut random, mut covered) = (Random(seed), BTreeSet::new());
    std::iter::from_fn(move || {
        let menu = menu(space, |_, one, value| !covered.is_empty() || one.values[value].is_plain());
        let mut choose = |draws| {
            let mut drawn =
                Vec::from_iter((0..draws).filter_map(|_| draw(space, &mut random, &menu)));
            if covered.is_empty() {
                let most = drawn.iter().map(|case| kinds_of_host(space, case)).max();
                drawn.retain(|case| Some(kinds_of_host(space, case)) == most);
            }
            best(space, drawn.into_iter(), &covered, BUILDING, 0)
        };
        // The last few pairs are rare.
        let first = choose(DRAWS).or_else(|| choose(DRAWS * 25))?;
        Some(batch(space, &mut random, first, &mut covered))
    })
}

/// Once the pairs are covered: the neighbours of a case, which is drawn by how many tasks it was first to run.
pub(super) fn near_the_fruitful(
    space: &Space,
    random: &mut Random,
    tried: &[(Case, usize)],
) -> Batch {
    let mut left = random.below(tried.iter().map(|(_, new)| 1 + new).sum::<usize>().max(1));
    let is_drawn =
        |(_, new): &&(Case, usize)| left.checked_sub(1 + new).map(|rest| left = rest).is_none();
    let Some((parent, _)) = tried.iter().find(is_drawn) else { return Batch::new() };
    let varied = [random.below(parent.len()), random.below(parent.len())];
    let near = menu(space, |at, _, value| varied.contains(&at) || value == parent[at]);
    let first = draw(space, random, &near);
    first.map_or_else(Batch::new, |first| batch(space, random, first, &mut BTreeSet::new()))
}
