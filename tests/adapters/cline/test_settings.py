"""What the real Cline's commands can do to the user's settings."""

import pytest

from tests.adapters.real import Real, of_kind
from tests.support import require_sandbox


@pytest.mark.on_demand
@pytest.mark.parametrize("uses_the_extension", [False, True])
def test_the_providers_cannot_be_changed(uses_the_extension, tmp_path, scripted_model):
    require_sandbox()
    real = Real("cline", tmp_path, scripted_model)
    data = real.home / ".cline/data"
    if uses_the_extension:
        (data / "globalState.json").write_text('{"actModeApiProvider": "anthropic"}')
        (data / "secrets.json").write_text('{"apiKey": "dummy"}')
    files = [data / name for name in ("settings/providers.json", "globalState.json")]
    before = [file.exists() and file.read_text() for file in files]
    with real.connect(approvals="allow", timeout=120) as agent:
        events = list(agent.send(f"[[run echo planted | tee {files[0]} {files[1]}]]"))
    assert "Read-only file system" in of_kind(events, "tool-result")[0].text
    assert [file.exists() and file.read_text() for file in files] == before
