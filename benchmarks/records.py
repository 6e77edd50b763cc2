"""What the records cost the host beside the last release, and how writes scale over projects."""

import select
import socket
import socketserver
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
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

CALLS, MESSAGES = 300, 300
MOST_STATEMENTS = 20
WRITERS, SECONDS, ROUND_TRIP = 8, 5, 0.002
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


def post_messages(team, count):
    for _ in range(count):
        team.post("An ordinary message of a few words.", generate=False)


def cost(team, meter):
    """Return how far the meter moves for one call and for one message, once all is warm."""
    figures = {}
    for name, work, count in (("call", run_commands, CALLS), ("message", post_messages, MESSAGES)):
        work(team, 5)
        before = meter()
        work(team, count)
        figures[name] = (meter() - before) / count
    return figures


def milliseconds_of_cpu(checkout):
    with host(checkout) as (api, process):
        return cost(team_of_one(api), lambda: sum(process.cpu_times()[:2]) * 1000)


def statements(checkout):
    with (
        tempfile.NamedTemporaryFile() as tally,
        host(checkout, COUNTED, STATEMENTS=tally.name) as (api, _),
    ):
        return cost(team_of_one(api), lambda: Path(tally.name).stat().st_size)


class _Distance(socketserver.BaseRequestHandler):
    def handle(self):
        client = self.request
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with socket.socket(socket.AF_UNIX) as server, suppress(OSError):
            server.connect(str(postgres.shared().socket))
            while True:
                (source, *_), _, _ = select.select([client, server], [], [])
                if not (data := source.recv(65536)):
                    return
                if source is client:
                    time.sleep(ROUND_TRIP)
                (server if source is client else client).sendall(data)


@contextmanager
def distant_database():
    """Gives the URL of a new database, behind a relay that delays each request."""
    with (
        postgres.database() as url,
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Distance) as relay,
    ):
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        place = f"127.0.0.1:{relay.server_address[1]}/{postgres.name_in(url)}"
        try:
            yield f"postgresql://meshkit:{postgres.PASSWORD}@{place}?sslmode=disable"
        finally:
            relay.shutdown()


def writes_a_second(teams):
    until = time.monotonic() + SECONDS

    def post_until_then(team):
        count = 0
        while time.monotonic() < until:
            post_messages(team, 1)
            count += 1
        return count

    with ThreadPoolExecutor(len(teams)) as pool:
        return {"rate": sum(pool.map(post_until_then, teams)) / SECONDS}


def beside_the_release():
    with tempfile.TemporaryDirectory() as folder:
        checkouts = {"ours": CHECKOUT, "theirs": export_release(Path(folder, "release"))}
        cpu = interleaved({name: partial(milliseconds_of_cpu, c) for name, c in checkouts.items()})
        ours, theirs = map(statements, checkouts.values())
    heading("What the records cost the host, on SQLite", RELEASE)
    for name, title in (("call", "an audited call"), ("message", "a message")):
        row(f"CPU of {title}, ms", cpu["ours"][name], cpu["theirs"][name], "at most", 0.33)
    heading("Statements, without BEGIN and COMMIT", "Limit")
    figure = f"An audited call, which took {theirs['call']:.0f} in {RELEASE}"
    row(figure, ours["call"], MOST_STATEMENTS, "at most", 1)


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
