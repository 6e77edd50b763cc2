"""What must hold after any number of faults. Each check gives a count of what it looked at."""

import functools
import json
import re
from collections import Counter, defaultdict

from meshkit_host._rules.audit.owed import OWED_FOLDER
from tests.core.system.processes import working_in
from tests.faults.clients import digest
from tests.host.hosting import events
from tests.host.running.test_recovery import alive
from tests.support import wait_until


def _stream(site, path, **params):
    with site.hosts[0].events(path, **params) as stream:
        return list(stream)


def published_frames_are_kept_and_came_once(site, clients):
    for (path, session, epoch), seen in clients.frames.items():
        kept = _stream(site, f"{path}/stream/raw", transcriptTargetId=session, epoch=epoch)
        assert seen == [(frame["cursor"], *digest(frame)) for frame in kept], epoch
        assert [number for _, number, _ in seen] == [*range(1, len(seen) + 1)], epoch
    return sum(map(len, clients.frames.values()))


@functools.cache
def _events(site, path, session, epoch):
    scope = {"transcriptTargetId": session, "epoch": epoch, "after": f"live:{epoch}:0"}
    return events(_stream(site, f"{path}/stream/convenience", **scope))


@functools.cache
def _messages(site):
    team, pages = site.team.on(site.hosts[0]), [{"nextCursor": None}]
    while len(pages) == 1 or pages[-1].get("nextCursor"):
        before = {"before": cursor} if (cursor := pages[-1]["nextCursor"]) else {}
        pages.append(team.api.ok("GET", f"{team.path}/messages", limit=200, **before))
    return [message for page in pages[1:] for message in page["messages"]]


def every_turn_ended_once(site, clients):
    turns = 0
    for path, session, epoch in clients.frames:
        found = _events(site, path, session, epoch)
        edges = [event["kind"] for event in found if event["kind"].startswith("turn-")]
        assert edges == ["turn-start", "turn-end"] * (len(edges) // 2), (epoch, edges[-6:])
        turns += len(edges) // 2
    return turns


def session_events_are_kept_and_came_once(site, clients):
    query = f"SELECT id, type FROM session_events WHERE session_id = '{site.team.id}' ORDER BY seq"
    log = site.query(query)
    # The first that the reader saw names its snapshot.
    start = [name for name, _ in log].index(clients.session_events[0]) + 1
    wanted = [name for name, kind in log[start:] if kind.startswith(("mesh.", "session.plan."))]
    wait_until(lambda: wanted[-1] in clients.session_events)
    assert clients.session_events[1:] == wanted
    return len(wanted)


def acknowledged_messages_are_kept_and_ran_at_most_once(site, clients):
    kept = _messages(site)
    posted = [(m["text"], m["id"]) for m in kept if m["producer"]["kind"] == "user"]
    assert sorted(posted) == sorted(clients.messages.items())
    answered = Counter(
        (message["producer"]["projectMemberId"], f"task-{number}")
        for message in kept
        if message["producer"]["kind"] == "mesh-agent"
        for number in re.findall(r"job-(\d+)", message["text"])
    )
    done, task_of = Counter(site.ledger("done")), {v: k for k, v in clients.messages.items()}
    rows = site.query("SELECT message_id, member_id, state FROM deliveries WHERE starts_turn")
    rows = [row for row in rows if row[0] in task_of]  # The rest are the host's own notices.
    assert sorted(row[:2] for row in rows) == sorted((m, n) for m in task_of for n in site.members)
    for message, member, state in rows:
        task = task_of[message]
        outcome = (state, done[f"{site.members[member]} {task}"], answered[member, task])
        assert outcome in _FATES, (task, member, outcome)
    return dict(Counter(state for _, _, state in rows))


# A delivery's state, how often the provider did it, and how often its answer was posted. What
# was cut short is reported as such, and is never tried again unasked.
_FATES = {("consumed", 1, 1), *((state, n, 0) for state in ("uncertain", "failed") for n in (0, 1))}


def every_answer_is_posted_once(site, clients):
    """Each member's turn that began in the records and completed in the journal has its post."""
    turns = site.query("SELECT turn_id FROM inputs WHERE turn_id IS NOT NULL")
    begun = {f"{json.loads(turn)}:end" for (turn,) in turns}
    answers, answer = [], None
    for path, session, epoch in clients.frames:
        for event in _events(site, path, session, epoch) if session == site.team.id else ():
            if event["kind"] == "assistant-message":
                answer = event["text"]
            elif event["id"] in begun and event["reason"] == "completed":
                answers.append(answer)
    posted = Counter(m["text"] for m in _messages(site) if m["producer"]["kind"] == "mesh-agent")
    assert posted == Counter(answers), (Counter(answers) - posted, posted - Counter(answers))
    return len(answers)


def acknowledged_inputs_are_kept_and_ran_at_most_once(site, clients):
    query = f"SELECT id, preview, state, outcome FROM inputs WHERE runtime_id = '{site.solo.id}'"
    rows = [
        (name, re.search(r"task-\d+", text)[0], *rest) for name, text, *rest in site.query(query)
    ]
    assert len({task for _, task, _, _ in rows}) == len(rows)
    assert clients.inputs.items() <= {(task, name) for name, task, _, _ in rows}
    done = Counter(site.ledger("done"))
    for _, task, state, outcome in rows:
        assert state in ("ended", "uncertain", "failed"), task
        assert done[f"solo {task}"] in ((1,) if outcome == "completed" else (0, 1)), task
    return dict(Counter(outcome or state for _, _, state, outcome in rows))


def no_binding_ran_twice(site, clients):
    assert site.ledger("overlaps") == []
    lives = {}
    edges = "type IN ('mesh.starting', 'mesh.exited')"
    for kind, text in site.query(
        f"SELECT type, payload FROM session_events WHERE {edges} ORDER BY seq"
    ):
        lives.setdefault(json.loads(text)["agentName"], []).append(kind)
    for name, life in lives.items():
        assert life == ["mesh.starting", "mesh.exited"] * (len(life) // 2), name
    return sum(map(len, lives.values())) // 2


def each_member_kept_its_conversation(site, clients):
    query = "SELECT agent_name, count(*) FROM runtimes GROUP BY agent_name"
    assert dict(site.query(query)) == dict.fromkeys([*site.members.values(), "solo"], 1)
    return len(site.members)


def the_audit_verifies(site, clients):
    verdict = site.hosts[1].ok("GET", f"{site.team.path}/audit/verify")
    assert verdict["intact"], verdict
    return verdict["records"]


def the_audit_is_complete(site, clients):
    """It has each launch, each end and each command that ran, once, and nothing is left open."""
    wait_until(lambda: not any(site.home.glob(f"{OWED_FOLDER}/*")))
    team = f"'{site.team.id}'"
    query = f"SELECT body FROM audit_records WHERE scope = {team} ORDER BY seq"
    steps = defaultdict(list)
    for (body,) in site.query(query):
        steps[(step := json.loads(body))["operation"]].append(step)
    epochs = site.query(f"""
        SELECT e.id, runtime_id FROM runtime_epochs e JOIN runtimes r ON r.id = runtime_id
        WHERE r.session_id = {team}""")
    launches = [(step["epoch"], step["meshSessionId"]) for step in steps["runtime.launch"]]
    assert sorted(launches) == sorted(epochs)
    ends = Counter(step["meshSessionId"] for step in steps["runtime.end"])
    assert ends == Counter(runtime for _, runtime in epochs)
    outcomes = defaultdict(list)
    for step in steps["tool.call"]:
        outcomes[step["callId"]].append(step["outcome"])
    ran = [call for name, call in map(str.split, site.ledger("ran")) if name != "solo"]
    assert ran
    assert not [call for call in ran if outcomes[call].count("started") != 1]
    assert not [call for call, seen in outcomes.items() if seen[-1] in ("waiting", "started")]
    return {"launches": len(launches), "commands": len(ran)}


def no_process_is_orphaned(site, clients):
    wait_until(lambda: not any(map(alive, site.seen)) and not working_in(site.workspace))
    return len(site.seen)


# What a host may log: the faults themselves, a request that it refused and its client repeated,
# and a record that `the_audit_is_complete` finds later.
_NO_LOSS = {"host lost", "runtime ended", "request", "an audit record is put off"}
# psycopg says this of a second error in a write that has failed already, and that it raises for.
_NO_LOSS.add("error ignored terminating")


def no_host_logged_an_error_or_a_loss(site, clients):
    lines = [
        line for path in site.home.parent.glob("?.log") for line in path.read_text().splitlines()
    ]
    assert not (others := [line for line in lines if '"level": "warning"' not in line]), others
    warnings = Counter(json.loads(line)["message"].partition(" <")[0] for line in lines)
    assert warnings.keys() <= _NO_LOSS, warnings
    return dict(warnings)


CHECKS = [
    no_binding_ran_twice,
    each_member_kept_its_conversation,
    no_process_is_orphaned,
    published_frames_are_kept_and_came_once,
    every_turn_ended_once,
    session_events_are_kept_and_came_once,
    acknowledged_messages_are_kept_and_ran_at_most_once,
    every_answer_is_posted_once,
    acknowledged_inputs_are_kept_and_ran_at_most_once,
    the_audit_verifies,
    the_audit_is_complete,
    no_host_logged_an_error_or_a_loss,
]
