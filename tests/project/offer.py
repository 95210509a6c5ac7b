"""Lists what this tree offers to programs. To record a release:

python -m tests.project.offer > tests/project/released/RELEASE/offer.json
"""

import ast
import asyncio
import inspect
import json
import pkgutil
import tempfile
import tomllib
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

import httpx
import typer

from motekey.admin import app as admin
from motekey.cli.main import app as command_line
from motekey.home import Home
from motekey.settings import Settings
from motekey_fw.paths import ROOT

_TOKEN = "t" * 32


def parameters(function):
    """Spelled as `a b= * c`, or None where that cannot be told."""
    try:
        declared = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    words = []
    for one in declared:
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            return None
        if one.kind == one.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        words.append(one.name + ("" if one.default is one.empty else "="))
    return " ".join(words)


def _public(body):
    definitions = (node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef))
    return [node for node in definitions if not node.name.startswith("_")]


def _modules():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for folder in settings["tool"]["scikit-build"]["wheel"]["packages"]:
        package = import_module(Path(folder).name)
        for found in pkgutil.walk_packages([str(ROOT / folder)], f"{package.__name__}."):
            if "._" not in found.name and ".migrations." not in found.name:
                yield import_module(found.name)


def python_api():
    api = {}
    for module in _modules():
        api[module.__name__] = names = {}
        for node in _public(ast.parse(inspect.getsource(module)).body):
            defined = getattr(module, node.name)
            names[node.name] = parameters(defined)
            for method in _public(node.body) if isinstance(node, ast.ClassDef) else ():
                names[f"{node.name}.{method.name}"] = parameters(getattr(defined, method.name))
    return api


def commands(command=None, path="motekey"):
    """Each command's arguments and options. `=` takes a value, and `!` is required."""
    command = command or typer.main.get_command(command_line)
    words = [
        (name if one.param_type_name == "option" else "ARGUMENT")
        + ("=" if one.param_type_name == "option" and not one.is_flag else "")
        + ("!" if one.required else "")
        for one in command.params
        for name in (*one.opts, *one.secondary_opts)
    ]
    found = {path: " ".join(words)}
    if hasattr(command, "list_commands"):
        context = typer.Context(command)
        for name in command.list_commands(context):
            found |= commands(command.get_command(context, name), f"{path} {name}")
    return found


def _fields(schema, document, prefix):
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    for inner in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from _fields(inner, document, prefix)
    for name, inner in schema.get("properties", {}).items():
        required = prefix.startswith("body") and name in schema.get("required", ())
        yield f"{prefix}.{name}" + "!" * required
        yield from _fields(inner, document, f"{prefix}.{name}")


def routes():
    """Each route's parameters, and the fields that it takes and gives. `!` is required."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder, "home"))
        home.create(Settings())
        with home.open() as store:
            app = admin.build(store, Mock(home=home, counts=[0] * 256), _TOKEN)
            client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://[::1]")
            headers = {"Authorization": f"Bearer {_TOKEN}"}
            reply = asyncio.run(client.get("/openapi.json", headers=headers))
    document, found = reply.raise_for_status().json(), {}
    for path, verbs in document["paths"].items():
        for verb, route in verbs.items():
            words = [one["name"] + "!" * one["required"] for one in route.get("parameters", ())]
            for name, message in {
                "body": route.get("requestBody", {}),
                **route["responses"],
            }.items():
                if name != "422":
                    for content in message.get("content", {}).values():
                        words += _fields(content["schema"], document, name)
            found[f"{verb.upper()} {path}"] = " ".join(words)
    return found


if __name__ == "__main__":
    print(
        json.dumps({"commands": commands(), "routes": routes(), "python": python_api()}, indent=1)
    )
