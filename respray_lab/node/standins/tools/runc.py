from respray_lab.common.download import Download
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins.call import Call, Tool

tool = Tool(download=Download(r"/{version}/runc\.{arch}"))


@tool.command("", "-v|--version")
def version(call: Call) -> None:
    if not call.has("--version"):
        raise Unmodelled
    print(f"runc version {call.version}")
