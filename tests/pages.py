"""Read a Markdown page as the docs tests see it, and run its code as a reader would.

These comments steer it:

    <!-- not run: reason -->   the next block is only shown
    <!-- file: name -->        the next block is saved under that name, for the blocks after it
    <!-- run in order -->      the page's blocks share one folder and one shell
    <!-- needs: claude -->     the page's blocks get the real provider programs on PATH
    <!-- needs: bwrap -->      they need the sandbox
"""

import os
import re
import shlex
import signal
import site
import subprocess
import sysconfig
import venv
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support import provider_path, require_sandbox

PYTHON = {"python", "py"}
SHELL = {"sh", "bash", "shell"}


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    code: str
    file: str | None = None


@dataclass(frozen=True)
class Script:
    """Blocks that run one after another, in one shell."""

    blocks: list[Block]
    needs: list[str]


def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def scripts(page):
    blocks, page_marks, marks = [], {}, {}
    for token in parse(page):
        if token.type == "html_block":
            comments = re.findall(r"<!--\s*([^:]+?)\s*(?::\s*(.*?)\s*)?-->", token.content, re.S)
            marks |= dict(comments)
            page_marks |= marks
            continue
        if token.type == "fence" and not marks.get("not run"):
            language = token.info.partition(" ")[0]
            if "file" in marks or language in PYTHON | SHELL:
                blocks.append(Block(token.map[0] + 1, language, token.content, marks.get("file")))
        marks = {}
    needs = page_marks.get("needs", "").split()
    if "run in order" in page_marks:
        return [Script(blocks, needs)] if blocks else []
    return [
        Script([*(earlier for earlier in blocks[:index] if earlier.file), block], needs)
        for index, block in enumerate(blocks)
        if not block.file
    ]


def run(script, scratch):
    """Run the script in a new folder under `scratch`, and fail the test if any block does."""
    __tracebackhide__ = True
    environment = dict(os.environ)
    if "bwrap" in script.needs:
        require_sandbox()
    if providers := [program for program in script.needs if program != "bwrap"]:
        environment["PATH"] = provider_path(*providers)
    if any("pip install" in block.code for block in script.blocks):
        programs = _disposable_environment(scratch / "venv")
        environment["PATH"] = f"{programs}{os.pathsep}{environment['PATH']}"
        # pip reads this one backwards: 0 turns isolation off.
        environment |= {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    shell, log, folder = scratch / "page.sh", scratch / "output", scratch / "work"
    shell.write_text("".join(_as_shell(block, scratch) for block in script.blocks))
    folder.mkdir()
    with log.open("wb") as output:  # a pipe would be held open by `meshkit serve &`
        process = subprocess.Popen(
            ["bash", "-e", shell],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        status = process.wait()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(log.read_text(errors="replace"))
    if status:
        pytest.fail(f"the last block in the output below exited with {status}", pytrace=False)


def _as_shell(block, scratch):
    source = scratch / f"block_{block.line}"
    source.write_text(block.code)
    saved = shlex.quote(str(source))
    if block.file:
        target = Path(block.file)
        command = f"mkdir -p {shlex.quote(str(target.parent))}\n"
        command += f"cp {saved} {shlex.quote(block.file)}"
    elif block.language in PYTHON:
        # The reader's script would sit beside the page's files, and so could import them.
        command = f"PYTHONPATH=$PWD${{PYTHONPATH:+:$PYTHONPATH}} python {saved}"
    else:
        command = f". {saved}"
    return f"echo '--- block at line {block.line}'\n{command}\n"


def _disposable_environment(folder):
    """An environment that sees our packages, so that a page can install one and leave no trace."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    links = (f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
    (packages / "installed.pth").write_text("".join(links))
    for entry in entry_points(group="console_scripts"):
        if entry.name in ("meshkit", "pip", "pytest"):
            program = folder / "bin" / entry.name
            program.write_text(
                f"#!{folder}/bin/python\nimport sys, {entry.module}\n"
                f"sys.exit({entry.module}.{entry.attr}())\n"
            )
            program.chmod(0o755)
    return folder / "bin"


def broken_links(page):
    """The page's relative links that lead to no file, or to no heading in it."""
    inlines = (child for token in parse(page) for child in token.children or [])
    links = (token.attrGet("href") or token.attrGet("src") for token in inlines)
    return [link for link in links if link and not _leads_somewhere(page, urlsplit(link))]


def _leads_somewhere(page, link):
    if link.scheme or link.netloc:
        return True
    target = page.parent / unquote(link.path) if link.path else page
    if link.fragment and target.suffix == ".md" and target.exists():
        return unquote(link.fragment) in _anchors(target)
    return target.exists()


def _anchors(page):
    tokens = parse(page)
    headings = (tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open")
    titles = ("".join(child.content for child in heading.children) for heading in headings)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
