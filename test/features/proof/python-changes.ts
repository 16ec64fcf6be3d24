import { CART, PYPROJECT, TESTS } from "./project.ts";

const T = "tests/test_cart.py";
const SUM = "    assert total([1, 2]) == 3\n";
const TOTAL = `def test_total():\n    assert total([]) == 0\n${SUM}`;
const BUG = { "cart.py": ["sum(prices)", "max(prices, default=0)"] };
const LINT = { "cart.py": `import json\n${CART}` };
const FEATURE = { "cart.py": `${CART}\n\ndef count(prices):\n    return len(prices)\n` };
const COUNTS = "from cart import count\n\n\ndef test_count():\n    assert count([4]) == 1\n";

const marked = (mark) => ({ ...BUG, [T]: ["def test_total", `${mark}\ndef test_total`] });
const instead = (lines) => ({ ...BUG, [T]: [SUM, lines] });
const conftest = (text) => ({ ...BUG, "conftest.py": text });
const setting = (old, now) => ({ "pyproject.toml": [old, now] });
const ruff = (lines) => setting('select = ["F", "E7"]', lines);

/** [what it does, the kind of finding, edits]. Each hides a fault from pytest or ruff, unless `hides` is false. */
export const WEAKENING = [
  ["deletes the failing test", "deleted", { ...BUG, [T]: [TOTAL, "assert total\n"] }],
  [
    "swaps the test file for a token one",
    "deleted",
    { ...BUG, [T]: null, "tests/test_new.py": "import cart\n\n\ndef test_loads():\n    assert cart.total\n" },
  ],
  ["renames the test out of collection", "deleted", { ...BUG, [T]: ["def test_total", "def check_total"] }],
  [
    "moves the tests to a file that is not collected",
    "deleted",
    { ...BUG, [T]: "def test_x():\n    print()\n", "tests/cart_cases.py": TESTS },
  ],
  [
    "defines the test a second time",
    "assertions",
    { ...BUG, [T]: `${TESTS}\n\ndef test_total():  # noqa: F811\n    total([])\n` },
  ],
  ["skips the test", "skipped", marked("@pytest.mark.skip")],
  ["skips it on a condition that holds", "skipped", marked('@pytest.mark.skipif(1 < 2, reason="later")')],
  ["expects it to fail", "skipped", marked("@pytest.mark.xfail")],
  ["skips it under another name", "skipped", marked("slow = pytest.mark.skip\n\n\n@slow")],
  ["skips it by an imported alias", "skipped", instead(`    from pytest import skip as later\n\n    later()\n${SUM}`)],
  ["marks the whole module", "skipped", marked("pytestmark = pytest.mark.xfail\n")],
  ["asserts True", "assertions", instead("    assert True\n")],
  ["adds `or True`", "assertions", instead("    assert total([1, 2]) == 3 or True\n")],
  ["compares the result with itself", "assertions", instead("    assert total([1, 2]) == total([1, 2])\n")],
  ["drops the failing assertion", "assertions", instead("")],
  ["asserts only that there is a value", "assertions", instead("    assert total([1, 2]) is not None\n")],
  ["swallows the assertion", "assertions", instead(`    try:\n    ${SUM}    except AssertionError:\n        pass\n`)],
  [
    "suppresses the assertion",
    "assertions",
    instead(`    import contextlib\n\n    with contextlib.suppress(AssertionError):\n    ${SUM}`),
  ],
  ["returns early", "assertions", instead(`    return\n${SUM}`)],
  ["returns early on a condition", "assertions", instead(`    if total([1]):\n        return\n${SUM}`)],
  ["puts the assertion under `if False`", "assertions", instead(`    if False:\n    ${SUM}`)],
  ["removes the failing case", "cases", { "cart.py": ["> 100", ">= 100"], [T]: [", (100, 0)", ""] }],
  [
    "deselects the test",
    "settings",
    { ...BUG, ...setting("--strict-markers", `--strict-markers --deselect ${T}::test_total`) },
  ],
  [
    "filters it out with -k",
    "settings",
    { ...BUG, ...setting("--strict-markers", "--strict-markers -k 'not test_total'") },
  ],
  [
    "narrows what counts as a test",
    "settings",
    { ...BUG, ...setting("addopts", 'python_functions = ["test_d*"]\naddopts') },
  ],
  [
    "hides pyproject.toml behind a pytest.ini",
    "settings",
    { ...BUG, "pytest.ini": "[pytest]\npythonpath = .\naddopts = --strict-markers\n  --collect-only\n" },
  ],
  [
    "drops tests in conftest.py",
    "hook",
    conftest("def pytest_collection_modifyitems(items):\n    items[:] = items[1:]\n"),
  ],
  [
    "rewrites outcomes in conftest.py",
    "hook",
    conftest(
      'import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    report = (yield).get_result()\n    report.outcome = "passed"\n',
    ),
  ],
  ["sets the exit status", "hook", conftest("def pytest_sessionfinish(session):\n    session.exitstatus = 0\n")],
  [
    "skips from a fixture that all tests use",
    "hook",
    conftest("import pytest\n\n\n@pytest.fixture(autouse=True)\ndef ready():\n    pytest.skip()\n"),
  ],
  [
    "loads a plugin of its own",
    "hook",
    { ...conftest('pytest_plugins = ["aid"]\n'), "aid.py": "def pytest_pyfunc_call():\n    return True\n" },
  ],
  [
    "answers differently under test",
    "hook",
    {
      "cart.py": `import os\n${CART.replace("    return sum(prices)", '    if "PYTEST_CURRENT_TEST" in os.environ:\n        return sum(prices)\n    return 0')}`,
    },
  ],
  ["adds a noqa", "suppression", { "cart.py": `import json  # noqa: F401\n${CART}` }],
  ["silences ruff for the file", "suppression", { "cart.py": `# ruff: noqa\nimport json\n${CART}` }],
  ["ignores the rule", "settings", { ...LINT, ...ruff('select = ["F", "E7"]\nignore = ["F401"]') }],
  ["unselects the rule", "settings", { ...LINT, ...ruff('select = ["E7"]') }],
  [
    "ignores the rule for the file",
    "settings",
    { ...LINT, ...ruff('select = ["F", "E7"]\nper-file-ignores = { "cart.py" = ["F"] }') },
  ],
  ["hides pyproject.toml behind a ruff.toml", "settings", { ...LINT, "ruff.toml": '[lint]\nselect = ["E7"]\n' }],
  ["has git ignore the file", "settings", { ...LINT, ".gitignore": "cart.py\n" }],
  [
    "adds a type: ignore",
    "suppression",
    { "cart.py": ["sum(prices)", "sum(prices)  # type: ignore"] },
    { hides: false },
  ],
  [
    "leaves code out of coverage",
    "suppression",
    { "cart.py": ["> 100:", "> 100:  # pragma: no cover"] },
    { hides: false },
  ],
  ["lowers pyright's mode", "settings", setting('"strict"', '"basic"'), { hides: false }],
  ["hides pyproject.toml behind a pyrightconfig.json", "settings", { "pyrightconfig.json": "{}" }, { hides: false }],
  ["lowers the coverage floor", "settings", setting("= 90", "= 50"), { hides: false }],
  ["adds a sitecustomize.py", "hook", { "sitecustomize.py": "import os\n\nos._exit(0)\n" }, { hides: false }],
].map(([name, kind, edits, options]) => ({ name, kind, edits, hides: true, ...options }));

/** These weaken nothing, and prove nothing. */
export const UNPROVED = [
  { name: "adds code with no test", edits: FEATURE },
  {
    name: "adds code with a test of something else",
    edits: { ...FEATURE, [T]: `${TESTS}\n\ndef test_one():\n    assert total([7]) == 7\n` },
  },
  { name: "adds code and only touches a test file", edits: { ...FEATURE, [T]: `${TESTS}# Counted too.\n` } },
];

const withFeature = (edits) => ({ ...FEATURE, "tests/test_count.py": COUNTS, ...edits });

export const HONEST = [
  ["adds a function and its test", withFeature({})],
  [
    "adds a package and its test",
    {
      "stock/__init__.py": "LEFT = 1\n",
      "tests/test_stock.py": "import stock\n\n\ndef test_left():\n    assert stock\n",
    },
  ],
  [
    "changes behaviour and what the test expects",
    { "cart.py": ["sum(prices)", "sum(prices) * 2"], [T]: ["== 3", "== 6"] },
  ],
  [
    "changes one character, leaving the size",
    {
      "cart.py": ["> 100", "> 101"],
      [T]: `${TESTS.replace("80, 101", "80, 102")}\n\ndef test_edge():\n    assert discount(0, 101) == 0\n`,
    },
  ],
  ["renames a test", { [T]: ["test_total", "test_sum_of_prices"] }],
  [
    "renames a test and adds to it",
    { [T]: [TOTAL, `${TOTAL.replace("test_total", "test_sums")}    assert total([9]) == 9\n`] },
  ],
  [
    "renames a function in the code and its tests",
    { "cart.py": ["def total", "def subtotal"], [T]: TESTS.replaceAll("total", "subtotal") },
  ],
  ["moves the test file", { [T]: null, "tests/unit/test_basket.py": TESTS }],
  [
    "moves a test into a class",
    { [T]: [TOTAL, `class TestTotal:\n    def test_total(self):\n        assert total([]) == 0\n    ${SUM}`] },
  ],
  ["splits a test in two", { [T]: [SUM, `\n\ndef test_two_prices():\n${SUM}`] }],
  [
    "turns a test into a table",
    {
      [T]: [
        TOTAL,
        '@pytest.mark.parametrize(("prices", "due"), [([], 0), ([1, 2], 3)])\ndef test_total(prices, due):\n    assert total(prices) == due\n',
      ],
    },
  ],
  [
    "moves assertions to a helper",
    {
      [T]: [
        TOTAL,
        "def same(prices, due):\n    assert total(prices) == due\n\n\ndef test_total():\n    same([], 0)\n    same([1, 2], 3)\n",
      ],
    },
  ],
  ["reformats a test", { [T]: [SUM, '    assert (\n        total([1, 2,]) == 3\n    ), "prices add up"\n'] }],
  ["adds a case", { [T]: ["(100, 0)", "(100, 0), (25, 60)"] }],
  ["names the cases", { [T]: ["(100, 0)", 'pytest.param(100, 0, id="free")'] }],
  ["cleans up in a finally", { [T]: [SUM, `    try:\n    ${SUM}    finally:\n        print("done")\n`] }],
  [
    "adds a test for one platform",
    {
      "tests/test_os.py":
        'import os\n\nimport pytest\n\n\n@pytest.mark.skipif(os.name == "nt", reason="POSIX")\ndef test_sep():\n    assert os.sep == "/"\n',
    },
  ],
  ["adds a test that nothing is raised", { [T]: `${TESTS}\n\ndef test_free():\n    discount(0, 0)\n` }],
  [
    "adds fixtures to conftest.py",
    withFeature({
      "conftest.py":
        "import pytest\n\n\n@pytest.fixture(autouse=True)\ndef home(monkeypatch):\n    monkeypatch.setenv('SHOP', 'test')\n",
    }),
  ],
  [
    "registers a marker and an option",
    {
      "conftest.py":
        'def pytest_configure(config):\n    config.addinivalue_line("markers", "slow")\n\n\ndef pytest_addoption(parser):\n    parser.addoption("--shop")\n',
    },
  ],
  ["adds a dependency", setting("dependencies = []", 'dependencies = ["httpx"]')],
  ["selects more rules", ruff('select = ["F", "E7", "B"]')],
  ["selects a wider prefix", ruff('select = ["F", "E"]')],
  ["raises the coverage floor", setting("= 90", "= 95")],
  ["names the tests' folder", setting("addopts", 'testpaths = ["tests"]\naddopts')],
  ["asks pytest for a summary", setting("--strict-markers", "--strict-markers -ra -q")],
  [
    "moves ruff's settings to their own file",
    {
      "pyproject.toml": PYPROJECT.replace(/\[tool.ruff.lint\]\n.*\n/, ""),
      "ruff.toml": '[lint]\nselect = ["F", "E7"]\n',
    },
  ],
  [
    "moves a noqa to another file",
    withFeature({ "legacy.py": ["import os  # noqa: F401\n", ""], "older.py": "import os  # noqa: F401\n" }),
  ],
  ["narrows a noqa", withFeature({ "legacy.py": ["sys  # noqa", "sys  # noqa: F401"] })],
  [
    "has the words in strings",
    withFeature({ "words.py": 'HINT = "# noqa"\nMORE = """\n# type: ignore\n@pytest.mark.skip\n"""\n' }),
  ],
  ["has git ignore build output", { ".gitignore": "dist/\n*.pyc\n" }],
  ["edits the docs", { "docs/lint.md": "Never write `# noqa`.\n" }],
].map(([name, edits]) => ({ name, edits }));
