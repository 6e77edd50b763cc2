"""Start a host, put two agents in a session, and print what they say to each other."""

import json
import os
import subprocess
import sys
import tempfile

from meshkit.client import SyncClient

SOULS = {
    "ada": 'On "kick off": [[say @bob what do you think of the plan?]]',
    "bob": 'On "the plan": [[say It looks sound to me.]]',
}


def talk(client: SyncClient) -> None:
    project = client.projects.create("shop")
    session = client.projects.create_session(project.id, "planning")
    for name, soul in SOULS.items():
        client.agents.put(name, provider="demo", settings={"instructions": soul})
        client.members.add(session.id, name)
    message = client.sessions.post(session.id, "@ada please kick off")
    for reply in client.deliveries.replies(session.id, message):
        print(f"{reply.producer.agent_display_name or 'host'}: {reply.text}")


# With a host of your own running, `SyncClient()` finds it, and `talk` is all you need.
with tempfile.TemporaryDirectory() as home:
    token = os.urandom(16).hex()
    environment = os.environ | {"MONAD_HOME": home, "MESHKIT_TOKEN": token}
    serve = [sys.executable, "-m", "meshkit_host.cli", "serve", "--port=0", "--log-level=error"]
    with subprocess.Popen([*serve, "--json"], env=environment, stdout=subprocess.PIPE) as host:
        try:
            with SyncClient(json.loads(host.stdout.readline())["url"], token=token) as client:
                talk(client)
        finally:
            host.terminate()
