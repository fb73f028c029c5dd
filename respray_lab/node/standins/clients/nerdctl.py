import subprocess
import sys
from pathlib import Path

from respray_lab.node.standins.call import Call, Refusal, Tool
from respray_lab.node.standins.image_store import show
from respray_lab.node.standins.runtime import full_name
from respray_lab.node.standins.tools.nerdctl import completion

tool = Tool("-n|--namespace=")
tool.command("completion bash")(completion)


def ctr(call: Call, *words: str) -> str:
    """kubespray installs both in one folder."""
    program = Path(sys.argv[0]).with_name("ctr")
    if not program.exists():
        raise Refusal("cannot access containerd socket: no such file or directory")
    namespace = f"--namespace={call.value('--namespace', 'default')}"
    done = subprocess.run([program, namespace, "images", *words], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(1)
    return done.stdout


@tool.command("images", "--format=")
def images(call: Call) -> None:
    show(call.value("--format"), ctr(call, "list", "--quiet").split())


@tool.command("pull ...", "-q|--quiet")
def pull(call: Call) -> None:
    ctr(call, "pull", "--hosts-dir=/etc/containerd/certs.d", full_name(" ".join(call.words)))


@tool.command("image save ...", "-o|--output=")
def save(call: Call) -> None:
    ctr(call, "export", call.value("--output"), *map(full_name, call.words))


@tool.command("image load")
def load(call: Call) -> None:
    ctr(call, "import", "-")
