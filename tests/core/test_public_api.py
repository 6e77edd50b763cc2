import subprocess
import sys

import meshkit


def test_every_public_name_loads():
    assert all(getattr(meshkit, name) is not None for name in meshkit.__all__)


def loaded_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    return {name.split(".")[0] for name in output.decode().split()}


def test_the_core_loads_no_web_stack_and_no_adapter():
    unwanted = {"fastapi", "httpx", "sqlalchemy", "uvicorn", "meshkit_adapters", "meshkit_host"}
    assert not unwanted & loaded_by("from meshkit import connect, connect_sync")


def test_pydantic_waits_for_the_first_launch():
    assert "pydantic" not in loaded_by("from meshkit import connect, connect_sync")


def test_the_schemas_and_the_reducer_load_alone():
    loaded = loaded_by("from meshkit import Event, Timeline, parse_cursor")
    assert "msgspec" in loaded
    assert not {"anyio", "pluggy", "pydantic", "sqlite3"} & loaded
