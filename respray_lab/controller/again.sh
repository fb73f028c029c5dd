#!/bin/bash
# In a kept lab, runs the last playbook again, with any edits made under /kubespray.
# shellcheck source=/dev/null
. ~/.ansible/last-step.env
PYTHONHASHSEED=0 exec "${python:?}" /opt/respray/run.py controller/launch.py <~/.ansible/last-step.json 2>/dev/null
