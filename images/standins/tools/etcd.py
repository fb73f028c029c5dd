import os
import threading

from standins import etcd_member, wire
from standins.call import Call, Tool

tool = Tool()


@tool.command("", "--version")
def daemon(call: Call) -> None:
    if call.has("--version"):
        print(f"etcd Version: {call.version}\nGo OS/Arch: linux")
        return
    settings = {
        name.removeprefix("ETCD_").lower().replace("_", "-"): value
        for name, value in os.environ.items()
        if name.startswith("ETCD_")
    }
    etcd_member.serve(settings, call.version)
    wire.notify_ready()
    threading.Event().wait()
