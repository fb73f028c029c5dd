"""It speaks the CRI, so it serves a real containerd as it does the stand-ins."""

from __future__ import annotations

import json
import re
from pathlib import Path

from respray_lab.common.download import Download
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins import cri, runtime
from respray_lab.node.standins.call import Call, Refusal, Tool
from respray_lab.node.standins.cri import Message, decode, encode

tool = Tool(
    "-t|--timeout= -r|--runtime-endpoint= -i|--image-endpoint= -D|--debug",
    Download(r"/crictl-{version}-linux-{arch}\.tar\.gz", ["crictl"]),
)
CONFIG = Path("/etc/crictl.yaml")


def ask(call: Call, method: str, *fields: bytes | str | int) -> Message:
    text = CONFIG.read_text() if CONFIG.exists() else ""
    configured = re.findall(r"^runtime-endpoint: *(\S+)", text, re.MULTILINE)
    default = [*configured, "/run/containerd/containerd.sock"][0].strip("\"'")
    address = call.value("--runtime-endpoint", default).removeprefix("unix://")
    return cri.ask(address, method, *fields)


@tool.command("completion ...")
def completion(call: Call) -> None:
    print("# bash completion for crictl")


def listed(
    call: Call, method: str, at: int, state: int, running: int
) -> list[tuple[str, str, bool]]:
    """Each one's id, name and whether it runs. `at` and `state` are the numbers of two fields."""
    return [
        (one[1][0].decode(), decode(one[at][0])[1][0].decode(), sum(one[state]) == running)
        for one in map(decode, ask(call, method)[1])
    ]


def all_pods(call: Call) -> list[tuple[str, str, bool]]:
    return listed(call, "ListPodSandbox", 2, state=3, running=0)


def all_containers(call: Call) -> list[tuple[str, str, bool]]:
    return listed(call, "ListContainers", 3, state=6, running=1)


def show(call: Call, found: list[tuple[str, str, bool]]) -> None:
    for identity, name, _ in found:
        if re.search(call.value("--name"), name):
            print(identity if call.has("--quiet") else f"{identity[:13]}   {name}")


def describe_pod(pod: Message) -> dict[str, object]:
    given = decode(pod[2][0])
    metadata = {key: b"".join(given[at]).decode() for at, key in enumerate(cri.POD_METADATA, 1)}
    state = "SANDBOX_NOTREADY" if sum(pod[3]) else "SANDBOX_READY"
    return {"id": pod[1][0].decode(), "metadata": metadata, "state": state}


@tool.command("pods", "--name= -q|--quiet -o|--output=")
def pods(call: Call) -> None:
    if not call.has("--output"):
        show(call, all_pods(call))
    elif call.value("--output") == "json" and not call.has("--name"):
        found = map(decode, ask(call, "ListPodSandbox")[1])
        print(json.dumps({"items": list(map(describe_pod, found))}, indent=2))
    else:
        raise Unmodelled("this format")


@tool.command("images", "-v|--verbose")
def images(call: Call) -> None:
    for image in map(decode, ask(call, "ListImages")[1]):
        for name in map(bytes.decode, image[2]):
            print(f"RepoTags: {name}\n" if call.has("--verbose") else name)


@tool.command("ps", "--name= -q|--quiet -a|--all")
def containers(call: Call) -> None:
    show(call, [one for one in all_containers(call) if one[2] or call.has("--all")])


@tool.command("stop ...")
def stop(call: Call) -> None:
    # The last -t is this command's own, in seconds. One before the command has a unit.
    grace = call.value("--timeout")
    for identity in call.words:
        ask(call, "StopContainer", identity, int(grace) if grace.isdigit() else 0)
        print(identity)


@tool.command("stopp ...")
def stop_pods(call: Call) -> None:
    for identity in call.words:
        ask(call, "StopPodSandbox", identity)
        print(f"Stopped sandbox {identity}")


def remove(call: Call, kind: str, known: list[tuple[str, str, bool]]) -> None:
    running = {identity: runs for identity, _, runs in known}
    for identity in list(running) if call.has("--all") else call.words:
        if running.get(identity):
            if not call.has("--force"):
                raise Refusal(f'"{identity}" is running, please stop it first')
            ask(call, f"Stop{kind}", identity)
        ask(call, f"Remove{kind}", identity)
        print(identity)
    runtime.await_replacements()


@tool.command("rm ...", "-a|--all -f|--force")
def remove_containers(call: Call) -> None:
    remove(call, "Container", all_containers(call))


@tool.command("rmp ...", "-a|--all -f|--force")
def remove_pods(call: Call) -> None:
    remove(call, "PodSandbox", all_pods(call))


@tool.command("pull ...")
def pull(call: Call) -> None:
    image = ask(call, "PullImage", encode(" ".join(call.words)))[1][0].decode()
    print(f"Image is up to date for {image}")


@tool.command("inspecti ...")
def inspect_image(call: Call) -> None:
    for name in call.words:
        found = ask(call, "ImageStatus", encode(name))[1]
        if not found:
            raise Refusal(f'no such image "{name}" present')
        print(json.dumps({"status": {"id": decode(found[0])[1][0].decode()}}))


@tool.command("info", "-o|--output= --template=")
def info(call: Call) -> None:
    pairs = map(decode, ask(call, "Status", 1)[2])
    config = next(json.loads(pair[2][0]) for pair in pairs if pair[1] == [b"config"])
    field = re.fullmatch(r"\{\{\s*\.config\.(\w+)\s*\}\}", call.value("--template"))
    if call.value("--template") and not field:
        raise Unmodelled("this template")
    print(config.get(field[1], "<no value>") if field else json.dumps({"config": config}))
