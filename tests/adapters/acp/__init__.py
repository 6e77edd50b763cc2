import pytest

pytest.register_assert_rewrite(
    *(f"{__name__}.{name}" for name in ("fault_checks", "gate_checks", "meaning_checks", "vendors"))
)
