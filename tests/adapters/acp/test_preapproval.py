from tests.adapters.acp.fakes import call, connect, permission, received, run

OURS = "mcp__monad__project_post"


def test_only_the_exact_tool_gets_the_pass_and_no_command_titled_like_it(tmp_path):
    calls = [
        {"kind": "other", "title": OURS},
        {"kind": "execute", "title": OURS, "name": OURS},
        {"kind": "other", "title": f"{OURS}_all"},
        {"kind": "other", "title": "mcp__monad__other__project_post"},
        {"kind": "other", "title": "project_post"},
    ]
    steps = [
        s for n, fields in enumerate(calls) for s in (call(f"{n}", **fields), permission(f"{n}"))
    ]
    with connect(tmp_path, approvals="deny", preapproved={"monad": ["project_post"]}) as agent:
        run(agent, *steps)
    chosen = [answer["result"]["outcome"]["optionId"] for answer in received(tmp_path)]
    assert chosen == ["yes", "no", "no", "no", "no"]
