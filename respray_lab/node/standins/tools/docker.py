"""Docker's client. The only container that it can run is that of a real program, such as etcd."""

from __future__ import annotations

import hashlib
import re
import sys
import time
from pathlib import Path
from typing import Any

from respray_lab.common import programs
from respray_lab.common.download import real_script
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins import image_store, runtime
from respray_lab.node.standins.call import Call, Refusal, Tool

tool = Tool()
RUN = "--restart= --env-file= --net= -v|--volume= --memory= --cpu-shares= --blkio-weight= --name="


def image_id(image: str) -> str:
    return hashlib.sha256(image.encode()).hexdigest()[:12]


@tool.command("info")
def info(call: Call) -> None:
    print(f"Server:\n Server Version: {runtime.ask('version').partition('://')[2]}")
    print(f" Cgroup Driver: {runtime.ask('cgroup-driver')}")


@tool.command("images", "-q|--quiet")
def images(call: Call) -> None:
    for image in runtime.ask("images"):
        print(image_id(image) if call.has("--quiet") else image_store.short_name(image))


@tool.command("inspect ...", "-f|--format=")
def inspect(call: Call) -> None:
    if "join .RepoTags" not in call.value("--format"):
        raise Unmodelled("this format")
    known = {image_id(image): image for image in runtime.ask("images")}
    for name in call.words:
        if name not in known:
            raise Refusal(f"Error: No such object: {name}")
        print(image_store.short_name(known[name]))


@tool.command("pull ...", "-q|--quiet")
def pull(call: Call) -> None:
    runtime.ask("pull", image=" ".join(call.words))
    print(f"Status: Downloaded newer image for {call.words[0]}")


@tool.command("save ...")
def save(call: Call) -> None:
    print(image_store.save(" ".join(call.words)))


@tool.command("load")
def load(call: Call) -> None:
    image_store.load(sys.stdin.buffer.read())


def names_of(entry: dict[str, Any]) -> list[str]:
    """cri-dockerd names a pod's sandbox and its containers after the pod."""
    if entry.get("plain"):
        return [entry["name"]]
    own = ["POD", *(programs.of_image(image)[0] for image in entry["images"])]
    return [f"k8s_{name}_{entry['name']}_{entry['uid']}" for name in own]


def find(word: str) -> tuple[str, dict[str, Any]] | None:
    entries = runtime.ask("containers").items()
    return next(
        (one for one in entries if one[0].startswith(word) or word in names_of(one[1])), None
    )


def require(word: str) -> tuple[str, dict[str, Any]]:
    found = find(word)
    if not found:
        raise Refusal(f"Error response from daemon: No such container: {word}")
    return found


@tool.command("ps", "-a|--all -q|--quiet -f|--filter= --format=")
def containers(call: Call) -> None:
    filters = call.flags.get("--filter", ["name="])
    if not all(one.startswith("name=") for one in filters):
        raise Unmodelled("this filter")
    wanted = re.compile("|".join(one.removeprefix("name=") for one in filters))
    form = "{{.ID}}" if call.has("--quiet") else call.value("--format", "{{.ID}} {{.Names}}")
    for identity, entry in runtime.ask("containers").items():
        names = list(filter(wanted.search, names_of(entry)))
        if names and (entry["running"] or call.has("--all")):
            print(
                image_store.fill(form, ID=identity[:12], Names=names[0], Image=entry["images"][0])
            )


@tool.command("stop ...", "-t|--time=")
@tool.command("kill ...")
def stop(call: Call) -> None:
    for word in call.words:
        runtime.ask("stop", id=require(word)[0])
        print(word)


@tool.command("rm ...", "-f|--force -v|--volumes")
def remove(call: Call) -> None:
    if not call.words:
        raise Refusal("docker: 'docker rm' requires at least 1 argument")
    for word in call.words:
        found = find(word) if call.has("--force") else require(word)
        if found and found[1]["running"] and not call.has("--force"):
            raise Refusal(f'Error response from daemon: cannot remove container "{word}": running')
        if found:
            runtime.ask("remove", id=found[0])
            print(word)
    runtime.await_replacements()


def add(call: Call, spec: dict[str, Any] | None) -> str:
    name = call.value("--name")
    if name and find(name):
        raise Refusal(f'docker: Conflict. The container name "/{name}" is already in use')
    entry = {"name": name, "uid": "", "images": call.words[:1], "plain": True, "spec": spec}
    identity: str = runtime.ask("run", pod=entry)
    return identity


@tool.command("create ...", "--name=")
def create(call: Call) -> None:
    identity = add(call, None)
    runtime.ask("stop", id=identity)
    print(identity)


@tool.command("cp ...")
def copy(call: Call) -> None:
    (container, _, source), target = call.words[0].partition(":"), Path(call.words[1])
    _, version = programs.of_image(require(container)[1]["images"][0])
    name = Path(source).name
    target.unlink(missing_ok=True)
    target.write_bytes(real_script(name, version, programs.find(name, version)["command"]))
    target.chmod(0o755)


@tool.command("run ...", RUN)
def run(call: Call) -> None:
    try:
        lines = [
            line
            for path in call.values("--env-file")
            for line in Path(path).read_text().splitlines()
        ]
    except OSError as error:
        raise Refusal(f"docker: open {error.filename}: no such file or directory") from None
    pairs = [line.lstrip().split("=", 1) for line in lines if re.match(r"\s*[^#=\s]+=", line)]
    volumes = {str(at): one.split(":") for at, one in enumerate(call.flags.get("--volume", []))}
    container = {
        "image": call.words[0],
        "command": call.words[1:],
        "env": [{"name": name, "value": value} for name, value in pairs],
        "volumeMounts": [
            {"name": name, "mountPath": parts[1], "readOnly": parts[2:] == ["ro"]}
            for name, parts in volumes.items()
        ],
    }
    spec = {
        "containers": [container],
        "hostNetwork": call.value("--net") == "host",
        "volumes": [{"name": name, "hostPath": {"path": one[0]}} for name, one in volumes.items()],
    }
    identity = add(call, spec)
    while runtime.ask("containers").get(identity, {}).get("running"):
        time.sleep(0.5)
