from __future__ import annotations

import base64
import contextlib
import json
import re
import time
from collections.abc import Iterator
from pathlib import Path

from standins import documents, printing
from standins.api import Api, Object, make
from standins.call import Call, Refusal, Tool, Unmodelled
from standins.documents import dig

tool = Tool("--kubeconfig= -n|--namespace= -v|--v= --request-timeout=")
FILES = "-f|--filename= -R|--recursive"
CHOICE = f"{FILES} -l|--selector= --field-selector= --all -A|--all-namespaces --ignore-not-found"


def connect(call: Call) -> Api:
    # The real one keeps what it has discovered there, and kubespray clears that after an upgrade.
    with contextlib.suppress(OSError):
        (Path.home() / ".kube/cache").mkdir(parents=True, exist_ok=True)
    return Api.of(call.value("--kubeconfig"))


def title(found: Object) -> str:
    group = found["apiVersion"].rpartition("/")[0]
    return f"{found['kind'].lower()}.{group}".rstrip(".") + f"/{found['metadata']['name']}"


def place(found: Object) -> tuple[str, str, str]:
    return found["kind"], found["metadata"]["name"], dig(found, "metadata.namespace", "")


def from_files(call: Call) -> Iterator[Object]:
    wanted = call.value("--namespace")
    for name in call.values("--filename"):
        if "://" in name:
            raise Unmodelled("a manifest at a URL")
        paths = sorted(map(str, Path(name).glob("*.y*ml"))) if Path(name).is_dir() else [name]
        for document in (document for path in paths for document in documents.read(path)):
            is_list = str(document.get("kind")).endswith("List") and "items" in document
            for found in document["items"] if is_list else [document]:
                own = dig(found, "metadata.namespace")
                if wanted and own and own != wanted:
                    raise Refusal(
                        f'error: the namespace from the provided object "{own}" '
                        f'does not match the namespace "{wanted}"'
                    )
                yield documents.merge(found, {"metadata": {"namespace": own or wanted or None}})


def selected(call: Call, found: Object) -> bool:
    labels = dig(found, "metadata.labels", {})
    for flag in ("--selector", "--field-selector"):
        for term in call.values(flag):
            parts = re.fullmatch(r"(!?)([\w./-]+)(?:(!=|==?)([\w.-]*))?", term)
            if not parts:
                raise Unmodelled(f"the selector {term}")
            negated, key, operator, wanted = parts.groups()
            value = labels.get(key) if flag == "--selector" else dig(found, key)
            if (value == wanted if operator else value is not None) == bool(
                negated or operator == "!="
            ):
                return False
    return True


def named(call: Call, api: Api, words: list[str]) -> list[Object]:
    """The objects that files, `KIND NAME...`, `KIND/NAME...` or `KIND` with selectors name."""
    namespace = call.value("--namespace")
    if call.has("--filename"):
        places = [place(found) for found in from_files(call)]
    elif not words:
        raise Refusal("error: You must provide one or more resources by argument or filename.")
    elif "/" in words[0]:
        places = [(*word.partition("/")[::2], namespace) for word in words]
    elif words[1:]:
        places = [(words[0], name, namespace) for name in words[1:]]
    else:
        listed = api.all(words[0], None if call.has("--all-namespaces") else namespace)
        return [found for found in listed if selected(call, found)]
    look = api.find if call.has("--ignore-not-found") else api.get
    return list(filter(None, (look(*one) for one in places)))


@tool.command("version", "--client --short")
def version(call: Call) -> None:
    if call.has("--short") and call.minor >= 28:
        raise Refusal("error: unknown flag: --short")
    print(f"Client Version: v{call.version}")
    if not call.has("--client"):
        print(f"Server Version: {connect(call).ask('version')}")


@tool.command("completion bash")
def completion(call: Call) -> None:
    print("# bash completion for kubectl")


@tool.command("get ...", f"{CHOICE} -o|--output= --no-headers")
def get(call: Call) -> None:
    found = named(call, connect(call), call.words)
    one = len(found) == 1 and (len(call.words) == 2 or "/" in "".join(call.words))
    printing.show(found, one, call.value("--output"), not call.has("--no-headers"))


@tool.command("apply", f"{FILES} --force --wait --server-side --force-conflicts")
def apply(call: Call) -> None:
    objects = list(from_files(call))
    if not objects:
        raise Refusal("error: no objects passed to apply")
    for found, outcome in zip(objects, connect(call).apply(*objects)):
        print(title(found), outcome)


@tool.command("replace", FILES)
def replace(call: Call) -> None:
    api, objects = connect(call), list(from_files(call))
    if not objects:
        raise Refusal("error: no objects passed to replace")
    for found in objects:
        api.get(*place(found))
        api.ask("replace", objects=[found])
        print(title(found), "replaced")


def create(call: Call, new: Object) -> None:
    api = connect(call)
    if api.find(*place(new)):
        raise Refusal(
            "Error from server (AlreadyExists): "
            f'{new["kind"].lower()}s "{place(new)[1]}" already exists'
        )
    api.apply(new)
    print(title(new), "created")


@tool.command("create namespace ...")
def create_namespace(call: Call) -> None:
    create(call, make("Namespace", call.words[0]))


@tool.command("create secret ...", "--from-file= --cert= --key=")
def create_secret(call: Call) -> None:
    files = {Path(path).name: path for path in call.values("--from-file")}
    if call.words[0] == "tls":
        files = {"tls.crt": call.value("--cert"), "tls.key": call.value("--key")}
    try:
        data = {
            name: base64.b64encode(Path(path).read_bytes()).decode() for name, path in files.items()
        }
    except OSError as error:
        raise Refusal(f"error: error reading {error.filename}: no such file or directory") from None
    create(call, make("Secret", call.words[1], call.value("--namespace"), data=data))


@tool.command("delete ...", f"{CHOICE} --force --grace-period= --wait")
def delete(call: Call) -> None:
    api = connect(call)
    chosen = any(map(call.has, ("--selector", "--field-selector", "--all", "--filename")))
    if len(call.words) == 1 and "/" not in call.words[0] and not chosen:
        raise Refusal("error: resource(s) were provided, but no name was specified")
    objects = named(call, api, call.words)
    if not objects and not call.has("--ignore-not-found"):
        print("No resources found")
    for found in objects:
        api.delete(*place(found))
        print(f'{found["kind"].lower()} "{found["metadata"]["name"]}" deleted')


def change(api: Api, found: Object, patch: Object, done: str) -> None:
    """A None in the patch removes that field."""
    metadata = {**found["metadata"], **patch.get("metadata", {})}
    api.apply(
        {**patch, "apiVersion": found["apiVersion"], "kind": found["kind"], "metadata": metadata}
    )
    print(title(found), done)


@tool.command("patch ...", "--type= -p|--patch=")
def patch(call: Call) -> None:
    if call.value("--type") == "json":
        raise Unmodelled("a JSON patch")
    api = connect(call)
    for found in named(call, api, call.words):
        change(api, found, documents.parse(call.value("--patch"), "the patch")[0], "patched")


@tool.command("scale ...", "--replicas=")
def scale(call: Call) -> None:
    api = connect(call)
    for found in named(call, api, call.words):
        change(api, found, {"spec": {"replicas": int(call.value("--replicas"))}}, "scaled")


@tool.command("label ...", "--overwrite")
def label(call: Call) -> None:
    api = connect(call)
    [found] = named(call, api, call.words[:2])
    labels = dict(dig(found, "metadata.labels", {}))
    for word in call.words[2:]:
        key, equals, value = word.partition("=")
        if not equals and not key.endswith("-"):
            raise Refusal("error: at least one label update is required")
        if equals and labels.get(key, value) != value and not call.has("--overwrite"):
            raise Refusal(
                f"error: '{key}' already has a value ({labels[key]}), and --overwrite is false"
            )
        labels.update({key: value} if equals else {key[:-1]: None})
    change(api, found, {"metadata": {"labels": labels}}, "labeled")


@tool.command("taint ...", "--overwrite")
def taint(call: Call) -> None:
    api = connect(call)
    [node] = named(call, api, call.words[:2])
    taints = dig(node, "spec.taints", [])
    for word in call.words[2:]:
        parts = re.fullmatch(
            r"([\w./-]+?)(?:=([\w.-]*))?(?::(NoSchedule|PreferNoSchedule|NoExecute))?(-?)", word
        )
        if not parts or not (parts[3] or parts[4]):
            raise Refusal(f"error: invalid taint spec: {word}")
        key, value, effect, remove = parts.groups()
        others = [one for one in taints if one["key"] != key or effect not in (None, one["effect"])]
        if remove and others == taints:
            raise Refusal(f'error: taint "{word[:-1]}" not found')
        taints = (
            others if remove else [*others, {"key": key, "value": value or "", "effect": effect}]
        )
    done = "modified" if call.has("--overwrite") else "untainted" if remove else "tainted"
    change(api, node, {"spec": {"taints": taints}}, done)


def schedule(call: Call, unschedulable: bool | None, done: str) -> None:
    api = connect(call)
    node = api.get("Node", " ".join(call.words))
    if dig(node, "spec.unschedulable") == unschedulable:
        done = f"already {done}"
    change(api, node, {"spec": {"unschedulable": unschedulable}}, done)


@tool.command("cordon ...")
def cordon(call: Call) -> None:
    schedule(call, True, "cordoned")


@tool.command("uncordon ...")
def uncordon(call: Call) -> None:
    schedule(call, None, "uncordoned")


@tool.command(
    "drain ...",
    "--force --ignore-daemonsets --grace-period= --timeout= "
    "--delete-emptydir-data --pod-selector= --disable-eviction",
)
def drain(call: Call) -> None:
    schedule(call, True, "cordoned")
    if not call.has("--ignore-daemonsets") and connect(call).all("DaemonSet"):
        raise Refusal(
            "error: cannot delete DaemonSet-managed Pods (use --ignore-daemonsets to ignore)"
        )
    print(f"node/{call.words[0]} drained")


@tool.command("wait ...", f"{CHOICE} --for= --timeout=")
def wait(call: Call) -> None:
    timeout = re.fullmatch(r"(\d+)([sm])", call.value("--timeout", "30s"))
    if not call.value("--for").startswith("condition=") or not timeout:
        raise Unmodelled("this condition or time-out")
    wanted = call.value("--for").split("=")[1].lower()
    deadline = time.monotonic() + int(timeout[1]) * (60 if timeout[2] == "m" else 1)
    while True:
        found = named(call, connect(call), call.words)
        if not found:
            raise Refusal("error: no matching resources found")
        if any("status" not in one for one in found):
            raise Unmodelled(f"the status of {json.dumps(call.words)}")
        states = [
            {state["type"].lower(): state["status"] for state in one["status"]["conditions"]}
            for one in found
        ]
        if all(state.get(wanted) == "True" for state in states):
            print("\n".join(f"{title(one)} condition met" for one in found))
            return
        if time.monotonic() > deadline:
            raise Refusal(f"error: timed out waiting for the condition on {title(found[0])}")
        time.sleep(0.5)
