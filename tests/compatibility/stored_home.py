"""A small home that this version wrote, kept as text with the answers that its host gave.

Run this module to store one, under the version or a name that you give. It always works in the same
folder, so that no path of yours is kept.
"""

import base64
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.host.hosting import in_thread

HOMES = Path(__file__).with_name("homes")
FOLDER = Path("/tmp/meshkit-stored-home")
TOKEN = "the-stored-homes-token"
SECRETS = {"variable": "sesame-in-a-variable", "header": "sesame-in-a-header"}
SERVERS = {"till": {"url": "http://127.0.0.1:9/mcp", "headers": {"x-key": SECRETS["header"]}}}
ATTACHMENT = b"\x89PNG\r\n\0\xff"
RUNTIME = 'INSERT INTO "runtimes"'
COMMANDS = [
    ["agent", "add", "ada", "--provider=demo", "--approve=all", "--soul=soul.md"],
    ["agent", "edit", "ada", f"--env=TILL_KEY={SECRETS['variable']}"],
    ["agent", "add", "bob", "--provider=demo", "--approve=all"],
    ["project", "create", "shop"],
    ["session", "create", "shop/menu"],
    ["member", "add", "shop/menu", "ada"],
    ["member", "add", "shop/menu", "bob", "--role=reviewer"],
    ["mission", "add", "shop/menu", "Spring menu", "--goal=Three new teas"],
    ["task", "add", "shop/menu", "List the teas", "--mission=Spring menu", "--assign=ada"],
    ["say", "shop/menu", "@ada [[think rooibos]] [[run echo thé]] [[say @bob done]]", "--wait"],
    ["task", "finish", "shop/menu", "List the teas", "--evidence=It printed one"],
    ["task", "add", "shop/menu", "Price them", "--assign=ada"],
    ["say", "shop/menu", "@ada [[write prices.txt 3]]", "--wait"],
    ["session", "create", "shop/winter"],
    ["session", "archive", "shop/winter"],
]


def fill(api):
    (FOLDER / "soul.md").write_text("You write menus.\n")
    for words in COMMANDS:
        command = [sys.executable, "-m", "meshkit_host.cli", *words]
        subprocess.run(command, cwd=FOLDER, env=os.environ | {"MESHKIT_URL": api.url}, check=True)
    api.add_agent("cashier", "demo", {"mcpServers": SERVERS})
    (project,) = api.ok("GET", "/v1/workplace/projects")["projects"]
    sessions = api.ok("GET", f"/v1/projects/{project['id']}/sessions")["sessions"]
    (menu,) = (f"/v1/sessions/{one['id']}" for one in sessions if one["title"] == "menu")
    api.ok("PATCH", f"{menu}/budget", {"maxTokens": 1_000_000})
    logo = {"name": "logo.png", "dataBase64": base64.b64encode(ATTACHMENT).decode()}
    posted = api.ok("POST", f"{menu}/messages", {"text": "@bob Our logo", "attachments": [logo]})
    assert api.ok("GET", f"{menu}/messages/{posted['messageId']}/fan-out", wait=20)["settled"]


def routes(api):
    """Those that read back what `fill` stored."""
    yield "/v1/mesh/agents"
    yield "/v1/budgets"
    (project,) = api.ok("GET", "/v1/workplace/projects")["projects"]
    yield f"/v1/workplace/projects/{project['id']}"
    yield f"/v1/projects/{project['id']}/audit"
    for session in api.ok("GET", f"/v1/projects/{project['id']}/sessions")["sessions"]:
        for rest in ("", "/members", "/messages", "/ui-items", "/plan", "/work", "/audit"):
            yield f"/v1/sessions/{session['id']}{rest}"
        for rest in ("/attachments", "/diff", "/diff/turns"):
            yield f"/v1/sessions/{session['id']}{rest}"
        yield f"/v1/mesh/deliveries?transcriptTargetId={session['id']}"
        scope = f"?transcriptTargetId={session['id']}"
        for runtime in api.ok("GET", f"/v1/mesh/sessions{scope}")["sessions"]:
            path = f"/v1/mesh/sessions/{runtime['id']}"
            yield path + scope
            yield from (f"{path}/{rest}{scope}" for rest in ("epochs", "inputs", "usage"))


def pack(home, stored):
    """Databases become SQL, which can be read and compared. An empty folder is kept as null."""
    files = {}
    for path in sorted(home.rglob("*")):
        name = str(path.relative_to(home))
        if path.is_dir():
            files |= {} if any(path.iterdir()) else {name: None}
        elif path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                (format_,) = database.execute("PRAGMA user_version").fetchone()
                lines = [*database.iterdump(), f"PRAGMA user_version = {format_};", ""]
            dump = "\n".join(lines).replace(sys.executable, "/usr/bin/python3")
            (stored / f"{path.stem}.sql").write_text(dump, "utf-8")
        elif path.suffix not in {".db-wal", ".db-shm", ".lock"}:
            files[name] = path.read_bytes().decode("utf-8", "surrogateescape")
    (stored / "files.json").write_text(json.dumps(files, indent=1) + "\n")


def unpack(stored, home):
    """A runtime keeps its working directory, so that alone is pointed at the new place."""
    for name, text in json.loads((stored / "files.json").read_text()).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (home / name).mkdir()
        else:
            (home / name).write_bytes(text.encode("utf-8", "surrogateescape"))
    for dump in stored.glob("*.sql"):
        lines = [
            line.replace(str(FOLDER / "home"), str(home)) if line.startswith(RUNTIME) else line
            for line in dump.read_text("utf-8").split("\n")
        ]
        with closing(sqlite3.connect(home / f"{dump.stem}.db")) as database:
            database.executescript("\n".join(lines))


def store(name):
    (stored := HOMES / name).mkdir(parents=True)
    FOLDER.mkdir()
    os.environ.update(HOME=str(FOLDER), MONAD_HOME=str(FOLDER / "home"), MESHKIT_TOKEN=TOKEN)
    try:
        with in_thread(FOLDER / "home", adapters=[]) as api:
            fill(api)
        with in_thread(FOLDER / "home", adapters=[]) as api:
            answers = {route: api.ok("GET", route) for route in routes(api)}
        (stored / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
        pack(FOLDER / "home", stored)
    finally:
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    store(sys.argv[1] if sys.argv[1:] else version("meshkit"))
