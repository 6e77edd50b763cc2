import subprocess
import sys

import httpx
import pytest
from fastapi import FastAPI

import meshkit_host
from meshkit_host import HostApp, Settings
from tests.host.puppet import PUPPET
from tests.postgres import HOMES


@pytest.mark.anyio
async def test_an_application_mounts_the_host_under_a_prefix(home, tmp_path):
    host = HostApp(Settings(home=home, database=HOMES.url(home), token="sesame", adapters=[PUPPET]))
    app = FastAPI(lifespan=host.lifespan)
    app.get("/own")(lambda: "theirs")
    app.mount("/agents", host)
    transport, headers = httpx.ASGITransport(app), {"authorization": "Bearer sesame"}
    async with httpx.AsyncClient(
        transport=transport, base_url="http://localhost/agents", headers=headers
    ) as client:
        assert "lifespan" in (await client.get("/health")).json()["error"]
        async with app.router.lifespan_context(app):
            assert (await client.get("http://elsewhere.test/own")).json() == "theirs"
            assert (await client.get("/openapi.json")).json()["servers"] == [{"url": "/agents"}]
            agent = {"name": "ada", "provider": "puppet"}
            await client.put("/v1/mesh/agents/ada", json={"agent": agent})
            session = (await client.post("/v1/sessions", json={"title": "a"})).json()["sessionId"]
            start = {"transcriptTargetId": session, "agentName": "ada"}
            start["workingPath"] = str(tmp_path)
            assert (await client.post("/v1/mesh/sessions", json=start)).is_success
        async with host.lifespan():
            (ended,) = (await client.get("/v1/mesh/session-summaries")).json()["sessions"]
    assert ended["lifecycle"]["termination"]["error"]["code"] == "HOST_SHUT_DOWN"


def test_the_public_names_are_few_and_load_only_when_used():
    assert meshkit_host.__all__ == ["HostApp", "Settings"]
    code = "import sys, meshkit_host; print({'fastapi', 'sqlalchemy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
