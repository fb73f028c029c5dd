"""What the gateway serves at kubespray's download URLs."""

from __future__ import annotations

import io
import sys
import tarfile
from pathlib import Path

import pytest

from respray_lab.common import programs
from respray_lab.common.download import standin_script
from respray_lab.common.packing import archive
from respray_lab.gateway import downloads
from respray_lab.node.standins import tools


def unpacked(url: str) -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(downloads.answer(url))) as archive:
        return {one.name: archive.extractfile(one).read() for one in archive if one.isfile()}


@pytest.mark.parametrize(
    ("path", "name", "version"),
    [
        ("release/v1.33.4/bin/linux/amd64/kubelet", "kubelet", "1.33.4"),
        ("download/v1.2.0-rc.1/runc.arm64", "runc", "1.2.0-rc.1"),
        ("download/1.17/crun-1.17-linux-amd64", "crun", "1.17"),
    ],
)
def test_the_url_gives_the_standin_and_its_version(path: str, name: str, version: str) -> None:
    assert downloads.answer(f"https://mirror/{path}") == standin_script(name, version)


def test_an_archive_has_its_programs_and_its_other_files() -> None:
    files = unpacked("https://mirror/cri-o.amd64.v1.33.2.tar.gz")
    assert files["cri-o/bin/crio-status"] == standin_script("crio-status", "1.33.2")
    assert b"ExecStart=/usr/local/bin/crio\n" in files["cri-o/contrib/crio.service"]


def test_another_release_s_file_has_another_time() -> None:
    def time_of(content: bytes) -> float:
        with tarfile.open(fileobj=io.BytesIO(archive({"tool": content}))) as packed:
            return packed.getmember("tool").mtime

    assert time_of(b"1.7") == time_of(b"1.7") != time_of(b"2.0")


def test_a_real_programs_script_starts_the_depots_file(monkeypatch: pytest.MonkeyPatch) -> None:
    helm = {"name": "helm", "asked": "3.18.4", "command": ["/depot/helm"]}
    monkeypatch.setattr(programs, "lab", lambda: {"programs": [helm]})
    files = unpacked("https://mirror/helm-v3.18.4-linux-arm64.tar.gz")
    assert files["linux-arm64/helm"].endswith(b'/real.sh helm 3.18.4 1 /depot/helm "$@"\n')


def test_a_new_standin_is_one_file(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    url = "https://mirror/v1.2.3/new-tool.amd64"
    assert downloads.answer.__wrapped__(url) is None
    (tmp_path / "new_tool.py").write_text(
        "from respray_lab.common.download import Download\n"
        "from respray_lab.node.standins.call import Tool\n"
        "tool = Tool(download=Download('/{version}/new-tool.{arch}'))\n"
    )
    monkeypatch.setattr(tools, "__path__", [*tools.__path__, str(tmp_path)])
    assert downloads.answer.__wrapped__(url) == standin_script("new-tool", "1.2.3")
    del sys.modules[f"{tools.__name__}.new_tool"]
