from respray_lab.node.standins.call import Call, Tool, Unmodelled

tool = Tool()


@tool.command("", "-v|--version")
def version(call: Call) -> None:
    if not call.has("--version"):
        raise Unmodelled
    print(f"runc version {call.version}")
