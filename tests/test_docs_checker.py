"""The docs tests fail for a broken page, and honour each marker."""

import importlib.util
import tempfile
from pathlib import Path

import psutil
import pytest

from tests import pages
from tests.support import wait_until

IN_ORDER = "<!-- run in order -->\n\n"


def block(language, code, mark=None):
    return (f"<!-- {mark} -->\n" if mark else "") + f"```{language}\n{code}\n```\n\n"


@pytest.fixture
def run_page(tmp_path):
    def run(*parts):
        page = tmp_path / "page.md"
        page.write_text("".join(parts))
        scripts = pages.scripts(page)
        for script in scripts:
            pages.run(script, Path(tempfile.mkdtemp(dir=tmp_path)))
        return len(scripts)

    return run


@pytest.mark.parametrize(
    "page",
    [
        block("python", "raise KeyError"),
        block("sh", "false\ntrue"),
        block("sh", "false", mark="not run"),  # with no reason
        block("sh", "false", mark="not run: only this one") + block("sh", "false"),
        block("sh", "touch made") + block("sh", "test -e made"),
        IN_ORDER + block("sh", "false && true") + block("sh", "true"),
    ],
)
def test_a_broken_page_fails(run_page, page):
    with pytest.raises(pytest.fail.Exception, match="exited with 1"):
        run_page(page)


def test_marked_blocks_and_other_languages_are_only_shown(run_page):
    assert run_page(block("sh", "false", mark="not run: it fails"), block("text", "false")) == 0


def test_a_file_is_there_for_each_later_block(run_page):
    file = block("python", "answer = 42", mark="file: toy/facts.py")
    use = block("python", "from toy.facts import answer")
    assert run_page(file, use, block("sh", "grep 42 toy/facts.py")) == 2


def test_blocks_in_order_share_a_shell_whose_jobs_end_with_the_page(run_page, tmp_path):
    start = f"mkdir in; cd in; export WORD=hi\nsleep 600 &\necho $! > {tmp_path}/pid"
    check = "import os\nassert (os.getcwd()[-3:], os.environ['WORD']) == ('/in', 'hi')"
    assert run_page(IN_ORDER, block("sh", start), block("python", check)) == 1

    def job_ended():
        try:
            return psutil.Process(int((tmp_path / "pid").read_text())).status() == "zombie"
        except psutil.NoSuchProcess:
            return True

    wait_until(job_ended)


def test_a_page_can_install_a_package_and_leaves_no_trace(run_page):
    project = """
        build-system = {requires = ["hatchling"], build-backend = "hatchling.build"}
        project = {name = "docs-toy", version = "1"}
    """
    run_page(
        IN_ORDER,
        block("toml", project, mark="file: toy/pyproject.toml"),
        block("python", "", mark="file: toy/docs_toy/__init__.py"),
        block("sh", "pip install -e ./toy"),
        block("python", "import docs_toy, meshkit"),
    )
    assert importlib.util.find_spec("docs_toy") is None


def test_links_to_missing_files_and_headings_are_found(tmp_path):
    (tmp_path / "other.md").write_text("# The `run` command, again\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n[a](other.md#the-run-command-again) [b](#top) [c](https://example.invalid)\n\n"
        "| [d](gone.md) | [e](other.md#gone) | ![f](gone.png) |\n| - | - | - |\n"
    )
    assert pages.broken_links(page) == ["gone.md", "other.md#gone", "gone.png"]
