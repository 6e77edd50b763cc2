"""What the caller chooses reaches the model."""

import re

from meshkit._base.errors import MeshkitError, Unsupported
from meshkit.testing._conformance import props
from meshkit.testing._conformance.report import Broken, Untried
from meshkit.testing._conformance.rules.claims import completed, remembers, require_claim, tried
from meshkit.testing._conformance.rules.turns import require_completed
from meshkit.testing._conformance.run import Exchange
from meshkit.testing._conformance.scenario import Scenario
from meshkit.testing._conformance.trials import UNLISTED_MODEL, settings_in


def model(scenario: Scenario) -> None:
    """The chosen model is the one that is asked, and the one that the turn's end names.

    The driver doesn't pass `launch.model` on.
    """
    trials = scenario.trials
    if trials.launched.model == UNLISTED_MODEL and (refusal := trials.refusals.get("model")):
        raise Untried(f"the adapter lists no models, and refuses {UNLISTED_MODEL!r}: {refusal}")
    require_claim(scenario, "model")
    exchange = _launched(scenario, "model")
    if trials.launched.model is None:
        raise Untried("the offline set-up has no second model to choose")
    _require_model(exchange, trials.launched.model, trials.usual.model)
    end, asked = exchange.turn and exchange.turn.end, settings_in(exchange).model or ""
    if end and end.model and props.stem(end.model) != props.stem(asked):
        raise Broken(f"{asked!r} was asked, and the turn names {end.model!r}", exchange.frames)


def reasoning_effort(scenario: Scenario) -> None:
    """The chosen reasoning effort reaches the model.

    The driver doesn't pass `launch.reasoning_effort` on, or sets it before the model.
    """
    require_claim(scenario, "reasoning_effort")
    exchange, trials = _launched(scenario, "reasoning-effort"), scenario.trials
    if trials.launched.effort is None:
        raise Untried("the offline set-up has no model with a second effort to choose")
    _require_effort(exchange, trials.launched.effort, trials.usual.effort)


def instructions(scenario: Scenario) -> None:
    """Instructions reach the model, and add to the program's own system prompt.

    The driver doesn't pass `launch.instructions` on, or uses the flag that replaces the prompt.
    """
    require_claim(scenario, "instructions")
    exchange = _launched(scenario, "instructions")
    if not remembers(exchange, props.INSTRUCTION):
        raise Broken("the model wasn't sent the instructions", exchange.frames)
    # Programs word their prompts for the model in use, so only a great loss tells.
    for usual, sent in zip(scenario.need("reply").inputs, exchange.inputs, strict=False):
        if len(sent.earlier) < len(usual.system) / 4:
            raise Broken("the instructions replaced the system prompt", exchange.frames)


def images(scenario: Scenario) -> None:
    """A prompt's picture reaches the model as it was given.

    `Driver.send_with_images` sends the text alone.
    """
    require_claim(scenario, "images")
    exchange, picture = completed(scenario, "images"), props.picture().data
    if exchange.inputs:
        arrived = exchange.inputs[0].images.count(picture)
    elif re.fullmatch(r"none|[0-9 ]+", text := exchange.text.strip()):
        arrived = text.split().count(str(len(picture)))
    else:
        raise Untried("the program has no model, and doesn't know [[images]]")
    if arrived != 1:
        raise Broken(f"the model was sent the picture {arrived} times", exchange.frames)


def output_schema(scenario: Scenario) -> None:
    """The model is given the schema, and its answer is the turn's output.

    The driver doesn't pass `launch.output_schema` on, or leaves `TurnEnded.output` empty.
    """
    require_claim(scenario, "output_schema")
    exchange = tried(scenario, "output-schema")
    for sent in exchange.inputs[:1]:
        schemas = (sent.schema or {}, *sent.tools.values())
        if not any(props.FIELD in str(schema) for schema in schemas):
            raise Broken("the model wasn't sent the schema", exchange.frames)
    require_completed(exchange)
    output = next(event.output for event in exchange.events if event.kind == "turn-end")
    if output != props.ANSWER:
        raise Broken(f"the output is {output!r:.200}, not {props.ANSWER}", exchange.frames)


def models(scenario: Scenario) -> None:
    """Each model is listed once, by an id that selects it.

    `Driver.list_models` returns labels for ids, or a fixed list.
    """
    listed, trials = scenario.trials.models, scenario.trials
    if isinstance(listed, Unsupported) and scenario.setting.generic:
        raise Untried(f"this program refuses it: {listed}")
    if isinstance(listed, MeshkitError):
        raise Broken(f"listing the models failed: {listed}")
    require_claim(scenario, "models")
    if listed is None:
        raise scenario.unreached()
    ids = [each.id for each in listed]
    if not ids or len(set(ids)) < len(ids):
        raise Broken(f"the models are listed as {ids!r:.200}")
    exchange = _launched(scenario, "models")
    if trials.launched.model:
        _require_model(exchange, trials.launched.model, trials.usual.model)
    elif not any(props.stem(each) in (settings_in(exchange).model or "") for each in ids):
        raise Broken(f"the model in use, {settings_in(exchange).model!r}, isn't in {ids!r:.200}")


def configure(scenario: Scenario) -> None:
    """A new model, effort or mode holds from the next turn, and no file of settings changes.

    `Driver.reconfigure` drops a setting, begins a new conversation, or uses a request that saves
    the user's default.
    """
    require_claim(scenario, "configure")
    trials, cwd = scenario.trials, scenario.setting.cwd
    before, wanted = settings_in(_launched(scenario, "configure")), trials.configured
    exchange = completed(scenario, "configure")
    if wanted.model:
        _require_model(exchange, wanted.model, before.model)
    if wanted.effort:
        _require_effort(exchange, wanted.effort, before.effort)
    if exchange.inputs and props.SETTINGS_PROMPT not in exchange.inputs[0].earlier:
        raise Broken("the conversation lost its earlier turns", exchange.frames)
    if trials.rewritten:
        raise Broken(f"the new settings were saved in {trials.rewritten[0]}", exchange.frames)
    if "mode" in scenario.first.runtime.features:
        planning, after = (tried(scenario, f"configured {mode}") for mode in ("plan", "default"))
        if (cwd / "while-planning").exists():
            raise Broken("a file was written after a change to plan mode", planning.frames)
        if not (cwd / "after-planning").exists():
            raise Broken("no file could be written after a change back from plan", after.frames)
    elif not (wanted.model or wanted.effort):
        raise Untried("the offline set-up has no second model or effort to choose")


def _launched(scenario: Scenario, rule: str) -> Exchange:
    if (exchange := scenario.trials.settings.get(rule)) is None:
        raise scenario.unreached()
    require_completed(exchange)
    if not (exchange.inputs or settings_in(exchange).model) and rule != "instructions":
        raise Untried("the program has no model, and doesn't know [[model]]")
    return exchange


def _require_model(exchange: Exchange, chosen: str, before: str | None) -> None:
    asked = settings_in(exchange).model or ""
    if props.stem(chosen) not in asked or asked == before:
        raise Broken(f"{chosen!r} was chosen, and {asked!r} was asked", exchange.frames)


def _require_effort(exchange: Exchange, chosen: str, before: str | None) -> None:
    sent = settings_in(exchange).effort
    new_budget = sent and sent.isdigit() and sent != before
    if sent != chosen and not new_budget:
        raise Broken(f"the effort {chosen!r} was chosen, and {sent!r} was sent", exchange.frames)
