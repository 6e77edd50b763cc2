"""What is derived from the declarations of the launch options."""

import json
from pathlib import Path
from typing import get_args

import pytest

import meshkit as mk
from meshkit._runner.options import describe_launch
from meshkit._schema.options import LAUNCH_OPTIONS, ConversationOptions, Feature
from meshkit.testing import replay
from meshkit.wire import AdapterSettings, ConversationSettings, Profile
from meshkit_host._rules.agents.options import launch_options
from meshkit_host.cli import main
from tests.core.schema.option_table import PAGE, current_page


def test_the_manuals_table_is_current():
    assert PAGE.read_text() == current_page(), "run scripts/option-table"


def test_every_option_reaches_the_launch():
    assert LAUNCH_OPTIONS.keys() <= mk.Launch.model_fields.keys()


def test_every_setting_of_a_host_is_an_option():
    assert AdapterSettings.model_fields.keys() - LAUNCH_OPTIONS.keys() == {
        "approvals",
        "approval_timeout",
    }
    assert {"resume", *ConversationSettings.model_fields} == {*ConversationOptions.__annotations__}


def test_a_feature_that_an_adapter_can_claim_is_checked():
    assert set(get_args(Feature)) - LAUNCH_OPTIONS.keys() == {"approvals", "images", "questions"}


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real").write_text("notes")
    (tmp_path / "notes").symlink_to("real")
    return tmp_path / "notes"


@pytest.mark.parametrize("given", ["~/notes", "notes", Path("./notes")])
def test_a_path_to_read_is_made_absolute_and_keeps_its_name(notes, given):
    assert describe_launch(mk.load_adapter("demo"), read=[given]).read == (notes,)


def test_an_agents_paths_to_read_reach_its_launch(notes):
    agent = Profile(name="ada", provider="demo", adapterSettings={"read": ["~/notes"]})
    assert describe_launch(mk.load_adapter("demo"), **launch_options(agent, "/")).read == (notes,)


@pytest.mark.parametrize("given", ["~/gone", "~nobody-has-this-name/x", "x" * 5000])
def test_a_missing_path_to_read_is_refused_by_name(notes, given, capfd):
    assert main(["run", "demo", "hi", "--read", given]) == 2
    assert f"{given!r} does not exist" in capfd.readouterr().err


def test_a_recording_keeps_the_options_but_for_secrets(notes):
    Path("schema.json").write_text('{"type": "object"}')
    flags = ["--read", "notes", "--output-schema", "schema.json", "--env", "PLAIN=hush-hush"]
    assert main(["record", "demo", "[[say {}]]", "-o", "run.jsonl", *flags]) == 0

    header = Path("run.jsonl").read_text().splitlines()[0]
    options = json.loads(header)["options"]
    assert options["output_schema"] == {"type": "object"}
    assert [Path(path).name for path in options["read"]] == ["notes"]
    assert "hush-hush" not in header
    assert str(notes.parent) not in header
    assert replay("run.jsonl")[-1].reason == "completed"
