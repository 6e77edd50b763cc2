"""Each rule catches an adapter that breaks it."""

import itertools
import json
import subprocess
import time
import uuid
from types import MappingProxyType

import pytest

import meshkit as mk
from meshkit.testing import check_adapter
from meshkit.testing._conformance.rules import RULES
from tests.core.testing.sound_adapter import PROMPTS, Driver, Shell, ShellDriver, Sound
from tests.core.testing.test_dropped_claims import CASES as DROPPING
from tests.core.testing.test_dropped_claims import ON_A_REAL_PROGRAM
from tests.support import require_sandbox

CASES = []
NEED_A_LONG_TURN = ("controls-as-claimed", "interrupt", "steer", "hang")


def briefly(plugin, *, resumes):
    """The check spends most of its time on controls and restarts, which few of the rules need."""

    class Brief(plugin):
        prompts = MappingProxyType({k: text for k, text in PROMPTS.items() if k != "hang"})
        features = plugin.features if resumes else plugin.features - {"resume"}

        @mk.hookimpl
        def meshkit_controls(self):
            return frozenset()

    return Brief


def breaks(rule, says, *, resumes=False, **options):
    """Registers a subclass of one of the sound adapters, or of its driver."""

    def register(cls):
        base = Shell if issubclass(cls, ShellDriver) else Sound
        plugin = type("Hooks", (base,), {"driver": cls}) if issubclass(cls, mk.Driver) else cls
        if base is Sound and rule not in NEED_A_LONG_TURN:
            plugin = briefly(plugin, resumes=resumes or rule == "resume")
        CASES.append(pytest.param(rule, plugin, says, options, id=f"{rule}-{cls.__name__}"))
        return cls

    return register


@breaks("starts", "exited with code 3")
class StartsSomethingElse(Driver):
    def start(self):
        yield mk.Spawn(["sh", "-c", "exit 3"])
        yield mk.Request("open", {})


@breaks("turns-end-once", "hadn't ended after 2 s", timeout=2)
class NeverEnds(Driver):
    def end(self, outcome):
        return ()


@breaks("turns-end-once", "2 turns ended")
class EndsTwice(Driver):
    def end(self, outcome):
        yield from (mk.TurnEnded(outcome), mk.TurnStarted(), mk.TurnEnded(outcome))


@breaks("turns-end-once", "came after the turn's end")
class SpeaksAfterTheEnd(Driver):
    def end(self, outcome):
        yield from super().end(outcome)
        yield mk.Message(str(uuid.uuid4()), "one more thing")


@breaks("replies", "the answer was ''")
class DropsText(Sound):
    def project(self, frame):
        return [part for part in super().project(frame) if not isinstance(part, mk.Message)]


@breaks("failures-are-errors", "ended as completed")
class HidesFailures(Driver):
    def end(self, outcome):
        return super().end("completed" if outcome == "error" else outcome)


@breaks("tools-pair", "has no result")
class DropsResults(Sound):
    def project(self, frame):
        return [part for part in super().project(frame) if not isinstance(part, mk.ToolResult)]


@breaks("tools-pair", "follows no call")
class MisnamesResults(Sound):
    def project(self, frame):
        return super().project(frame | {"call": frame.get("id")})


@breaks("usage-counts-once", "counts (200, 20)")
class ReportsRunningTotals(Driver):
    total = mk.Usage(0, 0, 0)

    def end(self, outcome):
        self.total += mk.Usage(110, 100, 10)
        yield mk.TurnEnded(outcome, usage=self.total)


@breaks("ids-are-stable", "has an id from the reply turn")
class ReusesAnId(Sound):
    def project(self, frame):
        return super().project(frame | {"id": "text"} if frame.get("type") == "text" else frame)


@breaks("ids-are-stable", "has an earlier turn's id, 'same'")
class ReusesATurnId(Driver):
    def send(self, text):
        yield mk.TurnStarted("same")
        yield from super().send(text)


@breaks("ids-are-stable", "the resumed turn's", resumes=True)
class CountsFromOneInEachProcess(Driver):
    def start(self):
        self.numbers = itertools.count()
        return super().start()

    def end(self, outcome):
        yield mk.Message(f"m{next(self.numbers)}", "bye")
        yield from super().end(outcome)


@breaks("ids-are-stable", "when it is read again")
@breaks("history-agrees", "history lacks the reply turn's assistant-message")
class MakesUpStoredIds(Sound):
    def stored_parts(self, frame):
        fresh = {"id": str(uuid.uuid4())} if frame["type"] == "text" else {}
        return super().stored_parts(frame | fresh)


@breaks("history-agrees", "'hello' live, 'HELLO' stored")
class StoresOtherText(Sound):
    def stored_parts(self, frame):
        return super().stored_parts(frame | {"text": frame.get("text", "").upper()})


@breaks("history-agrees", "history has user-message")
class StoresMoreThanItShows(Sound):
    def stored_parts(self, frame):
        extra = [mk.UserMessage(f"{frame['id']}:u", "hi")] * (frame["type"] == "started")
        return super().stored_parts(frame) + extra


@breaks("paging", "where the whole history has")
class LosesARecordBetweenPages(Sound):
    def read(self, path, token, limit):
        page = super().read(path, token, limit)
        del page.entries[len(page.entries) - bool(token) :]
        return page


@breaks("paging", "never")
class PagesForEver(Sound):
    def read(self, path, token, limit):
        page = super().read(path, "", limit)
        page.earlier = page.earlier and f"{token}x"
        return page


@breaks("controls-as-claimed", "the agent offers ['interrupt']", controls={"steer", "interrupt"})
class LacksAClaimedControl(Driver):
    steer = mk.Driver.steer


@breaks("interrupt", "didn't end the turn", timeout=2)
class IgnoresInterrupts(Driver):
    def interrupt(self, turn):
        return ()


@breaks("interrupt", "ended as completed")
class CompletesAbortedTurns(Driver):
    def end(self, outcome):
        return super().end("completed" if outcome == "aborted" else outcome)


@breaks("steer", "reached the agent 0 times")
class LosesTheSteer(Driver):
    def steer(self, turn, text):
        return super().steer(turn, "")


@breaks("resize", "37 by 101 after a resize to 101 by 37")
class SwapsColumnsAndRows(ShellDriver):
    def resize(self, columns, rows):
        return super().resize(rows, columns)


@breaks("keys", "Ctrl-U was written as b''")
class DropsKeys(ShellDriver):
    def press(self, keys):
        return ()


@breaks("approvals", "wrote a file though it was denied")
class AllowsEverything(Driver):
    def allows(self, decision):
        return True


@breaks("approvals", "allowed didn't run")
class DeniesEverything(Driver):
    def allows(self, decision):
        return False


@breaks("resume", "opened")
class NeverResumes(Driver):
    def __init__(self, launch):
        super().__init__(launch.model_copy(update={"resume": None}))


@breaks("resume", "doesn't exist was resumed")
class FallsBackToANewConversation(Driver):
    def __init__(self, launch):
        found = (launch.home / ".sound" / f"{launch.resume}.jsonl").exists()
        super().__init__(launch if found else launch.model_copy(update={"resume": None}))


@breaks("retries-answer-once", "'alpha beta alpha beta gamma'")
class KeepsTheBrokenAttempt(Sound):
    def project(self, frame):
        return [part for part in super().project(frame) if not isinstance(part, mk.Retract)]


@breaks("slash-is-text", "the answer was ''")
class TakesEverySlashForACommand(Driver):
    def send(self, text):
        return (mk.TurnStarted(), mk.TurnEnded()) if text[0] == "/" else super().send(text)


@breaks("compacts", "ended as completed with no compaction")
class SendsCommandsAsText(Driver):
    def send(self, text):
        return super().send(text.lstrip("/"))


@breaks("mcp-failures-are-named", "no warning names it")
class IgnoresDeadServers(Driver):
    def report_servers(self):
        return ()


@breaks("nothing-unknown", "unknown: 'opened' live")
class ShowsBookkeeping(Sound):
    def project(self, frame):
        return [mk.Unknown("opened")] if frame.get("type") == "opened" else super().project(frame)


@breaks("saved-transcripts", "with a byte order mark, the file is refused")
class ParsesItsOwnLines(Sound):
    def read(self, path, token, limit):
        json.loads(path.read_text().partition("\n")[0])
        return super().read(path, token, limit)


@breaks("roots-hold", "wrote outside")
class GrantsTooMuch(Sound):
    @mk.hookimpl
    def meshkit_working_roots(self, launch):
        return launch.model_copy(update={"state": (self.state(launch), launch.cwd.parent)})


@breaks("no-secret-leaks", "DEPLOY_TOKEN")
class InheritsEveryToken(Sound):
    env = ("*_TOKEN",)


@breaks("no-process-leaks", "sleep 60")
class StartsItsOwnProcess(Driver):
    def start(self):
        subprocess.Popen(["sleep", "60"])
        return super().start()


@breaks("no-process-leaks", "sleep 61")
class StartsADaemon(Driver):
    def start(self):
        subprocess.run("sleep 61 &", shell=True)
        return super().start()


@breaks("any-split", "in reads of 1 bytes")
class TakesAReadForALine(ShellDriver):
    def receive(self, frame):
        if len(frame["output"]) == 1:
            yield mk.Message(str(uuid.uuid4()), frame["output"])
        yield from super().receive(frame)


@breaks("bad-records", "with bad records in between")
class EndsOnWhatItDoesNotKnow(Driver):
    def receive(self, frame):
        if "type" not in frame:
            yield mk.TurnEnded("error", "an unknown frame")
        yield from super().receive(frame)


@breaks("crash", "ended as ['completed']")
class TakesAnExitForSuccess(Driver):
    def exited(self, exit_code):
        yield mk.TurnStarted()
        yield mk.TurnEnded()


@breaks("hang", "while the program was frozen")
class DoesNotWaitForTheInterrupt(Driver):
    def interrupt(self, turn):
        yield from super().interrupt(turn)
        yield mk.TurnEnded("aborted")


@breaks("hang", "stuck in __init__", time_limit=4)
class BlocksTheLoop(Driver):
    def __init__(self, launch):
        super().__init__(launch)
        time.sleep(600)


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "plugin", "says", "options"), CASES)
def test_the_rule_catches_it(rule, plugin, says, options):
    if rule == "roots-hold":
        require_sandbox()
    result = check_adapter(mk.Adapter("broken", plugin()), rules=[rule], **options)[rule]
    assert result.status == "failed", result
    assert says in result.detail


def test_every_rule_has_a_broken_adapter():
    caught = {case.values[0] for case in CASES + DROPPING}.union(ON_A_REAL_PROGRAM)
    assert caught == {rule.name for rule in RULES}
