"""What would have no effect is refused, or named."""

import pytest

import meshkit as mk


@pytest.mark.parametrize("option", [{"command": ""}, {"command": " "}, {"cwd": ""}])
def test_an_empty_option_does_not_stand_for_the_default(option):
    refused = pytest.raises(mk.InvalidOption, match=f"{next(iter(option))} is empty")
    with refused, mk.connect_sync("demo", **option):
        pass


@pytest.mark.parametrize(
    "call",
    [
        mk.provider_status,
        mk.list_conversations,
        lambda provider, **options: mk.open_history(provider, "ref", **options),
        lambda provider, **options: mk.read_history(provider, "ref", **options),
    ],
)
@pytest.mark.parametrize("option", ["model", "resume"])
def test_a_call_that_starts_no_agent_refuses_the_options_of_a_launch(call, option):
    with pytest.raises(mk.InvalidOption, match=f"no option '{option}' here"):
        call("demo", **{option: "x"})


@pytest.mark.parametrize(
    ("provider", "policies", "named"),
    [
        ("terminal", {"approvals": "reads", "questions": "ask"}, ["approvals", "questions"]),
        ("terminal", {"approvals": lambda _: False}, ["approvals"]),
        ("terminal", {}, []),
        ("demo", {"approvals": "reads", "questions": "ask"}, []),
    ],
)
def test_a_policy_that_is_never_asked_is_named(provider, policies, named, tmp_path, caplog):
    command = "cat" if provider == "terminal" else None
    with mk.connect_sync(provider, cwd=tmp_path, command=command, sandbox="off", **policies):
        pass
    assert [message.partition(" has no effect")[0] for message in caplog.messages] == named
