"""Runs each task in a thread where Ansible would fork, so that imports and caches last.

A fork sees the variables as they were when its task was queued. So does a thread, because the
strategy takes no result until every worker has ended. That is one of the orders in which stock
Ansible may run too.
"""

from __future__ import annotations

import atexit
import copy
import gc
import os
import pickle
import threading
import time
import traceback
from types import SimpleNamespace
from typing import Any

from respray_lab.controller.speedups import own_plugins, purity, templates
from respray_lab.controller.speedups.ansible_lock import ansible_lock, lock_released, this_thread

CHECKED = (12, 14, 15, 16, 17, 18, 19, 20)
# How long the strategy sleeps when it has a task to queue and no free worker.
SLEEP_FOR_FREE_WORKER = 0.0001

finished = threading.Condition(ansible_lock)
running: set[Worker] = set()
# The environment before the running workers began. What one sets in it must end with that worker.
environment: dict[bytes, bytes] = {}


def clone(original: Any) -> Any:
    """A copy whose attributes can be replaced, which is all that a worker does to a parent."""
    twin = object.__new__(type(original))
    twin.__dict__.update(original.__dict__)
    if "_attributes" in twin.__dict__:
        twin._attributes = dict(original._attributes)
    if twin.__dict__.get("_parent") is not None:
        twin._parent = clone(original._parent)
    return twin


def copy_task(task: Any) -> Any:
    twin = clone(task)
    twin.args = copy.copy(task.args)
    if task.loop_control is not None:
        twin.loop_control = clone(task.loop_control)
    return twin


def deep_copy(value: Any, copies: dict[int, Any]) -> Any:
    """Copies every list, dict and set within, each once, as plain ones that `memo` looks into."""
    if not isinstance(value, (dict, list, set)):
        return value
    if id(value) not in copies:
        if isinstance(value, dict):
            twin: Any = {key: deep_copy(item, copies) for key, item in value.items()}
        else:
            twin = (
                [deep_copy(item, copies) for item in value]
                if isinstance(value, list)
                else set(value)
            )
        # The original is kept alive, so that no other object gets its id.
        copies[id(value)] = twin, value
    return copies[id(value)][0]


def guard_variables(traits: purity.Traits) -> None:
    """`vars` gives a template the very objects that later tasks get. A fork would have copies."""
    variables = getattr(this_thread, "shared", None) if "vars" in traits.names else None
    if variables:
        this_thread.shared = None
        copies: dict[int, Any] = {}
        for mapping in (variables.get("vars") or {}, variables):
            mapping.update({k: deep_copy(v, copies) for k, v in mapping.items() if k != "vars"})


class Worker:
    """Stands for both a WorkerProcess and its queue of results."""

    exitcode = None

    def __init__(
        self, strategy: Any, variables: Any, host: Any, task: Any, context: Any, plugins: Any
    ) -> None:
        self.strategy, self.host, self.plugins = strategy, host, plugins
        self.task, self.context = copy_task(task), clone(context)
        self.variables = variables.copy()
        if "ansible_facts" in variables:
            self.variables["ansible_facts"] = variables["ansible_facts"].copy()

    def start(self) -> None:
        if not running:
            environment.clear()
            environment.update(os.environ._data)  # type: ignore[attr-defined]
        running.add(self)
        threading.Thread(target=self.run, daemon=True).start()

    def is_alive(self) -> bool:
        return self in running

    def terminate(self) -> None:
        pass

    close = terminate

    def run(self) -> None:
        with ansible_lock:
            this_thread.worker, this_thread.shared = True, self.variables
            try:
                self.deliver(self.execute())
            except BaseException:
                traceback.print_exc()
                self.exitcode = 1
            running.remove(self)
            this_thread.shared = None
            if os.environ._data != environment:  # type: ignore[attr-defined]
                os.environ.clear()
                os.environb.update(environment)
            self.variables = self.task = None
            finished.notify()

    def execute(self) -> Any:
        from ansible.errors import AnsibleConnectionFailure
        from ansible.executor.task_executor import TaskExecutor

        strategy = self.strategy
        with open(os.devnull) as stdin:
            given = [
                self.host,
                self.task,
                self.variables,
                self.context,
                stdin,
                strategy._loader,
                self.plugins,
                self,
            ]
            if "variable_manager" in TaskExecutor.__init__.__code__.co_varnames:
                given.append(strategy._variable_manager)
            try:
                # A fork's result is pickled too, so it shares no object with a variable.
                return pickle.loads(pickle.dumps(TaskExecutor(*given).run()))
            except AnsibleConnectionFailure:
                return {"unreachable": True}
            except Exception:
                return {"failed": True, "exception": traceback.format_exc(), "stdout": ""}

    def deliver(self, outcome: Any) -> None:
        from ansible.executor.task_result import TaskResult

        strategy, fields = self.strategy, self.task.dump_attrs()
        result = strategy.normalize_task_result(
            TaskResult(self.host.name, self.task._uuid, outcome, fields)
        )
        apart = "listen" in fields and hasattr(strategy, "_handler_results")
        with strategy._results_lock:
            (strategy._handler_results if apart else strategy._results).append(result)

    def send_callback(self, method: str, result: Any) -> None:
        self.strategy._tqm.send_callback(method, self.strategy.normalize_task_result(result))


class NewerWorker(Worker):
    """As ansible-core's own is from 2.19."""

    def execute(self) -> Any:
        from ansible._internal._task import TaskContext
        from ansible.executor.task_executor import TaskExecutor

        loader, manager = self.strategy._loader, self.strategy._variable_manager
        given = (self.host, self.task, self.variables, self.context, loader, self.plugins, self)
        with TaskContext(self.task):
            return TaskExecutor(*given, manager).run()

    def as_received(self, result: Any) -> Any:
        # A fork's result is pickled too, so it shares no object with a variable.
        sent = pickle.loads(pickle.dumps(result.as_wire_task_result()))
        return self.strategy._convert_wire_task_result_to_raw(sent)

    def deliver(self, outcome: Any) -> None:
        from ansible.executor.task_result import _RawTaskResult

        result = self.as_received(
            _RawTaskResult(self.host, self.task, outcome, self.task.dump_attrs())
        )
        with self.strategy._results_lock:
            self.strategy._results.append(result)

    def send_callback(self, method: str, result: Any) -> None:
        self.strategy._tqm.send_callback(method, self.as_received(result))


def strategy_sleep(seconds: float) -> None:
    if not running:
        time.sleep(seconds)
        return
    before = len(running)
    while running:
        # A long task must not keep the hosts that have no worker yet from starting theirs.
        if not finished.wait(0.5) and seconds == SLEEP_FOR_FREE_WORKER and len(running) < before:
            return


def worker_sleep(seconds: float) -> None:
    with lock_released():
        time.sleep(seconds)


def install() -> None:
    # One process now keeps all the objects, and looking through them for cycles adds up.
    gc.set_threshold(200_000, 20, 50)
    atexit.register(gc.freeze)

    from ansible.executor import task_executor
    from ansible.plugins import strategy
    from ansible.plugins.action import ActionBase

    # The objects that the imports made last to the end, so the collector need not visit them.
    gc.freeze()
    fork, queue_task = strategy.WorkerProcess, strategy.StrategyBase._queue_task
    execute = ActionBase._low_level_execute_command
    current = SimpleNamespace(strategy=None)

    def noting_queue_task(self: Any, *args: Any, **options: Any) -> Any:
        current.strategy = self
        return queue_task(self, *args, **options)

    def worker(*args: Any, **named: Any) -> Any:
        names = ("task_vars", "host", "task", "play_context", "shared_loader_obj")
        given = [named[name] for name in names] if named else [*args[1:5], args[7]]
        # Time-outs and prompts need signals, and other strategies take results as they come.
        task, linear = given[2], type(current.strategy).__module__.endswith(".linear")
        if task.timeout or task.action.endswith("pause") or not linear or own_plugins.exist():
            return fork(*args, **named)
        return (NewerWorker if named else Worker)(current.strategy, *given)

    def waiting_execute(self: Any, *args: Any, **options: Any) -> Any:
        with lock_released():
            return execute(self, *args, **options)

    strategy.StrategyBase._queue_task, strategy.WorkerProcess = noting_queue_task, worker
    strategy.time = SimpleNamespace(**{**vars(time), "sleep": strategy_sleep})
    task_executor.time = SimpleNamespace(**{**vars(time), "sleep": worker_sleep})
    ActionBase._low_level_execute_command = waiting_execute
    templates.watchers.append(guard_variables)
    ansible_lock.acquire()
