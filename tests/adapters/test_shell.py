"""Which shell commands count as only reading."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit_adapters._shell import only_reads

READS = [
    "ls -la src/*.py",
    "cat 'a file' \"b file\" 2>/dev/null | head -n 2",
    "cd src && grep -rn 'end$' . 2>&1; pwd",
    'grep "a\\|b" notes || true',
    "find . -name '*.py' -o -type d | sort -r | wc -l",
    "git log --oneline -5",
    "git branch --show-current",
    "sed -n 1,20p notes",
]
MAY_WRITE = [
    *("touch a", "> a", "ls > a", "ls 2>a", "ls 2>/dev/null.a", "ls 2>&1>a", "ls & touch a"),
    *("ls $(touch a)", 'ls "`touch a`"', "cat <(touch a)", "A=b ls", "./ls", "ls 'open"),
    *('echo "\\" \' " ; touch a ; echo \'', "ls # '\ntouch a #'", "ls\\\n; touch a"),
    *("find . -delete", "find . '-exec' touch a ';'", "find *", "rg --pre ./x a", "sort -ro a"),
    *("git commit", "git -c core.pager=x log", "git diff --output=a", "git branch new", "git"),
    *("sed -i s/a/b/ c", "sed -n 1p -i a", "sed -n '1p ;w a' b", "sed"),
]


@pytest.mark.parametrize("command", READS)
def test_a_plain_read_is_recognised(command):
    assert only_reads(command)


@pytest.mark.parametrize("command", MAY_WRITE)
def test_anything_else_may_write(command):
    assert not only_reads(command)


@given(
    st.sampled_from(READS), st.sampled_from([";", " && ", "|", "\n"]), st.sampled_from(MAY_WRITE)
)
def test_a_read_never_covers_for_a_write(read, separator, write):
    assert not only_reads(f"{read}{separator}{write}")


@given(st.text("ls '\"\\;|&2>-$\n", max_size=20))
def test_any_text_gets_an_answer(text):
    assert only_reads(f"touch a;{text}") is False
    assert only_reads(f"ls {text}") in (True, False)
