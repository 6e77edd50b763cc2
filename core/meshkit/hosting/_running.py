"""The parts of a running host that live in the layers below."""

from meshkit._embedding.runtime import Runtime
from meshkit._journal.answers import answer_to
from meshkit._journal.epoch import Epoch
from meshkit._journal.protocol import Batch, Journal, StoredEvent
from meshkit._journal.sqlite import SqliteJournal
from meshkit._reading.feed import Feed
from meshkit._runner.calls import TurnState
from meshkit._runner.ends import diagnose
from meshkit._runner.listener import Listener
from meshkit._runner.prices import load_prices
from meshkit._runner.provider_process import ProviderProcess
from meshkit._runner.recovery import end_open_turn
from meshkit._schema.carryover import Carryover
from meshkit._system.process import Deadline

__all__ = [
    "Batch",
    "Carryover",
    "Deadline",
    "Epoch",
    "Feed",
    "Journal",
    "Listener",
    "ProviderProcess",
    "Runtime",
    "SqliteJournal",
    "StoredEvent",
    "TurnState",
    "answer_to",
    "diagnose",
    "end_open_turn",
    "load_prices",
]
