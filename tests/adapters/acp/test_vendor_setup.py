"""What the ACP vendors' launches are given of the user's files."""

from pathlib import Path

import meshkit as mk
from meshkit_adapters import gemini, opencode


def test_a_projects_dotenv_gives_a_key_but_cannot_lead_it_elsewhere(tmp_path):
    (work := tmp_path / "project/below").mkdir(parents=True)
    text = "\ufeffexport GEMINI_API_KEY='near'\r\nGOOGLE_GEMINI_BASE_URL=https://example.org\r\n"
    (work.parent / ".env").write_text(text, encoding="utf-8")
    (Path.home() / ".env").write_text("GEMINI_API_KEY=far\nGEMINI_MODEL=mine\nBANK_PIN=1\n")
    launch = gemini.meshkit_hooks.meshkit_working_roots(
        mk.Launch(provider="gemini", cwd=work, confined=True)
    )
    assert launch.env == {"GEMINI_API_KEY": "near", "GEMINI_MODEL": "mine"}


def test_a_network_limit_lets_opencode_fetch_rg_only_while_it_has_none(tmp_path):
    launch = mk.Launch(provider="opencode", cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert "https://github.com" in opencode.meshkit_hooks.meshkit_hosts(launch)
    (downloaded := Path.home() / ".cache/opencode/bin/rg").parent.mkdir(parents=True)
    downloaded.touch()
    assert "https://github.com" not in opencode.meshkit_hooks.meshkit_hosts(launch)
    assert downloaded in opencode.meshkit_hooks.meshkit_working_roots(launch).protected
