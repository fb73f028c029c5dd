import json
import re

from standins.call import Call, Refusal, Tool, Unmodelled
from standins.clients.cri import ask, decode, encode
from standins.tools.crictl import completion

tool = Tool("-t|--timeout= -r|--runtime-endpoint= -i|--image-endpoint= -D|--debug")
tool.command("completion ...")(completion)


def listed(method: str, at: int, state: int, running: int) -> list[tuple[str, str, bool]]:
    """Each one's id, name and whether it runs. `at` and `state` are the numbers of two fields."""
    return [
        (one[1][0].decode(), decode(one[at][0])[1][0].decode(), sum(one[state]) == running)
        for one in map(decode, ask(method)[1])
    ]


def all_pods() -> list[tuple[str, str, bool]]:
    return listed("ListPodSandbox", 2, state=3, running=0)


def all_containers() -> list[tuple[str, str, bool]]:
    return listed("ListContainers", 3, state=6, running=1)


def show(call: Call, found: list[tuple[str, str, bool]]) -> None:
    for identity, name, _ in found:
        if re.search(call.value("--name"), name):
            print(identity if call.has("--quiet") else f"{identity[:13]}   {name}")


@tool.command("pods", "--name= -q|--quiet")
def pods(call: Call) -> None:
    show(call, all_pods())


@tool.command("ps", "--name= -q|--quiet -a|--all")
def containers(call: Call) -> None:
    show(call, [one for one in all_containers() if one[2] or call.has("--all")])


@tool.command("stop ...")
def stop(call: Call) -> None:
    # The last -t is this command's own, in seconds. One before the command has a unit.
    grace = call.value("--timeout")
    for identity in call.words:
        ask("StopContainer", identity, int(grace) if grace.isdigit() else 0)
        print(identity)


@tool.command("stopp ...")
def stop_pods(call: Call) -> None:
    for identity in call.words:
        ask("StopPodSandbox", identity)
        print(f"Stopped sandbox {identity}")


def remove(call: Call, kind: str, known: list[tuple[str, str, bool]]) -> None:
    running = {identity: runs for identity, _, runs in known}
    for identity in list(running) if call.has("--all") else call.words:
        if running.get(identity):
            if not call.has("--force"):
                raise Refusal(f'"{identity}" is running, please stop it first')
            ask(f"Stop{kind}", identity)
        ask(f"Remove{kind}", identity)
        print(identity)


@tool.command("rm ...", "-a|--all -f|--force")
def remove_containers(call: Call) -> None:
    remove(call, "Container", all_containers())


@tool.command("rmp ...", "-a|--all -f|--force")
def remove_pods(call: Call) -> None:
    remove(call, "PodSandbox", all_pods())


@tool.command("pull ...")
def pull(call: Call) -> None:
    image = ask("PullImage", encode(" ".join(call.words)))[1][0].decode()
    print(f"Image is up to date for {image}")


@tool.command("inspecti ...")
def inspect_image(call: Call) -> None:
    for name in call.words:
        found = ask("ImageStatus", encode(name))[1]
        if not found:
            raise Refusal(f'no such image "{name}" present')
        print(json.dumps({"status": {"id": decode(found[0])[1][0].decode()}}))


@tool.command("info", "-o|--output= --template=")
def info(call: Call) -> None:
    pairs = map(decode, ask("Status", 1)[2])
    config = next(json.loads(pair[2][0]) for pair in pairs if pair[1] == [b"config"])
    field = re.fullmatch(r"\{\{\s*\.config\.(\w+)\s*\}\}", call.value("--template"))
    if call.value("--template") and not field:
        raise Unmodelled("this template")
    print(config.get(field[1], "<no value>") if field else json.dumps({"config": config}))
