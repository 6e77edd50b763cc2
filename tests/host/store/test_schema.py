"""Row types: mypy and the database read one declaration."""

import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa

from meshkit_host._rules.access import deciding
from meshkit_host._store.schema import typed
from meshkit_host._store.tables.members import MemberRow, members


def test_a_join_must_select_exactly_the_columns_of_its_row_type():
    with pytest.raises(TypeError, match="disagree on rank"):
        typed(MemberRow, sa.select(members, members.c.seq.label("rank")))


def test_a_misspelt_column_in_the_permission_check_fails_mypy(tmp_path):
    pytest.importorskip("mypy")
    source = Path(deciding.__file__).read_text()
    (tmp_path / "deciding.py").write_text(source.replace("bound.role", "bound.rolle"))
    # Only the store and the bindings are read in full, which keeps this to a second or two.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = skip\nignore_missing_imports = True\n"
        f"mypy_path = {Path(deciding.__file__).parents[3]}\n"
        "[mypy-meshkit_host._store.*,meshkit_host._rules.teams.bindings]\nfollow_imports = silent\n"
    )
    check = [sys.executable, "-m", "mypy", "--no-site-packages", "deciding.py"]
    report = subprocess.run(check, cwd=tmp_path, capture_output=True, text=True).stdout
    assert '"BoundRow" has no attribute "rolle"' in report
