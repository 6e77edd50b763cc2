"""`meshkit serve`, adding a byte to the file `$STATEMENTS` for each statement on its records."""

import os
from pathlib import Path

import sqlalchemy as sa

from meshkit_host.cli import main

if __name__ == "__main__":
    with Path(os.environ["STATEMENTS"]).open("ab", buffering=0) as tally:

        @sa.event.listens_for(sa.Engine, "before_cursor_execute")
        def count(_connection, _cursor, statement, *_):
            if not statement.startswith("BEGIN"):
                tally.write(b".")

        raise SystemExit(main())
