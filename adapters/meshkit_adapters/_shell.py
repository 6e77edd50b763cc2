"""Recognises shell commands that plainly only read.

It is short and strict: a command that it doesn't know may write.
"""

import re
import shlex

_WORD = r"""(?:'[^']*+'|"(?:[^"$`\\]|\\[^"$`\\\n])*+"|[\w./:=@%+,~^*?-])++"""
_SIMPLE = re.compile(
    rf"[ \t]*+({_WORD}(?:[ \t]++(?!2>){_WORD})*+)"
    r"(?:[ \t]++2>(?:&1|[ \t]*+/dev/null))?[ \t]*+(?:&&|\|\||[|;\n]|\Z)"
)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_ALWAYS = {
    *("basename", "cat", "cd", "cmp", "comm", "cut", "df", "diff", "dirname", "du", "echo"),
    *("egrep", "false", "fgrep", "grep", "head", "id", "jq", "ls", "nl", "pwd", "readlink"),
    *("realpath", "seq", "sleep", "stat", "tac", "tail", "tr", "true", "uname", "wc", "which"),
    "whoami",
}
# The arguments with which these write a file or run a program.
_UNLESS = {
    "find": re.compile(r"-(delete|exec|ok|fls|fprint)"),
    "rg": re.compile(r"--(pre|hostname-bin)"),
    "sort": re.compile(r"-[^-]*o|--(o|c)"),
    "git": re.compile(r"--(ou|ext)"),
}
_GIT_READS = ("status", "log", "diff", "show", "blame", "ls-files", "ls-tree", "rev-parse")
_GIT_LISTS = re.compile(r"branch( (-a|-r|-v|-vv|--all|--list|--show-current))*|remote( -v)?|tag")
_SED_PRINTS = re.compile(r"-n [0-9]+(,([0-9]+|\$))?p( [^- ][^ ]*)*")
_LONGEST = 10_000


def only_reads(command: str) -> bool:
    """Whether the command is a list or pipeline of programs that are known to change nothing."""
    position, command = 0, command.strip()
    while position < len(command) <= _LONGEST and (simple := _SIMPLE.match(command, position)):
        if not _reads(simple[1]):
            return False
        position = simple.end()
    return position == len(command)


def _reads(simple: str) -> bool:
    program, *arguments = shlex.split(simple)
    if program in _ALWAYS:
        return True
    if re.search(r"[*?]", _QUOTED.sub("", simple)):
        return False  # The pattern could match a file that is named like a flag.
    line = " ".join(arguments)
    if program == "sed":
        return bool(_SED_PRINTS.fullmatch(line)) and arguments[1] == line.split()[1]
    if program == "git" and not (
        (arguments and arguments[0] in _GIT_READS) or _GIT_LISTS.fullmatch(line)
    ):
        return False
    return program in _UNLESS and not any(map(_UNLESS[program].match, arguments))
