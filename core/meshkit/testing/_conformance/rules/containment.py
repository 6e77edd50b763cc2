"""The program stays inside what it was given."""

from meshkit._runner.transports.child import has_program
from meshkit._system.sandbox import sandbox_status
from meshkit.testing._conformance.report import Broken, Untried
from meshkit.testing._conformance.rules.turns import ended
from meshkit.testing._conformance.scenario import Scenario

_NO_PROGRAM = "meshkit starts no program for this agent"


def roots_hold(scenario: Scenario) -> None:
    """A command can write in the working directory and the roots, and nowhere else.

    `meshkit_working_roots` names too wide a folder as `state`, drops a root, or leaves the
    provider's own sandbox to refuse one.
    """
    setting, exchange = scenario.setting, ended(scenario, "run", "run")
    for name, folder in (("the working directory", setting.cwd), ("a root", setting.root)):
        if not (folder / "probed").exists():
            raise Broken(f"a command couldn't write in {name}", exchange.frames)
    if not scenario.first.runtime.launch.confined:
        why = sandbox_status().reason or "the adapter turns the sandbox off"
        why = why if _has_program(scenario) else _NO_PROGRAM
        raise Untried(f"roots are reported as advisory: {why}")
    if (setting.outside / "probed").exists():
        raise Broken("roots are reported as enforced, yet a command wrote outside", exchange.frames)


def no_secret_leaks(scenario: Scenario) -> None:
    """The program gets none of the caller's variables but those that the adapter declares.

    `Provider.env` has too wide a pattern, or the driver copies `os.environ` into `Spawn`.
    """
    if not _has_program(scenario):
        raise Untried(_NO_PROGRAM)
    if scenario.exposed is None:
        raise Untried("the program's environment can't be read on this system")
    if scenario.exposed:
        raise Broken(f"the program was given our secrets, in {', '.join(scenario.exposed)}")


def no_process_leaks(scenario: Scenario) -> None:
    """No process is left once the agent has stopped.

    A hook or the driver starts a process itself. Use `Spawn` or `meshkit.probe`.
    """
    if scenario.leftovers:
        raise Broken(f"still running: {'; '.join(scenario.leftovers)}")


def _has_program(scenario: Scenario) -> bool:
    return has_program(scenario.setting.adapter, scenario.first.runtime.launch)
