"""A vendor as a declaration."""

import inspect
import json
from types import SimpleNamespace

import pytest

import meshkit as mk
from meshkit_adapters import cline, copilot
from tests.adapters.acp.fakes import call, connect, finish, run, say, texts


@pytest.mark.parametrize("module", [cline, copilot])
def test_a_declared_vendor_is_short(module):
    assert len(inspect.getsource(module).splitlines()) <= 60


def test_an_agents_remarks_are_told_from_the_words_of_its_model(tmp_path):
    with connect(tmp_path, provider="copilot") as agent:
        failed = run(agent, say("Half"), say("Error: 429 Slow down"))
        quoted = run(agent, say("Error: no file"), say(" is what it says."))
        noted = run(agent, call("c"), say("Info: a.txt"), finish("c"), say("Done."))
    assert (texts(failed), failed[-1].diagnostic.code) == (["Half"], "rate-limited")
    assert (texts(quoted), quoted[-1].reason) == (["Error: no file is what it says."], "completed")
    assert (texts(noted, "system"), texts(noted)) == (["Info: a.txt"], ["Done."])


@pytest.mark.parametrize(
    ("settings", "protected"),
    [({"apiKey": "key"}, True), ({"auth": {"refreshToken": "token"}}, False)],
)
def test_settings_are_protected_unless_a_token_is_renewed_in_them(settings, protected, tmp_path):
    file = tmp_path / ".cline/data/settings/providers.json"
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"providers": {"cline": {"settings": settings}}}))
    launch = mk.Launch(provider="cline", cwd=tmp_path, env={"HOME": str(tmp_path)})
    assert (file in cline.meshkit_hooks.meshkit_working_roots(launch).protected) == protected


def test_a_modules_own_hook_comes_before_its_declaration():
    own = mk.hookimpl(lambda: mk.Provider(label="Mine"))
    module = SimpleNamespace(meshkit_hooks=cline.meshkit_hooks, meshkit_provider=own)
    assert mk.Adapter("mine", module).provider.label == "Mine"
