//! Having the depot hold the real programs and images that the surveys ask for.

use std::collections::BTreeSet;
use std::time::Instant;

use super::job::Job;
use super::plan::Plan;
use super::stop::{Result, Stop};
use super::{Event, Provenance, survey};
use crate::error::Context;
use crate::lab::Lab;
use crate::messages::Delivery;
use crate::scenario::{Os, Source};
use crate::verdict::Cause;

/// The sources to try, in order.
pub(super) fn sources(job: Job) -> crate::Result<Vec<Source>> {
    let named = std::env::var("RESPRAY_REAL_SOURCE").ok().filter(|name| !name.is_empty());
    Ok(match (job.conditions.source, named) {
        (Some(source), _) => vec![source],
        (None, Some(name)) => {
            vec![serde_json::from_value(name.into()).usage("read RESPRAY_REAL_SOURCE")?]
        }
        (None, None) => vec![Source::Upstream, Source::Packages],
    })
}

/// The default tier's programs.
pub(super) async fn programs(job: Job<'_>, lab: &Lab<'_>, plan: &mut Plan) -> Result<()> {
    let started = Instant::now();
    let order: BTreeSet<_> = plan.surveys.iter().flat_map(|one| &one.wants.programs).collect();
    if !order.is_empty() {
        plan.settings.supply =
            lab.supply(&sources(job)?, &order, &job.events.for_builds())
                .await
                .map_err(Stop::as_cause(|detail| Cause::MissingProgram { detail }))?;
    }
    job.events.spent("build", started);
    Ok(())
}

/// Reads the inventories with the variables of the first source that can be reached, and gets
/// its files and images.
pub(super) async fn real_tier(job: Job<'_>, lab: &Lab<'_>, plan: &mut Plan) -> Result<()> {
    let mut trouble = Vec::new();
    for source in sources(job)? {
        if source == Source::Packages && job.trial.scenario.os == Os::Debian11 {
            trouble.push("the packages' programs need a newer C library than debian-11's".into());
            return Err(Cause::MissingProgram { detail: trouble.join("; ") }.into());
        }
        survey::read_inventories(job, lab, plan, Some(source)).await?;
        let (started, progress) = (Instant::now(), job.events.for_builds());
        let needs = Vec::from_iter(plan.surveys.iter().filter_map(|one| one.needs.as_ref()));
        let delivery = job.runner.engine().await?.fill_depot(source, &needs, &progress).await?;
        job.events.spent("build", started);
        match delivery {
            Delivery::Filled(stock) => {
                let (parts, mut stand_ins) = (stock.parts, stock.stand_ins);
                stand_ins.extend(plan.settings.pods_subnet.as_ref().map(|_| "pod network".into()));
                job.events.send(Event::Supplied(&Provenance { source, parts, stand_ins }));
                plan.settings.depot = Some(stock.index);
                return Ok(());
            }
            Delivery::Lacking(detail) => return Err(Cause::MissingProgram { detail }.into()),
            Delivery::OutOfReach(detail) => {
                job.events.send(Event::SourceOutOfReach { source, detail: &detail });
                trouble.push(format!("cannot reach {source}: {detail}"));
            }
        }
    }
    Err(Cause::Machine { detail: trouble.join("; ") }.into())
}
