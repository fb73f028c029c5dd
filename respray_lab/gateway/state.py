"""Prints what the gateway has refused and served. That is `GatewayState`."""

import json

from respray_lab.common.messages import GatewayState
from respray_lab.gateway import notes, refusals

if __name__ == "__main__":
    state = GatewayState(
        refusals=refusals.latest(),
        real=notes.noted("real"),
        stand_ins=notes.noted("stand-in", "placeholder"),
        placeholders=notes.noted("placeholder"),
    )
    print(json.dumps(state))
