from pathlib import Path

from respray_lab.common.download import Download
from respray_lab.node.standins import documents, runtime
from respray_lab.node.standins.call import Call, Tool

PROGRAMS = """crio crio-status pinns conmon conmonrs crun runc crio-conmon crio-conmonrs
    crio-crun crio-runc"""
UNIT = """\
[Unit]
Description=Stand-in for CRI-O
Before=kubelet.service

[Service]
Type=notify
ExecStart=/usr/local/bin/crio
Restart=on-failure
KillMode=process

[Install]
WantedBy=multi-user.target
Alias=cri-o.service
"""
POLICY = '{"default": [{"type": "insecureAcceptAnything"}]}\n'
tool = Tool(
    download=Download(
        r"/cri-o\.{arch}\.{version}\.tar\.gz",
        [f"cri-o/bin/{name}" for name in PROGRAMS.split()],
        {"cri-o/contrib/crio.service": UNIT, "cri-o/contrib/policy.json": POLICY},
    )
)
STORAGE = Path("/var/lib/containers/storage")


@tool.command("", "-v|--version")
def daemon(call: Call) -> None:
    if call.has("--version"):
        print(f"crio version {call.version}")
        return
    documents.check_toml(Path("/etc/crio/crio.conf"), "unable to decode configuration")
    from respray_lab.node.standins.cri_server import Daemon

    Daemon(runtime.Runtime("cri-o", call.version, STORAGE).answer).serve(runtime.SOCKETS[1])


@tool.command("status info")
def info(call: Call) -> None:
    runtime.ask("images")
    print(f"cgroup driver: systemd\nstorage driver: overlay\nstorage graph root: {STORAGE}")


@tool.command("wipe", "-f|--force")
def wipe(call: Call) -> None:
    if call.has("--force"):
        (STORAGE / runtime.STATE).unlink(missing_ok=True)
