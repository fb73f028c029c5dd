//! What a trial does on the controller.

use std::collections::BTreeSet;

use tokio::io::empty;

use super::container::{Command, Stream};
use super::payload::RUN;
use super::{Lab, toolchains};
use crate::error::{Context, Error, Result};
use crate::kubespray::Toolchain;
use crate::messages::{Reading, ReadingAnswer, Request, Survey, SurveyAnswer};
use crate::progress::Progress;
use crate::text;
use crate::topology::CONTROLLER_USER;

pub(super) const INVENTORY: &str = "/home/ansible/inventory";
const READING: &str = "controller/reads/reading.py";
/// unpack.sh's status if ansible-galaxy refuses the tree.
const GALAXY_REFUSED: i64 = 3;

pub(super) fn as_user<'a>(words: &'a [&'a str]) -> Command<'a> {
    Command { user: CONTROLLER_USER, words }
}

impl Lab<'_> {
    fn toolchain_name(&self, toolchain: &Toolchain) -> String {
        toolchains::name(toolchain, &self.blueprint.controller_image)
    }

    fn python(&self, toolchain: &Toolchain) -> String {
        format!("/toolchains/{}/bin/python", self.toolchain_name(toolchain))
    }

    /// Builds the toolchain if no trial has yet, and returns the version of each of its packages.
    pub async fn require_toolchain(
        &self,
        toolchain: &Toolchain,
        progress: &Progress,
    ) -> Result<String> {
        let words =
            ["cat", &format!("/toolchains/{}/versions.txt", self.toolchain_name(toolchain))];
        let found = self.controller.output(as_user(&words), empty()).await?;
        if found.status == 0 {
            return Ok(found.stdout);
        }
        self.engine.build_toolchain(toolchain, &self.blueprint.controller_image, progress).await?;
        self.controller.must(as_user(&words), empty()).await
    }

    /// With `collection`, that toolchain also builds and installs the tree as one.
    pub async fn unpack(
        &self,
        tree: &str,
        archive: &[u8],
        collection: Option<&Toolchain>,
    ) -> Result<()> {
        let toolchain = collection.map(|toolchain| self.toolchain_name(toolchain));
        let words: Vec<_> = ["/opt/respray/controller/unpack.sh", tree]
            .into_iter()
            .chain(toolchain.as_deref())
            .collect();
        let output = self.controller.output(as_user(&words), archive).await?;
        let said = text::last_lines(&(output.stdout + &output.stderr), 15);
        match output.status {
            0 => Ok(()),
            GALAXY_REFUSED => Err(Error::Commit(format!("cannot build the collection: {said}"))),
            status => {
                Err(Error::Machine(format!("unpacking the tree ended with {status}: {said}")))
            }
        }
    }

    pub async fn survey(&self, toolchain: &Toolchain, request: &Request) -> Result<Survey> {
        let request = serde_json::to_vec(request).expect("a request is plain data");
        let words = [&self.python(toolchain), RUN, "controller/survey.py"];
        let answer = self.controller.must(as_user(&words), request.as_slice()).await?;
        match serde_json::from_str(&answer).machine("read the survey of the inventory")? {
            SurveyAnswer::Read(survey) => Ok(*survey),
            SurveyAnswer::Refused(said) => Err(Error::Usage(text::shorten(said.trim(), 3000))),
        }
    }

    /// Runs ansible-playbook. Its own output comes as `Stream::Out`, and events as `Stream::Err`.
    pub async fn play(
        &self,
        toolchain: &Toolchain,
        request: &Request,
        sink: impl FnMut(Stream, &[u8]) -> Result<()>,
    ) -> Result<i64> {
        let request = serde_json::to_vec(request).expect("a request is plain data");
        let words = [&self.python(toolchain), RUN, "controller/launch.py"];
        self.controller.stream(as_user(&words), request.as_slice(), sink).await
    }

    /// Writes the inventory's folder, for shell steps that come before the first playbook.
    pub async fn lay_out(&self, toolchain: &Toolchain, request: &Request) -> Result<()> {
        let request = serde_json::to_vec(request).expect("a request is plain data");
        let words = [&self.python(toolchain), RUN, "controller/workspace.py"];
        self.controller.must(as_user(&words), request.as_slice()).await.map(drop)
    }

    pub async fn forget_facts(&self) -> Result<()> {
        self.controller
            .must(as_user(&["python3", RUN, "controller/forget.py"]), empty())
            .await
            .map(drop)
    }

    /// What the playbook of this request has seen of its tree since the lab opened.
    pub async fn reading(&self, toolchain: &Toolchain, request: &Request) -> Result<ReadingAnswer> {
        let words = [&self.python(toolchain), RUN, READING, "take", &request.tree];
        let answer = self.controller.must(as_user(&words), empty()).await?;
        serde_json::from_str(&answer).machine("learn what setup has read")
    }

    /// The first path of the reading that looks otherwise in the controller's trees.
    pub async fn first_change(
        &self,
        toolchain: &Toolchain,
        reading: &Reading,
    ) -> Result<Option<String>> {
        let reading = serde_json::to_vec(reading).expect("a reading is plain data");
        let words = [&self.python(toolchain), RUN, READING, "check"];
        let answer = self.controller.must(as_user(&words), reading.as_slice()).await?;
        serde_json::from_str(&answer).machine("compare a tree with what setup has read")
    }

    /// The tree's files that playbooks have read since the lab opened.
    pub async fn files_read(&self, tree: &str) -> Result<BTreeSet<String>> {
        let names = self
            .controller
            .must(as_user(&["/opt/respray/controller/files-read.sh", tree]), empty())
            .await?;
        Ok(names.lines().map(str::to_owned).collect())
    }
}
