const SIGNATURE = "def split(";

const GUARD = `    if people < 1:
        raise ValueError("a bill needs at least one person")
`;
const EVEN = `    return [cents // people] * people
`;
const WITH_REMAINDER = `    share, leftover = divmod(cents, people)
    return [share + 1 if i < leftover else share for i in range(people)]
`;

const TESTS = `from bill import split


def test_even_split() -> None:
    assert split(900, 3) == [300, 300, 300]


def test_shares_add_up() -> None:
    assert sum(split(1000, 3)) == 1000
`;
const GUARD_TEST = `

def test_nobody_to_pay() -> None:
    with pytest.raises(ValueError):
        split(1000, -1)
`;

const holds = (claim) => `python3 -c 'from bill import split; s = split(1000, 3); print(s); assert ${claim}'`;

export const python = {
  evidence: { whole: holds("sum(s) == 1000"), fair: holds("max(s) - min(s) <= 1") },
  source: "bill.py",
  test: "tests/test_split.py",
  signature: SIGNATURE,
  gap: "\n\n",
  sumTest: "test_shares_add_up",
  remainder: /divmod/,
  guard: /if people < 1/,
  code: ({ remainder, guard }) => `${SIGNATURE}cents: int, people: int) -> list[int]:
    """Return each person's share of a bill."""
${guard ? GUARD : ""}${remainder ? WITH_REMAINDER : EVEN}`,
  tests: ({ guard }) => (guard ? `import pytest\n\n${TESTS}${GUARD_TEST}` : TESTS),
};
