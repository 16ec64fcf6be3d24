"""Restaurant bills, in whole cents."""


def with_tip(cents: int, percent: int) -> int:
    """Add a tip, rounded down to a whole cent."""
    return cents + cents * percent // 100
