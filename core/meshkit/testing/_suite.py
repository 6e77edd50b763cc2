"""The conformance rules as a pytest class."""

import fcntl
import hashlib
from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar

import msgspec
import pytest

from meshkit._adapting.adapter import Adapter
from meshkit._base.errors import MeshkitError
from meshkit._schema.options import StrPath
from meshkit.testing._conformance import ConformanceReport, check_adapter
from meshkit.testing._conformance.rules import RULES
from meshkit.testing._conformance.runner import TIME_LIMIT, TIMEOUT


class AdapterConformance:
    """Runs the conformance rules on an adapter in pytest, as one test for each rule.

    Subclass it under a `Test…` name and set `adapter`. The attributes are the options of
    `check_adapter`. The program runs once for the whole class, also under pytest-xdist.
    """

    adapter: ClassVar[str | Adapter]
    command: ClassVar[str | Sequence[StrPath] | None] = None
    controls: ClassVar[Collection[str] | None] = None
    prompts: ClassVar[Mapping[str, str] | None] = None
    not_stored: ClassVar[Collection[str]] = ()
    env: ClassVar[Mapping[str, str] | None] = None
    timeout: ClassVar[float] = TIMEOUT
    time_limit: ClassVar[float] = TIME_LIMIT

    @pytest.mark.parametrize("rule", [rule.name for rule in RULES])
    def test_conforms(self, rule: str, conformance_report: ConformanceReport) -> None:
        """Fail if the adapter breaks this rule, and skip if it couldn't be tried."""
        result = conformance_report[rule]
        if result.status == "failed":
            pytest.fail(str(result), pytrace=False)
        if result.status == "skipped":
            pytest.skip(f"{conformance_report.provider} {rule}: {result.detail}")

    @pytest.fixture
    def conformance_report(
        self, request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
    ) -> ConformanceReport:
        """The class's report. Whichever test or worker needs it first makes it."""
        return self._shared_report(request.config, tmp_path_factory)

    def _shared_report(
        self, config: pytest.Config, tmp_path_factory: pytest.TempPathFactory
    ) -> ConformanceReport:
        shared = tmp_path_factory.getbasetemp()
        if hasattr(config, "workerinput"):
            shared = shared.parent
        key = f"{type(self).__module__} {type(self).__qualname__}"
        name = f"conformance-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"
        with (shared / name).open("a+b") as file:
            fcntl.lockf(file, fcntl.LOCK_EX)
            file.seek(0)
            if not (kept := file.read()):
                file.write(kept := msgspec.json.encode(self._check()))
        answer: ConformanceReport | str = msgspec.json.decode(kept, type=ConformanceReport | str)
        if isinstance(answer, str):
            pytest.fail(answer, pytrace=False)
        return answer

    def _check(self) -> ConformanceReport | str:
        if not hasattr(self, "adapter"):
            return f'{type(self).__name__} needs adapter = "<the provider\'s name>"'
        try:
            return check_adapter(
                self.adapter,
                command=self.command,
                prompts=self.prompts,
                controls=self.controls,
                not_stored=self.not_stored,
                env=self.env,
                timeout=self.timeout,
                time_limit=self.time_limit,
            )
        except MeshkitError as exc:
            return f"{type(exc).__name__}: {exc}"
