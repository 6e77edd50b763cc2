"""Estimating what tokens cost, where the provider doesn't say."""

import functools
from typing import NamedTuple

from msgspec.structs import replace

from meshkit._schema.events import Usage

_SAMPLE = 1000
_LONGEST_NAME = 200


class Rates(NamedTuple):
    """US dollars for one token."""

    input: float
    cache_read: float
    cache_write: float
    output: float


def priced(usage: Usage, model: str | None) -> Usage:
    """Return the usage with an estimated cost, if it has none and the model's price is known."""
    if usage.cost_usd or not usage.total or not model or (rates := rates_of(model)) is None:
        return usage
    fresh = max(0, usage.input - usage.cache_read - usage.cache_write)
    counts = (fresh, usage.cache_read, usage.cache_write, usage.output)
    cost = sum(count * rate for count, rate in zip(counts, rates, strict=True))
    return replace(usage, cost_usd=round(cost, 9), cost_estimated=True)


def load_prices() -> None:
    """Load the price list, which blocks for a while once. Call it in a thread, ahead of need."""
    rates_of("")


@functools.lru_cache(maxsize=256)
def rates_of(model: str) -> Rates | None:
    """Return a model's list prices for a request of ordinary length, or None if they are unknown.

    A turn's tokens are many requests' together, so pricing them as one would take the higher rate
    that some vendors charge for a very long one.
    """
    import genai_prices

    name = model.rpartition("/")[2][:_LONGEST_NAME]  # Some providers put the vendor first.
    samples = [
        genai_prices.Usage(input_tokens=_SAMPLE),
        genai_prices.Usage(input_tokens=_SAMPLE, cache_read_tokens=_SAMPLE),
        genai_prices.Usage(input_tokens=_SAMPLE, cache_write_tokens=_SAMPLE),
        genai_prices.Usage(output_tokens=_SAMPLE),
    ]
    try:
        prices = [genai_prices.calc_price(sample, name).total_price for sample in samples]
    except LookupError:
        return None
    return Rates(*(float(price) / _SAMPLE for price in prices))
