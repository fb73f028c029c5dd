"""What the simulation does not model. Any record of that makes the trial inconclusive."""

import time

# Each line begins with its time, which tells the task that it came in.
UNMODELLED = "/var/lib/respray/unmodelled"


class Unmodelled(Exception):
    """Nobody knows what the real program would do, so the trial is inconclusive."""


def record_unmodelled(what: str) -> None:
    with open(UNMODELLED, "a") as log:
        print(time.time(), " ".join(what.split())[:400], file=log)
