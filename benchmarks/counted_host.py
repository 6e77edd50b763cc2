"""`meshkit serve`, adding a byte to the file `$STATEMENTS` for each statement on its records."""

import os
from pathlib import Path

import sqlalchemy as sa

from meshkit_host.cli import main

if __name__ == "__main__":
    with Path(os.environ["STATEMENTS"]).open("ab", buffering=0) as tally:

        def count(statement):
            if not statement.startswith(("BEGIN", "COMMIT", "PRAGMA")):
                tally.write(b".")

        sa.event.listen(sa.Pool, "connect", lambda driver, _: driver.set_trace_callback(count))
        raise SystemExit(main())
