import json
import re

from respray_lab.node.standins import runtime
from respray_lab.node.standins.call import Call, Refusal, Tool

tool = Tool("-n|--namespace= -a|--address=")


@tool.command("oci spec")
def spec(call: Call) -> None:
    limits = [{"type": "RLIMIT_NOFILE", "hard": 1024, "soft": 1024}]
    process = {"user": {"uid": 0, "gid": 0}, "cwd": "/", "rlimits": limits, "noNewPrivileges": True}
    print(json.dumps({"ociVersion": "1.1.0", "process": process, "root": {"path": "rootfs"}}))


@tool.command("images ls", "-q|--quiet")
def images(call: Call) -> None:
    for image in runtime.ask("images", namespace=call.value("--namespace", "default")):
        print(image)


@tool.command("images pull ...", "--hosts-dir= --platform= -k|--skip-verify")
def pull(call: Call) -> None:
    image = " ".join(call.words)
    # Unlike the other clients, ctr completes no name.
    if not re.fullmatch(r"[^/]+/.+[:@].+", image):
        raise Refusal(f'ctr: failed to resolve reference "{image}": object required')
    runtime.ask("pull", image=image, namespace=call.value("--namespace", "default"))
