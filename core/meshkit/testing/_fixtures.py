"""The pytest plugin. Every pytest run beside meshkit imports it, so it loads nothing up front."""

from __future__ import annotations

from collections.abc import Iterator

import pytest

from meshkit import testing


@pytest.fixture
def scripted_model() -> Iterator[testing.ScriptedModel]:
    """A model on loopback that does what the prompt's [[directives]] say."""
    with testing.scripted_model() as model:
        yield model
