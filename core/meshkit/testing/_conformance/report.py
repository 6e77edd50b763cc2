"""What a check found."""

from typing import Literal

from msgspec import Struct

OUT_OF_TIME = "the time limit came first; the machine may be busy"


class RuleResult(Struct, frozen=True):
    """One rule's verdict. `detail` says how it was broken, or why it couldn't be tried."""

    rule: str
    """The rule's name, such as `turns-end-once`."""
    status: Literal["passed", "failed", "skipped"]
    promise: str
    """What the rule says."""
    doc: str
    """Where the manual describes it."""
    detail: str = ""
    advice: str = ""
    """The usual cause of breaking it, on a failure."""
    frames: tuple[str, ...] = ()
    """Around the failure: `>` was written to the program, `<` read from it, `*` was called."""

    def __str__(self) -> str:
        if self.status != "failed":
            return f"{self.rule} {self.status}{f': {self.detail}' if self.detail else ''}"
        frames = ["Frames:", *(f"  {frame}" for frame in self.frames)] if self.frames else []
        head = [f"{self.rule} is broken: {self.detail}", f"Promise: {self.promise}"]
        return "\n".join([*head, f"Usual cause: {self.advice}", *frames, f"See {self.doc}"])


class ConformanceReport(Struct, frozen=True):
    """The result of every rule for one adapter."""

    provider: str
    results: tuple[RuleResult, ...]
    controls: tuple[str, ...] = ()
    """The controls that the agent offered."""
    features: tuple[str, ...] = ()
    """The features that the adapter claims."""
    not_stored: tuple[str, ...] = ()
    """What was declared as never in history."""
    offline: bool = False
    """Whether the program was cut off from the network."""
    out_of_time: bool = False
    """The time limit cut the check short, so having no failures doesn't mean that it passed."""
    unproved: tuple[str, ...] = ()
    """The features and controls that are claimed, and whose rule wasn't tried."""
    conforms: bool = False
    """Whether the check ran every rule, none is broken, and every claim is proved."""

    @property
    def failures(self) -> list[RuleResult]:
        """The results of the rules that are broken."""
        return [result for result in self.results if result.status == "failed"]

    def __getitem__(self, rule: str) -> RuleResult:
        """Return the result of the rule with this name."""
        return {result.rule: result for result in self.results}[rule]


class Broken(Exception):
    """The rule is broken, as `detail` says and `frames` show."""

    def __init__(self, detail: str, frames: tuple[str, ...] = ()) -> None:
        super().__init__(detail)
        self.frames = frames


class Untried(Exception):
    """The rule couldn't be tried, for this reason."""
