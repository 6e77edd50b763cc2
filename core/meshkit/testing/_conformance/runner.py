"""Runs the check in a child process, which may lose its environment and network, or be killed."""

import ctypes
import multiprocessing
import os
import signal
import sys
import tempfile
import traceback
import warnings
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from types import FrameType

import anyio

from meshkit._adapting.adapter import Adapter, load_adapter
from meshkit._base.errors import (
    AdapterBroken,
    InvalidOption,
    LaunchError,
    MeshkitError,
    ProviderNotInstalled,
    ProviderSignedOut,
)
from meshkit._journal.sqlite import SqliteJournal
from meshkit._schema.options import Options, StrPath
from meshkit._system.process.leftovers import remove_tree
from meshkit.testing._conformance.report import OUT_OF_TIME, ConformanceReport
from meshkit.testing._conformance.rules import RULES
from meshkit.testing._conformance.scenario import Scenario
from meshkit.testing._conformance.setting import Setting, Subject, check_prompts
from meshkit.testing._model import scripted_model
from meshkit.testing._network import leave_network

TIMEOUT = 15.0
TIME_LIMIT = 90.0
_PR_SET_CHILD_SUBREAPER = 36
# Shares of the time limit. What follows the scenario is for stopping, playback and the report.
_SCENARIO, _ALARM = 0.8, 0.92
_SECONDS_TO_ANSWER_THE_ALARM = 5.0
_THE_CHECKS_OWN = frozenset({"cwd", "resume", "fork", "handover", "output_schema", "mode"})
_CALLERS_OF_ADAPTERS = ("adapter.py", "machine.py", "recorder.py")


def check_adapter(
    provider: str | Adapter,
    *,
    command: str | Sequence[StrPath] | None = None,
    prompts: Mapping[str, str] | None = None,
    controls: Collection[str] | None = None,
    not_stored: Collection[str] = (),
    env: Mapping[str, str] | None = None,
    home_files: Mapping[str, str] | None = None,
    options: Options | None = None,
    rules: Collection[str] | None = None,
    timeout: float = TIMEOUT,
    time_limit: float = TIME_LIMIT,
) -> ConformanceReport:
    """Try every conformance rule on an adapter. This blocks, for about `time_limit` at most.

    `rules` names the only ones to try, which is quicker. `timeout` is how long a turn or a control
    may take. It raises if the adapter can't be loaded or its program isn't installed, since then
    nothing can be tried.

    `home_files` has texts by their paths in the throwaway home. `options` go to every launch,
    unless a rule needs another value.
    """
    check_prompts(prompts or {})
    if refused := sorted(_THE_CHECKS_OWN.intersection(options or ())):
        raise InvalidOption(f"the check chooses {refused[0]} itself; leave that option out")
    if not (0 < timeout < 86400 and 0 < time_limit < 86400):
        raise InvalidOption("timeout and time_limit must be more than 0 and less than a day")
    names = [rule.name for rule in RULES]
    if unknown := set(rules or ()).difference(names):
        raise InvalidOption(f"{min(unknown)!r} is no rule; use {', '.join(names)}")
    subject = Subject(
        adapter=load_adapter(provider),
        command=command,
        prompts=prompts,
        controls=controls,
        not_stored=not_stored,
        env=env or {},
        home_files=home_files or {},
        options=options or {},
        rules=frozenset(rules or names),
        timeout=timeout,
        time_limit=time_limit,
    )
    folder = Path(tempfile.mkdtemp(prefix="meshkit-check-")).resolve()
    # Forked, because an adapter that was made in a test can't be imported by name.
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(subject, folder, theirs))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning), theirs:
        child.start()
    try:
        answered = ours.poll(_ALARM * time_limit + _SECONDS_TO_ANSWER_THE_ALARM)
        answer = ours.recv() if answered else _stuck(subject, "it never answered")
    except EOFError:
        answer = AdapterBroken(f"the {subject.adapter.name} adapter ended the check's process")
    finally:
        child.kill()
        child.join()
        ours.close()
        remove_tree(str(folder))
    if isinstance(answer, ConformanceReport):
        return answer
    raise answer


def _child(subject: Subject, folder: Path, parent: Connection) -> None:
    def give_up(signum: int, frame: FrameType | None) -> None:
        parent.send(_stuck(subject, _place_in_adapter(frame)))
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, _ALARM * subject.time_limit)
    os.dup2(2, 1)  # An adapter's own prints mustn't spoil the caller's JSON.
    try:
        parent.send(_check(replace(subject, time_limit=_SCENARIO * subject.time_limit), folder))
    except MeshkitError as exc:
        parent.send(exc)
    except Exception:
        parent.send(AdapterBroken(f"the check couldn't go on:\n{traceback.format_exc()}"))


def _place_in_adapter(frame: FrameType | None) -> str | None:
    """None if meshkit or one of its libraries is at work, which only a slow machine explains."""
    stack, kit = traceback.extract_stack(frame), Path(__file__).parents[2]
    ours = [entry for entry in stack if Path(entry.filename).is_relative_to(kit)]
    inner = stack[-1]
    if ours[-1] is inner or Path(ours[-1].filename).name not in _CALLERS_OF_ADAPTERS:
        return None
    return f"it is stuck in {inner.name}, at {inner.filename}:{inner.lineno}"


def _check(subject: Subject, folder: Path) -> ConformanceReport:
    offline = leave_network()
    if sys.platform == "linux":
        # Orphans then come to us, so a daemon that the adapter starts is found too.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with scripted_model() as model, closing(SqliteJournal()) as journal:
        setting = Setting(subject, folder, model.url)
        scenario = Scenario(subject, setting, model, journal)
        anyio.run(scenario.play)
        error = scenario.start_error
        if isinstance(error, ProviderSignedOut) and not setting.scripted:
            raise ProviderSignedOut(
                f"{subject.adapter.name} wants an account, and the check gives it none; it needs "
                "an offline set-up: use --scripted with --env or --home-file "
                "(docs/conformance.md#offline-set-up)"
            )
        if isinstance(error, ProviderNotInstalled | LaunchError):
            raise error
        return _report(scenario, offline)


def _report(scenario: Scenario, offline: bool) -> ConformanceReport:
    runtime = scenario.first.runtime
    results = tuple(rule.apply(scenario) for rule in RULES if scenario.wants(rule.name))
    tried = {result.rule.replace("-", "_") for result in results if result.status != "skipped"}
    unproved = (runtime.controls | runtime.features) - tried
    whole = len(results) == len(RULES) and not scenario.out_of_time
    return ConformanceReport(
        scenario.subject.adapter.name,
        results,
        tuple(sorted(runtime.controls)),
        tuple(sorted(runtime.features)),
        tuple(sorted(scenario.setting.not_stored)),
        offline,
        scenario.out_of_time,
        tuple(sorted(unproved)),
        conforms=whole and not unproved and all(result.status != "failed" for result in results),
    )


def _stuck(subject: Subject, where: str | None) -> ConformanceReport:
    results = (
        rule.result("failed", f"the adapter blocked the check: {where}")
        if where and rule.name == "hang"
        else rule.result("skipped", "the adapter blocked the check" if where else OUT_OF_TIME)
        for rule in RULES
        if rule.name in subject.rules
    )
    return ConformanceReport(subject.adapter.name, tuple(results), out_of_time=not where)
