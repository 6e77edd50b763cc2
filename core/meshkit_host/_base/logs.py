"""Structured logs. They hold ids, counts and kinds, and never what anybody said."""

import json
import logging
import traceback
from datetime import UTC, datetime

log = logging.getLogger("meshkit.host")


def report(what: str, *, level: int = logging.INFO, **fields: str | float | None) -> None:
    log.log(level, what, extra={"fields": fields})


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if error := record.exc_info and record.exc_info[1]:
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            # Not its text, which may quote a prompt or a secret.
            frames = traceback.extract_tb(error.__traceback__)
            entry["error"] = type(error).__name__
            entry["trace"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(entry)
