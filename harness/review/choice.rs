//! Choosing the next trial: the one that should run the most of what has not run yet. Pure.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::coverage::{Coverage, Ran};
use super::recipe::{CLUSTER, Recipe};
use super::sites::Site;
use super::targets::Target;
use super::variations::{self, Variation};
use crate::kubespray::Diff;
use crate::playbooks::{Demands, Entry, Kind, Outline, Route, SHOWS_CAUSES, Solver, role_of};
use crate::scenario::definition::{Step, Variables};
use crate::scenario::{Definition, Install, Os, Scenario};

/// A guess can be wrong, so a part gets another, but not one after another until the time is up.
const ATTEMPTS: usize = 2;
/// How many scenarios are made for the variations, after all else.
const VARIED: usize = 2;

pub(super) struct Candidate {
    pub definition: Definition,
    /// respray has made it, and its settings may not be all that a user would give.
    pub recipe: Option<Recipe>,
    /// The targets that it should run.
    pub aims: BTreeSet<usize>,
}

#[derive(Default, Clone)]
struct Progress {
    has_run: bool,
    has_run_limited: bool,
    attempts: usize,
    /// The playbooks that were made to reach it.
    tried: BTreeSet<String>,
}

pub(super) struct Chooser<'a> {
    outline: &'a Outline<'a>,
    solver: Solver<'a>,
    coverage: &'a Coverage,
    pub targets: Vec<Target<'a>>,
    /// For each target.
    routes: Vec<Vec<Route>>,
    progress: Vec<Progress>,
    /// The catalogue's scenarios and the CI cases, each with its index in the coverage if it has one.
    ready_made: Vec<(Definition, Option<usize>)>,
    made: Vec<Recipe>,
    /// The tasks that have refused a recipe's settings at both commits.
    refusals: Vec<&'a Entry<'a>>,
    /// Those that no trial has had yet.
    pub variations: Vec<Variation>,
    varied: usize,
    /// The settings of the last ready-made scenario that was chosen. Conditions may not show all
    /// that it needed to reach the change, so the variations start from them.
    reached_with: Variables,
}

fn variables(definition: &Definition) -> Demands {
    Demands::given(
        definition
            .vars
            .values()
            .flatten()
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect(),
    )
}

/// Whether a run under `--limit` comes after the facts were forgotten.
fn is_limited(definition: &Definition) -> bool {
    let cold = definition
        .setup
        .iter()
        .chain(&definition.steps)
        .skip_while(|step| **step != Step::ForgetFacts);
    cold.into_iter().any(|step| matches!(step, Step::Run(run) if regex::regex!(" (-l|--limit)").is_match(&run.command)))
}

impl<'a> Chooser<'a> {
    pub fn new(outline: &'a Outline<'a>, coverage: &'a Coverage, targets: Vec<Target<'a>>) -> Self {
        let cases = outline.tree.cases().unwrap_or_default();
        let recorded = |name: &str| coverage.subjects.iter().position(|one| one.name == name);
        let mut ready_made = Vec::from_iter(cases.iter().map(|case| case.definition()));
        let names = Scenario::built_in_names().into_iter().filter(|name| recorded(name).is_some());
        // The record is of kubespray, and says nothing of a tree that only looks like it.
        let names = names.filter(|_| outline.tree.texts.contains_key("upgrade-cluster.yml"));
        ready_made.extend(names.filter_map(|name| Scenario::find(name).ok()?.definition().ok()));
        let ready_made = ready_made
            .into_iter()
            .map(|one| (recorded(&one.name), one))
            .map(|(at, one)| (one, at))
            .collect();
        let routes = targets
            .iter()
            .map(|target| target.sites.iter().flat_map(|site| site.routes(outline)).collect());
        let (routes, progress) = (routes.collect(), vec![Progress::default(); targets.len()]);
        let (solver, made, refusals) = (Solver::new(outline), Vec::new(), Vec::new());
        let (variations, varied, reached_with) = Default::default();
        Self {
            outline,
            solver,
            coverage,
            targets,
            routes,
            progress,
            ready_made,
            made,
            refusals,
            variations,
            varied,
            reached_with,
        }
    }

    pub fn with_variations(mut self, base: &Outline, diff: &Diff) -> Self {
        self.variations = variations::find(self.outline, base, diff, &self.solver);
        self
    }

    /// As the next scenario that is made.
    fn define(&self, recipe: &Recipe) -> Definition {
        let mut made = recipe.definition(&format!("made-{}", self.made.len() + 1));
        // A made scenario has no secret to keep.
        if self.outline.tree.settings.iter().any(|one| one.name == SHOWS_CAUSES) {
            made.set_variable("all", SHOWS_CAUSES, true);
        }
        made
    }

    /// A second run finds a cluster where the first found none.
    fn run_again(&self, definition: &mut Definition, mut aims: impl Iterator<Item = usize>) {
        let Definition { setup, steps, .. } = definition;
        if setup.len() + steps.len() == 1 && aims.any(|at| self.targets[at].reads_state) {
            steps.extend_from_within(..);
        }
    }

    fn vary(&mut self) -> Option<Candidate> {
        let mut recipe = Recipe::default();
        // If the settings are at fault, the second scenario is without them.
        recipe.demands.set = std::mem::take(&mut self.reached_with);
        for variation in self.variations.iter().filter(|_| self.varied < VARIED) {
            let ways = variation.routes.iter().filter_map(|route| self.along(route, &recipe));
            let way = ways.min_by_key(Recipe::rank);
            recipe = way.unwrap_or(recipe);
            if let Some(key) = &variation.without {
                variations::leave_out(&mut recipe.demands.set, key);
            }
        }
        recipe.demands = self.past_refusals(&(0..self.targets.len()).collect(), recipe.demands);
        if recipe.playbooks.is_empty() || self.made.contains(&recipe) {
            return None;
        }
        self.varied += 1;
        let mut definition = self.define(&recipe);
        self.run_again(&mut definition, 0..self.targets.len());
        self.made.push(recipe.clone());
        Some(Candidate { definition, recipe: Some(recipe), aims: [].into() })
    }

    /// Drops the variations that a scenario has.
    pub fn note_settings(&mut self, definition: &Definition) {
        let given = variables(definition);
        let has = |route: &Route| {
            let runs = |step: &Step| matches!(step, Step::Run(run) if run.command.starts_with(&route.playbook));
            definition.steps.iter().any(runs) && self.solver.meet(&route.conditions, &given).is_ok()
        };
        let has_key = |key: &String| variations::leave_out(&mut given.set.clone(), key);
        self.variations
            .retain(|one| !one.routes.iter().any(has) || one.without.iter().any(has_key));
    }

    fn along(&self, route: &Route, start: &Recipe) -> Option<Recipe> {
        let mut next = start.clone();
        next.demands = self.solver.meet(&route.conditions, &start.demands).ok()?;
        next.playbooks.insert(route.playbook.clone());
        next.playbooks.iter().all(|one| next.can_take(one)).then_some(next)
    }

    fn wants_limit(&self, at: usize) -> bool {
        self.targets[at].reads_hosts && !self.progress[at].has_run_limited
    }

    fn open(&self) -> impl Iterator<Item = usize> {
        let is_open = |&at: &usize| !self.progress[at].has_run || self.wants_limit(at);
        (0..self.targets.len()).filter(is_open).filter(|&at| self.progress[at].attempts < ATTEMPTS)
    }

    /// Only a cluster with a history has run it, which its conditions do not show.
    fn is_left_to_the_record(&self, at: usize) -> bool {
        let sites = |subject| {
            self.targets[at].sites.iter().filter(move |site| self.coverage.has(subject, site))
        };
        let is_offered = |(definition, subject): &(Definition, Option<usize>)| {
            subject.is_some_and(|one| sites(one).any(|site| self.admits(definition, site)))
        };
        let mut subjects = self.coverage.subjects.iter().enumerate();
        let Progress { has_run, attempts, .. } = self.progress[at];
        !has_run
            && attempts == 0
            && self.routes[at].iter().any(|route| route.playbook == "cluster.yml")
            && subjects.all(|(subject, own)| own.steps > 1 || sites(subject).next().is_none())
            && self.ready_made.iter().any(is_offered)
    }

    /// Whether a scenario can run the site, as far as its own settings tell.
    fn admits(&self, definition: &Definition, site: &Site) -> bool {
        match site {
            Site::File { guards, .. } => self.solver.meet(guards, &variables(definition)).is_ok(),
            Site::Within(..) => {
                let given = variables(definition);
                site.routes(self.outline)
                    .iter()
                    .any(|route| self.solver.meet(&route.conditions, &given).is_ok())
            }
            Site::Collection => definition.install == Install::Collection,
            Site::Case(name) => definition.name == *name,
            Site::Task(_) | Site::Everywhere => true,
        }
    }

    fn offer(&self, (definition, recorded): &(Definition, Option<usize>)) -> (Candidate, usize) {
        let reaches = |site: &Site| {
            let is_recorded = recorded.is_some_and(|subject| self.coverage.has(subject, site));
            (is_recorded || matches!(site, Site::Case(_))) && self.admits(definition, site)
        };
        let is_aim = |&at: &usize| {
            (!self.wants_limit(at) || is_limited(definition) || self.is_left_to_the_record(at))
                && self.targets[at].sites.iter().any(reaches)
        };
        let aims: BTreeSet<_> = self.open().filter(is_aim).collect();
        let mut definition = definition.clone();
        let subject = recorded.map(|at| &self.coverage.subjects[at]);
        let is_changed = |&at: &usize| matches!(self.targets[at].sites[..], [Site::Case(_)]);
        if !aims.iter().any(is_changed) {
            definition.steps.truncate(subject.map_or(usize::MAX, |subject| subject.steps));
        }
        // One host has no worker to break, and another system needs an image of its own.
        let hosts = subject.map_or(2, |subject| if subject.hosts == 1 { 3 } else { subject.hosts });
        let runs = definition
            .setup
            .iter()
            .chain(&definition.steps)
            .filter(|step| matches!(step, Step::Run(_)));
        let cost =
            hosts * runs.count() + usize::from(definition.os.is_some_and(|os| os != Os::default()));
        (Candidate { definition, recipe: None, aims }, cost)
    }

    /// The cheapest way to have the recipe reach one more target.
    fn extend(&self, recipe: &Recipe, at: usize) -> Option<Recipe> {
        let (target, progress) = (&self.targets[at], &self.progress[at]);
        let start = Recipe {
            is_collection: recipe.is_collection || matches!(target.sites[..], [Site::Collection]),
            is_limited: recipe.is_limited || self.wants_limit(at),
            ..recipe.clone()
        };
        self.routes[at]
            .iter()
            .filter(|route| progress.has_run || !progress.tried.contains(&route.playbook))
            .filter_map(|route| self.along(route, &start))
            .min_by_key(Recipe::rank)
    }

    /// A role that is turned on often checks for another setting that goes with it.
    fn past_refusals(&self, aims: &BTreeSet<usize>, demands: Demands) -> Demands {
        let roles =
            BTreeSet::from_iter(aims.iter().filter_map(|&at| role_of(&self.targets[at].path)));
        let is_check = |entry: &&Entry| {
            entry.kind == Kind::Task { refuses: true }
                && !demands.set.is_empty()
                && role_of(entry.path).is_some_and(|role| roles.contains(role))
        };
        let likely = Vec::from_iter(self.outline.entries.iter().filter(is_check));
        let likely = likely.into_iter().map(|entry| (entry, false));
        let all = likely.chain(self.refusals.iter().map(|&entry| (entry, true)));
        all.fold(demands, |demands, (entry, is_seen)| self.solver.get_past(entry, is_seen, demands))
    }

    /// The same playbooks may reach the aims, once this task lets them pass.
    pub fn note_refusal(&mut self, aims: &BTreeSet<usize>, source: &str) {
        let task = self.outline.at(source);
        if let Some(task) = task.filter(|task| task.kind == Kind::Task { refuses: true }) {
            self.refusals.push(task);
            aims.iter().for_each(|&at| self.progress[at].tried.clear());
        }
    }

    fn make(&self) -> Option<(Candidate, usize)> {
        let (mut recipe, mut aims) = (Recipe::default(), BTreeSet::new());
        let is_new = |next: &Recipe, at| {
            let demands = self.past_refusals(&[at].into(), next.demands.clone());
            !self.made.contains(&Recipe { demands, ..next.clone() })
        };
        for at in self.open().filter(|&at| !self.is_left_to_the_record(at)) {
            if let Some(next) = self.extend(&recipe, at).filter(|next| is_new(next, at)) {
                recipe = next;
                aims.insert(at);
            }
        }
        recipe.demands = self.past_refusals(&aims, recipe.demands);
        if self.made.contains(&recipe) {
            return None;
        }
        let (definition, cost) = (self.define(&recipe), recipe.cost());
        (!aims.is_empty()).then_some((Candidate { definition, recipe: Some(recipe), aims }, cost))
    }

    /// What a real run has reached wins over a guess that reaches no more, unless it costs far more.
    pub fn next(&mut self) -> Option<Candidate> {
        let made = self.make().map(|(candidate, cost)| (candidate, cost + 1));
        let offers = self.ready_made.iter().map(|one| self.offer(one)).chain(made);
        let offers = offers.filter(|(candidate, _)| !candidate.aims.is_empty());
        let best = offers.min_by_key(|(one, cost)| (Reverse(one.aims.len()), *cost));
        let Some((mut chosen, _)) = best else { return self.vary() };
        self.run_again(&mut chosen.definition, chosen.aims.iter().copied());
        self.ready_made.retain(|(one, _)| one.name != chosen.definition.name);
        self.made.extend(chosen.recipe.clone());
        if chosen.recipe.is_none() {
            self.reached_with = variables(&chosen.definition).set;
        }
        for &at in &chosen.aims {
            self.progress[at].attempts += 1;
            self.progress[at]
                .tried
                .extend(chosen.recipe.iter().flat_map(|one| one.playbooks.clone()));
        }
        Some(chosen)
    }

    pub fn learn(&mut self, definition: &Definition, ran: &Ran) {
        for at in 0..self.targets.len() {
            let has_run = |site: &Site| ran.has(site) && self.admits(definition, site);
            if self.targets[at].sites.iter().any(has_run) {
                self.progress[at].has_run = true;
                self.progress[at].has_run_limited |= is_limited(definition);
            }
        }
    }

    /// For a plan that runs nothing: takes the candidate to reach its aims.
    pub fn assume(&mut self, candidate: &Candidate) {
        self.note_settings(&candidate.definition);
        for &at in &candidate.aims {
            (self.progress[at].has_run, self.progress[at].has_run_limited) = (true, true);
        }
    }

    /// Whether only variations are left to try.
    pub fn is_varying(&self) -> bool {
        self.varied > 0
    }

    pub fn has_run(&self, at: usize) -> bool {
        self.progress[at].has_run
    }

    /// Why a part has not been tried as it should be. `None` if it has.
    pub fn gap(&self, at: usize) -> Option<String> {
        let Progress { has_run, attempts, .. } = self.progress[at];
        let obstacles = self.routes[at]
            .iter()
            .map(|route| self.solver.meet(&route.conditions, &Demands::default()).err());
        Some(match obstacles.collect::<Option<Vec<_>>>().as_deref() {
            _ if has_run && !self.wants_limit(at) => return None,
            _ if has_run => "it reads other hosts' variables, and did not run under --limit".into(),
            Some([condition, ..]) => format!("it needs `{condition}`"),
            Some([]) if attempts == 0 => "no playbook leads to it".into(),
            _ if attempts == 0 => "no trial was run for it".into(),
            _ => "the trials that were meant for it did not come to it".into(),
        })
    }

    /// Whether the change is to tasks and templates that only other playbooks than `cluster.yml` reach.
    ///
    /// A variable has more readers than its routes show.
    pub fn spares_the_build(&self) -> bool {
        self.targets.iter().zip(&self.routes).all(|(target, routes)| {
            (Outline::has_entries(&target.path) || target.path.contains("/templates/"))
                && !routes.is_empty()
                && routes.iter().all(|route| route.playbook != CLUSTER)
        })
    }

    pub fn outline(&self) -> &'a Outline<'a> {
        self.outline
    }
}
