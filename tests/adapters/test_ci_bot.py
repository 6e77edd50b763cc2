"""One program for every provider: examples/ci_bot.py, and budgets that stop an endless turn."""

import runpy
from pathlib import Path

import pytest

import meshkit as mk
from tests.adapters.real import Real, of_kind

EXAMPLE = Path(__file__).parents[2] / "examples" / "ci_bot.py"
PROVIDERS = ["claude-code", "codex", "gemini", "opencode", "pi", "qwen"]
SLOW_TO_START = ("gemini", "opencode", "qwen")
SLOW_ONES_ON_DEMAND = [
    pytest.param(name, marks=[pytest.mark.on_demand] if name in SLOW_TO_START else [])
    for name in PROVIDERS
]
ENDLESS = "[[loop [[run echo {n} >> calls]]]]"
TOKENS_PER_REQUEST = 110


@pytest.fixture
def real(provider, tmp_path, scripted_model):
    return Real(provider, tmp_path, scripted_model)


def test_the_example_names_no_provider():
    words = set(EXAMPLE.read_text().lower().replace('"', " ").split())
    assert not words & set(mk.provider_names())


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_bot_fixes_src_and_nothing_else(real, monkeypatch, capsys):
    work, src, tools = real.cwd, real.make("work/src"), real.make("work/bin")
    (src / "calc.py").write_text("a-b\n")
    (src / "kept.py").write_text("kept\n")
    (work / "outside.txt").write_text("before\n")
    (src / "link.txt").symlink_to("../outside.txt")
    (src / "up").symlink_to("..")
    (tools / "pytest").write_text(f"#!/bin/sh\necho $1 > {work}/tested\n")
    (tools / "pytest").chmod(0o755)
    monkeypatch.chdir(work)
    allowed = ['call ticket {"number": 7}', f"read {src}/calc.py", f"edit {src}/calc.py a-b a+b"]
    refused = [
        f"write {src}/../by-dots.txt x",
        f"write {src}/up/by-folder-link.txt x",
        f"edit {src}/link.txt before after",
        f"move {src}/kept.py {work}/moved.py",
        "run pytest -q; touch smuggled",
    ]
    answer = 'answer {"approved": true, "remarks": ["fixed"]}'
    steps = [*allowed, f"read {src}/link.txt", *refused, "run pytest -q", answer]

    bot = runpy.run_path(str(EXAMPLE))
    options = real.options(env={"PATH": f"{tools}:{real.env['PATH']}"})
    review = bot["fix"](real.provider, " ".join(f"[[{step}]]" for step in steps), **options)

    printed = capsys.readouterr().out
    assert review == bot["Review"](approved=True, remarks=["fixed"])
    assert "add() in src/calc.py subtracts" in str(real.model.inputs[-1].results)
    assert (src / "calc.py").read_text() == "a+b\n" and "\n-a-b\n+a+b\n" in printed
    assert (work / "tested").read_text() == "-q\n"
    assert printed.count("refused:") == len(refused), printed
    assert (work / "outside.txt").read_text() == "before\n" and (src / "kept.py").exists()
    assert {path.name for path in work.iterdir()} == {"bin", "src", "outside.txt", "tested"}


def run_endlessly(real, budget):
    with real.connect(approvals="allow", budget=budget) as agent:
        turn = agent.send(ENDLESS)
        events = list(turn)
        assert turn.failure.code == "over-budget", turn.error
        with pytest.raises(mk.OverBudget):
            agent.send("[[say more]]")
        return events, agent.usage()


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_budget_of_tool_calls_is_exact(real):
    run_endlessly(real, mk.Budget(tool_calls=3))
    assert len((real.cwd / "calls").read_text().split()) == 3


@pytest.mark.parametrize("provider", SLOW_ONES_ON_DEMAND)
def test_a_budget_of_seconds_stops_an_endless_turn(real):
    events, _ = run_endlessly(real, mk.Budget(seconds=2))
    assert "seconds" in of_kind(events, "turn-end")[0].diagnostic.message


@pytest.mark.parametrize("provider", SLOW_ONES_ON_DEMAND)
def test_a_budget_of_tokens_stops_an_endless_turn(real):
    # The other limit only keeps a failure from running for ever.
    events, usage = run_endlessly(real, mk.Budget(tokens=2 * TOKENS_PER_REQUEST, tool_calls=10))
    assert "tokens" in of_kind(events, "turn-end")[0].diagnostic.message
    assert 2 * TOKENS_PER_REQUEST <= usage.total <= 4 * TOKENS_PER_REQUEST
