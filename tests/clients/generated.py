"""Generates a client, and runs each operation's example with it."""

import enum
import importlib
import io
import json
import os
import re
import subprocess
import sys
import typing
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

given = json.loads(Path("input.json").read_text())
Path("openapi.json").write_text(json.dumps(given["document"]))
Path("config.json").write_text('{"post_hooks": []}')
flags = "--path openapi.json --config config.json --meta none --output-path hopwell"
command = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
subprocess.run(command + flags.split(), check=True)
importlib.invalidate_caches()
hopwell = importlib.import_module("hopwell")
File = importlib.import_module("hopwell.types").File


def argument(hint, value):
    """Turns a value from an example into the type that the client asks for."""
    kind = (typing.get_args(hint) or [hint])[0]
    if kind is File:
        return File(io.BytesIO(bytes(value)))
    if hasattr(kind, "from_dict"):
        return kind.from_dict(value)
    return kind(value) if issubclass(kind, enum.Enum) else value


client = hopwell.AuthenticatedClient(os.environ["BASE"], os.environ["KEY"])
for example in given["examples"]:
    name = re.sub("([A-Z])", r"_\1", example["id"]).lower()
    [file] = Path("hopwell/api").glob(f"*/{name}.py")
    call = importlib.import_module(".".join(file.with_suffix("").parts)).sync_detailed
    hints = typing.get_type_hints(call)
    values = example["parameters"] | dict(parse_qsl(urlsplit(example["target"]).query))
    if "body" in hints:
        values["body"] = example["file"] or example["json"]
    names = {key: key if key in hints else f"{key}_" for key in values}
    answer = call(
        client=client, **{names[k]: argument(hints[names[k]], v) for k, v in values.items()}
    )

    parsed = answer.parsed
    assert answer.status_code < 300, (name, answer.content)
    if isinstance(parsed, File):
        assert parsed.payload.read() == answer.content != b"", name
    elif isinstance(parsed, str):
        assert parsed == answer.content.decode() != "", name
    elif answer.content:
        assert parsed.to_dict().keys() == json.loads(answer.content).keys(), name
