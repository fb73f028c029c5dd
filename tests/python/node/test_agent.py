"""The far end of a session."""

import os
import selectors

import pytest

from respray_lab.node.session import agent


def run_command(selector):
    return selector.select(1)


def something_else(selector):
    return selector.select(1)


@pytest.mark.parametrize(
    ("caller", "has_pipe", "seconds"),
    [(run_command, False, 0), (run_command, True, 1), (something_else, False, 1)],
)
def test_only_ansibles_wait_for_no_pipe_is_skipped(caller, has_pipe, seconds):
    class Selector(selectors.PollSelector):
        def select(self, timeout=None):
            return timeout

    agent.skip_waits_for_nothing(Selector)
    with Selector() as selector, open(os.devnull) as pipe:
        if has_pipe:
            selector.register(pipe, selectors.EVENT_READ)
        assert caller(selector) == seconds
