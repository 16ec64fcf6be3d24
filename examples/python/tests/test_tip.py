from bill import with_tip


def test_tip_is_rounded_down() -> None:
    assert with_tip(999, 10) == 1098
