import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit_host._base.known_secrets import KnownSecrets
from meshkit_host._rules.audit.redaction import MAX_TEXT, redact, redact_document

BODY = "Zq7" * 14
KNOWN = "correct horse battery"
SECRETS = KnownSecrets()
SECRETS.add("tests", [KNOWN])


@pytest.mark.parametrize(
    "shape",
    [
        *("sk-ant-api03-{}", "sk_live_{}", "ghp_{}", "github_pat_{}", "xoxb-{}", "AIza{}"),
        *("npm_{}", "eyJhbGciOiJIUzI1.{}.c2ln", "Authorization: Bearer {}", "--password {}"),
        *("postgres://app:{}@db/shop", "export DB_PASSWORD='{}'", '{{"apiKey": "{}"}}'),
        "AWS_SECRET_ACCESS_KEY={}",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----",
    ],
)
def test_common_shapes_of_key_are_redacted(shape):
    clean = redact(f"before {shape.format(BODY)} after", SECRETS)
    assert "Zq7" not in clean
    assert (clean.split()[0], clean.split()[-1]) == ("before", "after")


@pytest.mark.parametrize(
    "command",
    [
        "git checkout task-0123456789abcdefghij && pytest tests/test_tokens.py",
        "TOKEN=$(./fetch --all) make",
        "echo -----BEGIN PRIVATE KEY-----; rm -r build; echo -----END PRIVATE KEY-----",
        "echo x://a:;./wipe;@",
    ],
)
def test_a_command_is_not_hidden_by_what_looks_like_a_key(command):
    for step in ("git checkout task-0123456789abcdefghij", "./fetch", "rm -r build", "./wipe"):
        assert (step in redact(command, SECRETS)) == (step in command)


@given(st.integers(0, 40), st.integers(0, 3000))
def test_no_cut_leaves_a_part_of_a_secret(padding, repeats):
    clean = redact("." * padding + KNOWN * repeats, SECRETS, limit=20_000 if repeats % 2 else 30)
    assert "co" not in clean


@given(
    st.recursive(
        st.text(max_size=5).map(lambda text: text + KNOWN) | st.integers(0, 9) | st.none(),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", KNOWN]), inner),
        max_leaves=10,
    )
)
def test_a_secret_is_found_anywhere_in_a_document(document):
    assert KNOWN not in json.dumps(redact_document(document, SECRETS))


@pytest.mark.parametrize(
    "huge",
    [["x" * 100_000] * 100, list(range(1_000_000)), "eyJ-" * 10**6],
    ids=["texts", "items", "one"],
)
def test_evidence_has_a_bounded_size(huge):
    assert len(json.dumps(redact_document(huge, SECRETS))) < 5 * MAX_TEXT


def test_a_secret_is_redacted_until_its_last_owner_lets_go():
    known = KnownSecrets()
    known.add("first", [KNOWN])
    with known.including([KNOWN]):
        known.forget("first")
        assert redact(KNOWN, known) == "[redacted]"
    assert redact(KNOWN, known) == KNOWN
