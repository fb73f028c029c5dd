"""Giving a real kubeadm another version to report."""

import subprocess

import pytest

from respray_lab.depot import labels
from respray_lab.depot.store import Lacking


@pytest.mark.parametrize("version", ["1.36.4", "1.34.12"])
def test_a_relabelled_kubeadm_answers_as_the_release_that_was_asked_for(programs, version):
    content = bytearray(programs.path("kubeadm").read_bytes())
    labels.relabel(content, "1.34.3", version)
    copy = programs.folder / "kubeadm"
    copy.write_bytes(content)
    copy.chmod(0o755)
    said = subprocess.check_output([copy, "version"], text=True)
    assert f'GitVersion:"v{version}"' in said and f'Minor:"{version[2:4]}"' in said


@pytest.mark.parametrize(("old", "new"), [("1.34.3", "1.36.0-rc.1"), ("1.33.4", "1.33.5")])
def test_a_label_that_cannot_be_changed_is_refused(programs, old, new):
    with pytest.raises(Lacking):
        labels.relabel(bytearray(programs.path("kubeadm").read_bytes()), old, new)
