import json
import os
from pathlib import Path

from standins import etcd_member
from standins.call import Call, Refusal, Tool

tool = Tool()
SNAPSHOT = "a snapshot of a simulated etcd\n"
RESTORE_FLAGS = (
    "--name= --initial-cluster= --initial-cluster-token= --initial-advertise-peer-urls= --data-dir="
)


@tool.command("version")
def version(call: Call) -> None:
    print(f"etcdutl version: {call.version}\nAPI version: 3.{call.minor}")


@tool.command("snapshot restore ...", RESTORE_FLAGS)
def restore(call: Call) -> None:
    """Founds a new cluster, as the real one does."""
    snapshot, folder = Path(" ".join(call.words)), Path(call.value("--data-dir"))
    if not snapshot.is_file() or snapshot.read_text() != SNAPSHOT:
        raise Refusal(f"Error: open {snapshot}: not a snapshot")
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(f'Error: data-dir "{folder}" not empty or could not be read')
    initial = etcd_member.initial_members(call.value("--initial-cluster"))
    place = etcd_member.found(initial, call.value("--name"), os.urandom(8).hex())
    (folder / etcd_member.DATA).parent.mkdir(parents=True)
    (folder / etcd_member.DATA).write_text(json.dumps(place))
