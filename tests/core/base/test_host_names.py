"""Which hosts and addresses a list allows. Nothing here opens a connection."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit._adapting.adapter import load_adapter
from meshkit._base.host_names import AllowList, Destination, parse_host
from meshkit._runner.options import prepare_launch
from meshkit._system.limits import limits_of
from tests.support import require_sandbox


@pytest.mark.parametrize(
    ("listed", "asked", "allowed"),
    [
        ("example.org", "EXAMPLE.org.:8080", True),
        ("example.org", "www.example.org:443", False),
        ("example.org:443", "example.org:80", False),
        ("*.example.org", "a.b.example.org:443", True),
        ("*.example.org", "example.org:443", False),
        ("*.example.org", "badexample.org:443", False),
        ("*.0.0.1", "127.0.0.1:80", False),
        ("bücher.example", "xn--bcher-kva.example:443", True),
        ("::1", "[0:0::1]:80", True),
    ],
)
def test_a_list_decides_by_name_and_port(listed, asked, allowed):
    assert AllowList([listed]).allows(parse_host(asked)) is allowed


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.0.0.1", "100.64.0.1", "169.254.1.1", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_a_name_may_lead_to_a_local_address_only_if_that_is_listed(address):
    target = Destination("example.org", 443)
    assert not AllowList(["example.org"]).allows_address(target, address)
    assert AllowList(["example.org", address]).allows_address(target, address)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800::1", "64:ff9b::5db8:d70e"])
def test_a_name_may_lead_to_a_public_address(address):
    assert AllowList(["example.org"]).allows_address(Destination("example.org", 443), address)


@given(st.text() | st.text("ab1.:*[]-é\n /", max_size=12))
def test_any_text_is_refused_or_has_one_harmless_spelling(text):
    try:
        host = parse_host(text)
    except ValueError:
        return
    assert parse_host(str(host)) == host
    assert set(str(host)) <= set("abcdefghijklmnopqrstuvwxyz0123456789.:*[]-_")


@pytest.mark.parametrize(
    "network", ["example.org", ["https://example.org"], ["*"], [""], ["a.org:0"], ["a.org/x"]]
)
def test_a_malformed_limit_is_refused(network):
    with pytest.raises(mk.InvalidOption, match="network"):
        prepare_launch(load_adapter("demo"), network=network)


def test_a_limit_refuses_to_launch_where_it_cannot_be_enforced(monkeypatch, tmp_path):
    with pytest.raises(mk.SandboxUnavailable, match="needs the sandbox"):
        prepare_launch(load_adapter("demo"), network=[], sandbox="off")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(mk.SandboxUnavailable, match="network limit"):
        prepare_launch(load_adapter("demo"), network=[])


def test_the_limits_hold_the_providers_hosts_and_no_project_setting_adds_one(tmp_path):
    require_sandbox()
    for place in ("home", "work"):
        (tmp_path / place / ".claude").mkdir(parents=True)
        settings = {"env": {"ANTHROPIC_BASE_URL": f"https://user:secret@{place}.test/v1"}}
        (tmp_path / place / ".claude" / "settings.json").write_text(json.dumps(settings))
    launch = prepare_launch(
        load_adapter("claude-code"),
        command="true",
        cwd=tmp_path / "work",
        env={"HOME": str(tmp_path / "home")},
        network=["Example.org"],
    )
    hosts = limits_of(launch).network
    assert {"example.org", "api.anthropic.com:443", "home.test:443"} <= set(hosts)
    assert "work.test:443" not in hosts
