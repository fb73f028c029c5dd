from pathlib import Path

from standins import documents, runtime
from standins.call import Call, Tool

tool = Tool()


@tool.command("", "-v|--version -c|--config=")
def daemon(call: Call) -> None:
    if call.has("--version"):
        print(f"containerd github.com/containerd/containerd v{call.version}")
        return
    config = Path(call.value("--config", "/etc/containerd/config.toml"))
    documents.check_toml(config, "containerd: failed to load TOML")
    runtime.serve("/var/lib/containerd", runtime.SOCKETS[0])
