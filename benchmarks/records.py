"""What the records cost the host beside the last release, and how writes scale over projects."""

import http.client
import json
import multiprocessing
import socket
import socketserver
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from benchmarks.host_servers import TOKEN, serving
from benchmarks.measure import (
    CHECKOUT,
    RELEASE,
    export_release,
    heading,
    interleaved,
    python_path,
    row,
)
from tests import postgres
from tests.host.hosting import Api
from tests.host.teams import Team

CALLS, MESSAGES = 300, 500
MOST_STATEMENTS = 20
WRITERS, SECONDS, ROUND_TRIP = 8, 3, 0.002
MESSAGE = json.dumps({"text": "An ordinary message of a few words.", "generate": False}).encode()
PLAIN = ("-m", "meshkit_host.cli")
COUNTED = (str(Path(__file__).with_name("counted_host.py")),)


@contextmanager
def host(checkout=CHECKOUT, program=PLAIN, **variables):
    """Gives a plain HTTP client, which both versions understand, and the host's process."""
    variables |= {"MESHKIT_TOKEN": TOKEN, "PYTHONPATH": python_path(checkout)}
    with serving([sys.executable, "-P", *program, "serve"], **variables) as (url, home, process):
        (work := home / "work").mkdir()
        with Api(url, TOKEN, work) as api:
            yield api, process


def team_of_one(api):
    team = Team(api, cwd=str(api.workspace))
    team.add("ada")
    return team


def run_commands(team, count):
    """Have the member make so many calls in one turn. Nobody follows the session meanwhile."""
    message = team.post("[[run true]] " * count + "[[say done]]")
    while not (found := team.fan_out(message))["settled"]:
        time.sleep(0.5)
    assert [reply["text"] for reply in found["replies"]] == ["done"], found


@contextmanager
def poster(team):
    """Gives a function that posts a message. httpx would take a large share of the two cores."""
    headers = {"authorization": f"Bearer {TOKEN}", "content-type": "application/json"}
    address = team.api.base_url.host, team.api.base_url.port
    with closing(http.client.HTTPConnection(*address)) as connection:

        def post():
            connection.request("POST", f"{team.path}/messages", MESSAGE, headers)
            reply = connection.getresponse()
            body = reply.read()
            assert reply.status == 200, body

        yield post


def post_messages(team, count):
    with poster(team) as post:
        for _ in range(count):
            post()


def cost(work, count, team, meter):
    """Return how far the meter moves for each piece of the work, once all is warm."""
    work(team, 5)
    before = meter()
    work(team, count)
    return (meter() - before) / count


def milliseconds_of_cpu(api, process):
    def meter():
        return sum(process.cpu_times()[:2]) * 1000

    team = team_of_one(api)
    return {
        "an audited call": cost(run_commands, CALLS, team, meter),
        "a message": cost(post_messages, MESSAGES, team, meter),
    }


def statements_of_a_call():
    with (
        tempfile.NamedTemporaryFile() as tally,
        host(program=COUNTED, STATEMENTS=tally.name) as (api, _),
    ):
        return cost(run_commands, CALLS, team_of_one(api), lambda: Path(tally.name).stat().st_size)


class _Distance(socketserver.BaseRequestHandler):
    def handle(self):
        client = self.request
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(str(postgres.shared().socket))
            threading.Thread(target=_pass_on, args=(server, client, 0), daemon=True).start()
            _pass_on(client, server, ROUND_TRIP)


def _pass_on(source, sink, delay):
    with suppress(OSError):
        while data := source.recv(65536):
            if delay:
                time.sleep(delay)
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


@contextmanager
def distant_database():
    """Gives the URL of a new database, behind a process that delays each request."""
    with (
        postgres.database() as url,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Distance) as listener,
    ):
        relay = multiprocessing.get_context("fork").Process(target=listener.serve_forever)
        relay.start()
        place = f"127.0.0.1:{listener.server_address[1]}/{postgres.name_in(url)}"
        try:
            yield f"postgresql://meshkit:{postgres.PASSWORD}@{place}?sslmode=disable"
        finally:
            relay.kill()
            relay.join()


def writes_a_second(teams):
    began = time.monotonic()

    def post_for_a_while(team):
        count = 0
        with poster(team) as post:
            while time.monotonic() < began + SECONDS:
                post()
                count += 1
        return count

    with ThreadPoolExecutor(len(teams)) as pool:
        return {"rate": sum(pool.map(post_for_a_while, teams)) / (time.monotonic() - began)}


def beside_the_release():
    with (
        tempfile.TemporaryDirectory() as folder,
        host() as ours,
        host(export_release(Path(folder, "release"))) as theirs,
    ):
        hosts = {"ours": ours, "theirs": theirs}
        cpu = interleaved({name: partial(milliseconds_of_cpu, *h) for name, h in hosts.items()})
    heading("What the records cost the host, on SQLite", RELEASE)
    for work in cpu["ours"]:
        row(f"CPU of {work}, ms", cpu["ours"][work], cpu["theirs"][work], "at most", 0.33)
    heading("Statements, without BEGIN and COMMIT", "Limit")
    row("An audited call", statements_of_a_call(), MOST_STATEMENTS, "at most", 1)


def over_projects():
    with distant_database() as url, host(MESHKIT_DATABASE=url) as (api, _):
        apart = [Team(api) for _ in range(WRITERS)]
        together = [Team(api, apart[0].project) for _ in range(WRITERS)]
        rates = interleaved(
            {"apart": lambda: writes_a_second(apart), "together": lambda: writes_a_second(together)}
        )
    heading(f"{WRITERS} writers, each in a project of its own, with PostgreSQL 2 ms away", "in one")
    row("Messages a second", rates["apart"]["rate"], rates["together"]["rate"], "at least", 3)


def main():
    beside_the_release()
    over_projects()
