"""Each pod has one container, so the commands for pods and for containers are the same."""

import re

from standins import runtime
from standins.call import Call, Refusal, Tool

tool = Tool("-t|--timeout= -r|--runtime-endpoint=")


@tool.command("completion ...")
def completion(call: Call) -> None:
    print("# bash completion for crictl")


@tool.command("pull ...")
def pull(call: Call) -> None:
    runtime.ask("pull", image=" ".join(call.words))
    print(f"Image is up to date for {call.words[0]}")


@tool.command("images", "-v|--verbose")
def images(call: Call) -> None:
    for image in runtime.ask("images"):
        print(f"RepoTags: {image}\n" if call.has("--verbose") else image)


def show(call: Call, stopped_too: bool) -> None:
    for identity, pod in runtime.ask("pods").items():
        if re.search(call.value("--name"), pod["name"]) and (pod["running"] or stopped_too):
            print(identity if call.has("--quiet") else f"{identity[:13]}   {pod['name']}")


@tool.command("pods", "--name= -q|--quiet")
def pods(call: Call) -> None:
    show(call, stopped_too=True)


@tool.command("ps", "--name= -q|--quiet -a|--all")
def containers(call: Call) -> None:
    show(call, call.has("--all"))


@tool.command("stop ...")
@tool.command("stopp ...")
def stop(call: Call) -> None:
    for identity in call.words:
        runtime.ask("stop", id=identity)
        print(identity)


@tool.command("rm ...", "-a|--all -f|--force")
@tool.command("rmp ...", "-a|--all -f|--force")
def remove(call: Call) -> None:
    known = runtime.ask("pods")
    for identity in list(known) if call.has("--all") else call.words:
        if known.get(identity, {}).get("running") and not call.has("--force"):
            raise Refusal(f'pod sandbox "{identity}" is running, please stop it first')
        runtime.ask("remove", id=identity)
        print(identity)
