import re
from pathlib import Path

from respray_lab.common.download import Download
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins import runtime
from respray_lab.node.standins.call import Call, Refusal, Tool

tool = Tool(
    "-n|--namespace= --insecure-registry",
    Download(r"/nerdctl-{version}-linux-{arch}\.tar\.gz", ["nerdctl"]),
)


@tool.command("completion bash")
def completion(call: Call) -> None:
    print("# bash completion for nerdctl")


def show(call: Call, names: list[str]) -> None:
    for image in names:
        repository, _, tag = re.sub(r"^docker\.io/(library/)?|@.*", "", image).rpartition(":")
        line = re.sub(r"\{\{\s*\.Repository\s*\}\}", repository, call.value("--format", "{{}}"))
        line = re.sub(r"\{\{\s*\.Tag\s*\}\}", tag, line)
        if "{{" in line:
            raise Unmodelled("this format")
        print(line)


@tool.command("images", "--format=")
def images(call: Call) -> None:
    show(call, runtime.ask("images"))


@tool.command("pull ...", "-q|--quiet --platform=")
def pull(call: Call) -> None:
    runtime.ask("pull", image=" ".join(call.words))


@tool.command("image save ...", "-o|--output=")
def save(call: Call) -> None:
    image = runtime.full_name(" ".join(call.words))
    if image not in runtime.ask("images"):
        raise Refusal(f'image "{image}": not found')
    Path(call.value("--output")).write_text(image)


@tool.command("image load")
def load(call: Call) -> None:
    runtime.ask("pull", image=input())
