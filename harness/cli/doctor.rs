//! `respray doctor`.

use super::{Context, UPSTREAM, exit};
use crate::cache::Cache;
use crate::error::{Context as _, Error, Result};
use crate::lab::{self, Engine};
use crate::text;

/// What a trial of four nodes takes, with room to spare.
const MEMORY: i64 = 2 << 30;
/// The same for three real nodes.
const REAL_MEMORY: i64 = 4 << 30;
const DISK: u64 = 3 << 30;

pub(super) async fn doctor(context: &Context, nodes: usize) -> Result<u8> {
    let mut status = exit::OK;
    let mut report = |part: &str, finding: Result<String>| {
        let (word, finding) = match finding {
            Ok(finding) => ("ok", finding),
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => {
                status = exit::INCONCLUSIVE;
                ("FAIL", error.to_string())
            }
        };
        show(context, word, part, &finding);
        Ok(())
    };
    let cache = Cache::from_env()?;
    report("git", crate::kubespray::git_version().await)?;
    report("disk", disk(&cache))?;
    report("kubespray", kubespray(context).await)?;
    match Engine::connect(&cache).await {
        Err(error) => report("docker", Err(error))?,
        Ok(engine) => {
            let info = engine.info().await?;
            let bytes = info.mem_total.unwrap_or_default();
            report("docker", lab::describe_docker(&info))?;
            report("memory", memory(bytes, MEMORY))?;
            let vitals =
                lab::checkup(&engine, nodes, &context.meter.line("doctor"), &context.interrupt)
                    .await;
            let describe = |vitals: lab::Measurements| {
                format!(
                    "{nodes} nodes ready in {:.1} s; an idle node takes {} MB",
                    vitals.seconds,
                    vitals.node_bytes >> 20
                )
            };
            report("lab", vitals.map(describe))?;
            let real =
                lab::real_checkup(&engine, &context.meter.line("doctor"), &context.interrupt).await;
            match real.and_then(|()| memory(bytes, REAL_MEMORY)) {
                Ok(_) => report("real", Ok("this machine can run the real tier".into()))?,
                // Most users need only the simulated tier, so this does not fail the check.
                Err(Error::Machine(why)) => show(context, "no", "real", &why),
                other => report("real", other)?,
            }
        }
    }
    Ok(status)
}

fn show(context: &Context, word: &str, part: &str, finding: &str) {
    let finding = finding.replace('\n', "\n               ");
    context.meter.out(&text::printable(&format!("{word:<5}{part:<10}{finding}")));
}

async fn kubespray(context: &Context) -> Result<String> {
    let head = context.runner(UPSTREAM).await?.repository.resolve("HEAD").await?;
    Ok(format!("HEAD is {:.9}", head.commit))
}

fn disk(cache: &Cache) -> Result<String> {
    let folder = cache.root().display();
    let space =
        rustix::fs::statvfs(cache.folder("locks")?).machine(format_args!("measure {folder}"))?;
    let free = space.f_bavail * space.f_frsize;
    if free < DISK {
        return Err(Error::Machine(format!(
            "{folder} has {} MB free and needs {}; run `respray clean --all`, or move it with RESPRAY_CACHE",
            free >> 20,
            DISK >> 20
        )));
    }
    Ok(format!("{} GB free in {folder}", free >> 30))
}

fn memory(bytes: i64, needed: i64) -> Result<String> {
    if bytes < needed {
        let (has, needs) = (bytes >> 20, needed >> 20);
        return Err(Error::Machine(format!(
            "Docker has {has} MB and a trial needs {needs}; give its machine more"
        )));
    }
    Ok(format!("{} GB", bytes >> 30))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_little_memory_gets_a_cure() {
        assert!(memory(1 << 30, MEMORY).unwrap_err().to_string().contains("has 1024 MB"));
    }
}
