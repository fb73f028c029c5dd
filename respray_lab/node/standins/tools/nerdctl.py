import sys
from pathlib import Path

from respray_lab.common.download import Download
from respray_lab.node.standins import image_store, runtime
from respray_lab.node.standins.call import Call, Tool

tool = Tool(
    "-n|--namespace= --insecure-registry",
    Download(r"/nerdctl-{version}-linux-{arch}\.tar\.gz", ["nerdctl"]),
)


@tool.command("completion bash")
def completion(call: Call) -> None:
    print("# bash completion for nerdctl")


@tool.command("images", "--format=")
def images(call: Call) -> None:
    image_store.show(call.value("--format"), runtime.ask("images"))


@tool.command("pull ...", "-q|--quiet --platform=")
def pull(call: Call) -> None:
    runtime.ask("pull", image=" ".join(call.words))


@tool.command("image save ...", "-o|--output=")
def save(call: Call) -> None:
    Path(call.value("--output")).write_text(image_store.save(" ".join(call.words)))


@tool.command("image load")
def load(call: Call) -> None:
    image_store.load(sys.stdin.buffer.read())
