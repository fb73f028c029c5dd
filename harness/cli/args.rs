//! The command line. The doc comments here are its help.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::scenario::{Os, Scenario, Tier};
use crate::trial::{Conditions, Options};

/// Reproduce kubespray bugs as tests, in sealed container labs.
#[derive(Parser)]
#[command(name = "respray", version)]
pub(super) struct Cli {
    /// kubespray's repository, bare or not [default: upstream, cloned into the cache]
    #[arg(long, global = true, env = "RESPRAY_KUBESPRAY", value_name = "PATH|URL")]
    pub kubespray: Option<String>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run scenarios, and compare each outcome with the expected one
    Run(Run),
    /// Validate scenario files; needs neither Docker nor kubespray
    Check {
        #[arg(required = true, value_name = "SCENARIO")]
        scenarios: Vec<String>,
    },
    /// List the built-in scenarios
    List {
        /// As a table of scenario, report, ref and outcome
        #[arg(long, group = "kind")]
        markdown: bool,
        /// List kubespray's own CI cases, for `respray new --case`
        #[arg(long, group = "kind")]
        cases: bool,
        /// The commit whose cases to list [default: the default branch]
        #[arg(long = "ref", value_name = "REF", requires = "cases")]
        reference: Option<String>,
        /// List the labs that --keep has left
        #[arg(long, group = "kind")]
        labs: bool,
    },
    /// Enter a lab that --keep has left
    Shell {
        /// Its id or its scenario's name, from `respray list --labs` [default: the newest]
        #[arg(long, value_name = "LAB")]
        lab: Option<String>,
        /// A node, `controller` or `gateway`
        #[arg(default_value = "controller")]
        host: String,
        /// Run this in place of a shell
        #[arg(last = true)]
        command: Vec<String>,
    },
    /// Check this machine by booting a small lab, and say how to mend what fails
    Doctor {
        /// The size of that lab
        #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=100))]
        nodes: u8,
    },
    /// Remove kept labs and whatever an ended respray has left
    Clean {
        /// Also images, toolchains, downloads, clones, checkpoints and evidence
        #[arg(long)]
        all: bool,
        /// Remove only this kept lab, by its id or its scenario's name
        #[arg(long, value_name = "LAB", conflicts_with = "all")]
        lab: Option<String>,
    },
    /// Find the commit that broke a scenario, or that fixed it
    Bisect(Bisect),
    /// Judge the checkout in this folder, for `git bisect run`
    Probe(Probe),
    /// Write the smallest scenario that still meets the same known error
    Shrink(Shrink),
    /// Write a scenario from a bug report, an inventory and a command, or a CI case
    New(New),
    /// Reproduce a bug report, shrink it, find its commit, and write a reply
    Triage(Triage),
    /// Run what a pull request changes, there and at its base, and say what breaks and what did not run
    Review(Review),
    /// Show what each step of a run changed on the nodes, or how two refs' clusters differ
    Changes(Changes),
    /// Search the inventories and commands that kubespray's docs allow for new bugs
    Hunt(Hunt),
    /// Write a bug report from a run
    Report(Report),
    /// Run a trial with the speed-ups and with stock Ansible, and show any result that differs
    Compare {
        #[command(flatten)]
        subject: Subject,
        /// The evidence folder of a `--stock --fresh` trial, to use in place of a new one
        #[arg(long, value_name = "RUN")]
        against: Option<PathBuf>,
    },
    /// Run a trial in both tiers with the same variables, and show each result that differs
    CompareTiers {
        #[command(flatten)]
        subject: Subject,
        #[command(flatten)]
        versions: Versions,
        /// The evidence folder of a real trial, to use in place of a new one
        #[arg(long, value_name = "RUN", conflicts_with = "kube_versions")]
        against: Option<PathBuf>,
    },
    /// Time a cold and a repeated trial against stock Ansible, and compare their results
    Bench {
        #[command(flatten)]
        subject: Subject,
        /// Run the three trials so many times, and show the median of each
        #[arg(long, default_value = "1", value_name = "N")]
        rounds: NonZeroUsize,
        /// Also time the repeated trial without each speed-up in turn
        #[arg(long)]
        each: bool,
        /// Also time stock Ansible with Mitogen
        #[arg(long)]
        mitogen: bool,
    },
    /// Print harness/review/coverage.json, with what the successful trials of these runs ran
    #[command(hide = true)]
    Coverage {
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<PathBuf>,
    },
    /// Print the JSON Schema of a scenario, for editors
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(super) struct Run {
    /// Files, bundles, or names from `respray list`
    #[arg(required = true, value_name = "SCENARIO")]
    pub scenarios: Vec<String>,
    /// Anything git resolves, or pull/123 [default: every `expect` entry]
    #[arg(long = "ref", value_name = "REF")]
    pub refs: Vec<String>,
    /// Expect this, whatever the scenario says
    #[arg(long, value_name = "success|NAME")]
    pub expect: Option<String>,
    /// Run the checkout as it stands, uncommitted edits included
    #[arg(long)]
    pub worktree: bool,
    /// How many trials run at once
    #[arg(long, short, default_value = "1", value_name = "N")]
    pub jobs: NonZeroUsize,
    #[command(flatten)]
    pub manner: Manner,
    /// Leave each lab running, for `respray shell`
    #[arg(long)]
    pub keep: bool,
    /// Print one JSON object for each trial
    #[arg(long)]
    pub json: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Added to each `run` under `steps`
    #[arg(last = true, value_name = "ANSIBLE ARGS")]
    pub ansible_args: Vec<String>,
}

#[derive(Args)]
pub(super) struct Versions {
    /// Set kube_version: for each step, the newest of these that its commit has a checksum for
    #[arg(long = "kube-version", value_name = "X.Y.Z", value_delimiter = ',', value_parser = version)]
    kube_versions: Vec<String>,
}

fn version(text: &str) -> Result<String, &'static str> {
    let found = crate::text::regex(r"^v?([0-9]+\.[0-9]+\.[0-9]+)$").captures(text.trim());
    found.map(|found| found[1].to_owned()).ok_or("write it as 1.33.4")
}

impl Versions {
    pub fn conditions(&self) -> Conditions {
        Conditions { kube_versions: self.kube_versions.clone(), ..Conditions::default() }
    }
}

fn system(name: &str) -> Result<Os, serde_json::Error> {
    serde_json::from_value(name.into())
}

fn tier() -> impl TypedValueParser<Value = Tier> {
    PossibleValuesParser::new(["simulated", "real"])
        .map(|name| if name == "real" { Tier::Real } else { Tier::Simulated })
}

#[derive(Args)]
pub(super) struct Manner {
    /// Run plain Ansible, with no speed-up
    #[arg(long)]
    pub stock: bool,
    /// Use no earlier checkpoint
    #[arg(long)]
    pub fresh: bool,
    /// Give the nodes this system, whatever the scenario says
    #[arg(long, value_name = "SYSTEM", value_parser = system)]
    pub os: Option<Os>,
    /// Run in this tier, whatever the scenario says
    #[arg(long, value_name = "TIER", value_parser = tier())]
    pub kubernetes: Option<Tier>,
    #[command(flatten)]
    pub versions: Versions,
}

impl Manner {
    /// The system goes into the scenario's text, so that the evidence and a report have it.
    pub fn apply(&self, mut scenario: Scenario) -> crate::Result<Scenario> {
        if self.os.is_some() {
            let mut definition = scenario.definition()?;
            (definition.os, definition.os_fallback) = (self.os, None);
            scenario = definition.check()?;
        }
        Ok(scenario.in_tier(self.kubernetes))
    }

    pub fn options(&self) -> Options {
        Options { stock: self.stock, fresh: self.fresh, ..Options::default() }
    }
}

#[derive(Args)]
pub(super) struct Bisect {
    pub scenario: String,
    /// A ref that gives success
    #[arg(long, value_name = "REF")]
    pub good: String,
    /// A ref that gives the error. If it is the older one, the search finds the fix
    #[arg(long, value_name = "REF")]
    pub bad: String,
    /// Which of the scenario's errors is bad
    #[arg(long, value_name = "NAME")]
    pub error: Option<String>,
    /// How many commits are tried at once
    #[arg(long, short, default_value = "2", value_name = "N")]
    pub jobs: NonZeroUsize,
    /// For a flaky bug: a commit is good only after this many successes
    #[arg(long, default_value = "1", value_name = "N")]
    pub repeat: NonZeroUsize,
    #[command(flatten)]
    pub manner: Manner,
    /// Print one JSON object for each trial, then one with the answer
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(super) struct Probe {
    pub scenario: String,
    /// Which of the scenario's errors is bad
    #[arg(long, value_name = "NAME")]
    pub error: Option<String>,
    /// For a flaky bug: the commit is good only after this many successes
    #[arg(long, default_value = "1", value_name = "N")]
    pub repeat: NonZeroUsize,
    #[command(flatten)]
    pub manner: Manner,
}

#[derive(Args)]
pub(super) struct Shrink {
    pub scenario: String,
    /// A ref that gives the error
    #[arg(long = "ref", value_name = "REF")]
    pub reference: String,
    /// Which of the scenario's errors to keep [default: the ref's entry, or the only one]
    #[arg(long, value_name = "NAME")]
    pub error: Option<String>,
    /// Stop after this time, such as 20m, with the best so far
    #[arg(long = "for", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub limit: Option<Duration>,
    /// How many trials run at once
    #[arg(long, short, default_value = "2", value_name = "N")]
    pub jobs: NonZeroUsize,
    #[command(flatten)]
    pub versions: Versions,
    /// Write here, unless the file exists
    #[arg(long, short, value_name = "FILE")]
    pub output: PathBuf,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(super) struct Subject {
    pub scenario: String,
    #[arg(long = "ref", value_name = "REF")]
    pub reference: String,
}

#[derive(Args)]
pub(super) struct Triage {
    /// A report's text, or its address on GitHub
    #[arg(long, value_name = "FILE|URL")]
    pub issue: String,
    /// The commit that failed [default: the report's]
    #[arg(long = "ref", value_name = "REF")]
    pub reference: Option<String>,
    /// How many trials run at once
    #[arg(long, short, default_value = "2", value_name = "N")]
    pub jobs: NonZeroUsize,
    #[command(flatten)]
    pub versions: Versions,
    /// Write into this folder, which must be new or empty
    #[arg(long, short, value_name = "FOLDER")]
    pub output: PathBuf,
}

#[derive(Args)]
pub(super) struct New {
    /// A report's text, or its address on GitHub
    #[arg(long, value_name = "FILE|URL", required_unless_present_any = ["inventory", "case"], conflicts_with_all = ["inventory", "command", "log"])]
    pub issue: Option<String>,
    /// One of kubespray's CI cases, from `respray list --cases`
    #[arg(long, value_name = "NAME", conflicts_with_all = ["issue", "inventory", "command", "log", "keep_names"])]
    pub case: Option<String>,
    /// An inventory's file or folder
    #[arg(long, value_name = "PATH", requires = "command")]
    pub inventory: Option<PathBuf>,
    /// The ansible-playbook command
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub command: Option<String>,
    /// Its output
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
    /// The commit that failed, or that has the case [default: the report's, or the default branch]
    #[arg(long = "ref", value_name = "REF")]
    pub reference: Option<String>,
    /// Keep host names, domains and public addresses
    #[arg(long)]
    pub keep_names: bool,
    /// Point at the inventory, with its vault and its real names, to rehearse the command
    #[arg(long, requires = "inventory", conflicts_with = "issue")]
    pub in_place: bool,
    /// Write here, unless the file exists [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Report {
    /// A trial's evidence folder, or the run's folder above it [default: the last run]
    pub run: Option<PathBuf>,
    /// What to print [default: markdown, or nothing with --bundle]
    #[arg(long)]
    pub format: Option<Format>,
    /// Write an archive that `respray run` replays
    #[arg(long, value_name = "FILE")]
    pub bundle: Option<PathBuf>,
}

fn partition(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(part, of)| part.parse().ok().zip(of.parse().ok()));
    numbers.filter(|(part, of)| (1..=*of).contains(part)).ok_or("write it as 2/8, counting from 1")
}

#[derive(Args)]
pub(super) struct Hunt {
    /// Anything git resolves, or pull/123
    #[arg(long = "ref", value_name = "REF")]
    pub reference: String,
    /// Stop after this time, such as 30m
    #[arg(long = "for", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub limit: Duration,
    /// The same seed gives the same cases
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// How many trials run at once
    #[arg(long, short, default_value = "2", value_name = "N")]
    pub jobs: NonZeroUsize,
    /// Vary this scenario's cluster, and keep its inventory and its variables
    #[arg(long, value_name = "SCENARIO")]
    pub from: Option<String>,
    /// Count the catalogue's known errors as findings too
    #[arg(long)]
    pub rediscover: bool,
    /// Take only this part of the cases, for a CI matrix
    #[arg(long, default_value = "1/1", value_name = "K/N", value_parser = partition)]
    pub partition: (usize, usize),
    #[command(flatten)]
    pub versions: Versions,
    /// Write into this folder. If it holds the same hunt, go on with that
    #[arg(long, short, value_name = "FOLDER")]
    pub output: PathBuf,
}

#[derive(Args)]
pub(super) struct Changes {
    /// A trial's evidence folder or its run's. Two are compared [default: the last run]
    #[arg(value_name = "RUN", num_args = 0..=2)]
    pub runs: Vec<PathBuf>,
    /// Show each trial's steps, though the run has one scenario at two refs
    #[arg(long)]
    pub steps: bool,
    /// Leave the diffs out
    #[arg(long)]
    pub names: bool,
    /// Print one JSON list
    #[arg(long, conflicts_with = "names")]
    pub json: bool,
}

#[derive(Args)]
pub(super) struct Review {
    /// Run these, in place of those that respray would choose
    #[arg(value_name = "SCENARIO")]
    pub scenarios: Vec<String>,
    /// Anything git resolves, or pull/123
    #[arg(long = "ref", value_name = "REF", required_unless_present = "worktree")]
    pub reference: Option<String>,
    /// Review the checkout as it stands, uncommitted edits included
    #[arg(long, conflicts_with = "reference")]
    pub worktree: bool,
    /// What to compare with [default: the merge base with master, or a merged commit's parent]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Stop after this time, and name what has not run
    #[arg(long = "for", value_name = "TIME", default_value = "15m", value_parser = humantime::parse_duration)]
    pub limit: Duration,
    /// How many trials run at once
    #[arg(long, short, default_value = "2", value_name = "N")]
    pub jobs: NonZeroUsize,
    /// Print the trials that it would begin with, and run none
    #[arg(long, conflicts_with_all = ["json", "markdown"])]
    pub plan: bool,
    /// Print one JSON object for each trial, then one with the result
    #[arg(long)]
    pub json: bool,
    /// Also write the result as Markdown, for a pull request
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    /// kubespray's bug report form, for one trial
    Markdown,
    /// One page, for all trials of the run
    Html,
    /// A Markdown table of all trials, for a CI job's summary
    Summary,
}
