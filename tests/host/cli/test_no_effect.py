"""A flag of `meshkit run` that can have no effect is named."""

from tests.host.cli.commands import meshkit


def test_a_variable_that_is_not_set_is_named():
    stderr = meshkit("run", "demo", "hi", "--env", "MY_TOKNE", "--env", "HOME").stderr
    assert "--env MY_TOKNE has no effect" in stderr
    assert stderr.count("no effect") == 1


def test_approvals_on_a_provider_that_never_asks_are_named():
    typed = meshkit("run", "terminal", "hi", "--command", "head -n 1", "--approve", "none")
    assert "--approve none has no effect: terminal never asks" in typed.stderr
    assert "no effect" not in meshkit("run", "demo", "hi", "--approve", "none").stderr
