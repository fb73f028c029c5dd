from standins.call import Call, Tool

tool = Tool()


@tool.command("version", "--short")
def version(call: Call) -> None:
    print(
        f"v{call.version}"
        if call.has("--short")
        else f'version.BuildInfo{{Version:"v{call.version}"}}'
    )


@tool.command("completion bash")
def completion(call: Call) -> None:
    print("# bash completion for helm")
