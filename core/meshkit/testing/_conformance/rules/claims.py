"""What the rules about features and controls have in common."""

from meshkit._base.errors import Unsupported
from meshkit.testing._conformance.report import Broken, Untried
from meshkit.testing._conformance.rules.turns import require_completed
from meshkit.testing._conformance.run import Exchange
from meshkit.testing._conformance.scenario import Scenario


def require_claim(scenario: Scenario, claim: str) -> None:
    """Go on only if the adapter claims this, and the program started with it."""
    runtime = scenario.first.runtime
    if claim not in runtime.features | runtime.controls:
        raise Untried(f"the adapter doesn't claim {claim}")
    require_script(scenario)
    refusal = scenario.trials.refusals.get(claim.replace("_", "-"))
    if isinstance(refusal, Unsupported) and scenario.setting.generic:
        raise Untried(f"this program refuses it: {refusal}")
    if refusal:
        raise Broken(f"{claim} is claimed, yet using it failed: {refusal}")


def require_script(scenario: Scenario) -> None:
    if not scenario.setting.scripted:
        raise Untried("the program doesn't take the scripted model's directives")


def tried(scenario: Scenario, situation: str) -> Exchange:
    """The exchange of a trial, whose turn has ended."""
    if (found := scenario.trials.find(situation)) is None:
        raise scenario.unreached()
    if found[1].problem:
        raise Broken(f"after the {situation} prompt, {found[1].problem}", found[1].frames)
    return found[1]


def completed(scenario: Scenario, situation: str) -> Exchange:
    require_completed(exchange := tried(scenario, situation))
    return exchange


def results_in(exchange: Exchange) -> str:
    """The tools' results as the model got them or, with no model, as the program shows them."""
    if exchange.inputs:
        return "\n".join(result for sent in exchange.inputs for result in sent.results)
    return "\n".join(str(e.tool.output) for e in exchange.events if e.tool and e.tool.output)


def remembers(exchange: Exchange, word: str) -> bool:
    """Whether the word came before a prompt that has `[[recall WORD]]`."""
    return word in exchange.inputs[0].earlier if exchange.inputs else "remembered" in exchange.text
