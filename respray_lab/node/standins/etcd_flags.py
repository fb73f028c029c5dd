"""Spells etcd 3.6's flags as 3.5 does, where that runs in its place.

3.6 dropped the prefix `experimental-`, and made feature gates of the switches that had it. The
program's own help says which it has. Any other flag stays as it is, for etcd to refuse.
"""

from __future__ import annotations

import re


def respell(args: list[str], usage: str) -> list[str]:
    known = set(re.findall(r"--([\w-]+)", usage))

    def older(name: str, value: str) -> str | None:
        names = (name, f"experimental-{name}", f"experimental-enable-{name}")
        return next((f"--{one}{value}" for one in names if one in known), None)

    words = []
    for arg in args:
        flag, equals, value = arg.partition("=")
        if flag != "--feature-gates" or "feature-gates" in known:
            words.append((flag.startswith("--") and older(flag[2:], equals + value)) or arg)
            continue
        for gate in value.split(","):
            name, equals, state = gate.partition("=")
            dashed = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()
            words.append(older(dashed, equals + state) or f"{flag}={gate}")
    return words
