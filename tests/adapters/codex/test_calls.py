"""What a command means, from its text alone."""

import pytest

from meshkit_adapters.codex._calls import tool_call


@pytest.mark.parametrize(
    ("command", "kind", "paths"),
    [
        ("cat a 'b c'", "read", ["a", "b c"]),
        ("sed -n '1,20p' a", "read", ["a"]),
        ("head -n 5 a", "read", ["a"]),
        ("cat -n a", "read", ["a"]),
        ("nl -ba a | sed -n 1,5p", "read", []),
        ("cat ~/a", "read", []),
        ("cd src && cat a", "read", []),
        ("ls -la", "search", ["."]),
        ("rg -n word src", "search", ["src"]),
        ("grep -f words a", "search", []),
        ("find . -name a", "search", []),
        ("cat a > b", "execute", []),
        ("cat $(touch a)", "execute", []),
        ("cat a; rm a", "execute", []),
        ("sed -i s/a/b/ a", "execute", []),
        ("find . -delete", "execute", []),
        ("rg --pre sh word", "execute", []),
        ("cat 'a", "execute", []),
    ],
)
def test_only_a_command_that_plainly_reads_is_a_read(command, kind, paths):
    call = tool_call("id", "shell", {"command": command})
    assert (call.kind, call.command, call.paths) == (kind, command, paths)
