import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT, temporaryFolder } from "../action/harness.ts";
import { requireProgram } from "../support/tools.ts";

const { jobs } = parse(readFileSync(join(ROOT, ".github/workflows/python-checks.yml"), "utf8"));

/** Stands in for PyPI: a folder of wheels, each of which only leads to the program that is installed here. */
const MAKE_WHEELS = `
import os, shlex, sys, zipfile, pytest
def wheel(name, files):
    info = f"{name}-1.0.dist-info"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\\nName: {name}\\nVersion: 1.0\\n"
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    files[f"{info}/RECORD"] = "".join(f"{path},,\\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(f"{name}-1.0-py3-none-any.whl", "w") as archive:
        for path, text in files.items(): archive.writestr(path, text)
for seed in ("pip", "setuptools", "wheel"): wheel(seed, {})
wheel("tax", {"tax/__init__.py": "RATE = 2\\n", "tax/py.typed": ""})
wheel("pytest", {"pytest.pth": os.path.dirname(pytest.__path__[0])})
for program in sys.argv[1:]:
    name = os.path.basename(program)
    wheel(name, {f"{name}-1.0.data/scripts/{name}": f'#!/bin/sh\\nexec {shlex.quote(program)} "$@"\\n'})
`;

/** Runs a job's shell steps on a project in the folder `api`. `check` writes more files and repeats the last step. */
function install({ job, tool = jobs[job].env.TOOLS, files = {}, first }) {
  const root = realpathSync(temporaryFolder());
  const cwd = join(root, "api");
  const write = (contents) => {
    for (const [path, text] of Object.entries(contents)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
  };
  write({ "README.md": "", ...files });
  const python = requireProgram("python3");
  execFileSync(python, ["-c", MAKE_WHEELS, ...["poetry", "ruff", "pyright", "basedpyright"].map(requireProgram)], {
    cwd: root,
  });
  const env = {
    // The system's Python comes first, and is older than the tools' own, which the Poetry project asks for.
    PATH: [process.env.PATH, dirname(python)].join(delimiter),
    ...{ HOME: root, RUNNER_TEMP: root, GITHUB_WORKSPACE: root, GITHUB_ACTIONS: "true", CI: "true" },
    ...{ UV_OFFLINE: "1", UV_CONFIG_FILE: join(root, "uv.toml"), PYTHONDONTWRITEBYTECODE: "1" },
    ...{ TOOLS: tool, INSTALL: "", PYTHON_VERSION: "" },
  };
  writeFileSync(env.UV_CONFIG_FILE, `no-index = true\nfind-links = [${JSON.stringify(root)}]\n`);
  const run = (script) => {
    const { status, stdout, stderr } = spawnSync("bash", ["-eo", "pipefail", "-c", script], { cwd, env });
    return { status, output: `${stdout}${stderr}` };
  };
  const scripts = jobs[job].steps.flatMap((step) => step.run ?? []);
  const before = [...(first ? [first] : []), ...scripts.slice(0, -1)];
  for (const { status, output } of before.map(run)) expect(status, output).toBe(0);
  return (contents) => {
    write(contents);
    return run(scripts.at(-1));
  };
}

const MISTYPED = { source: "\ntotal: int = 'a'\n", annotation: /^::error file=api\/cart\.py,line=2,/gm };

test.each([
  { job: "ruff", tool: "ruff", source: "import os\n", annotation: /^::error .*file=.*api\/cart\.py,line=1/gm },
  { job: "pyright", tool: "pyright", ...MISTYPED },
  { job: "pyright", tool: "basedpyright", ...MISTYPED },
])("$tool fails with one annotation, and passes once mended", ({ job, tool, source, annotation }) => {
  const check = install({ job, tool, files: { "requirements.txt": "tax" } });
  const { status, output } = check({ "cart.py": source });
  expect([status, output.match(annotation)?.length], output).toEqual([1, 1]);
  const mended = check({ "cart.py": "import tax\n\ntotal = tax.RATE\n" });
  expect(mended.status, mended.output).toBe(0);
});

const POETRY = `[tool.poetry]
name = "shop"
version = "1.0"
packages = [{ include = "shop", from = "src" }]

[tool.poetry.dependencies]
python = "^3.14"
tax = { path = "../tax-1.0-py3-none-any.whl" }
`;

test("a Poetry project is installed, and pytest annotates a failure and a file that it cannot import", () => {
  const files = { "pyproject.toml": POETRY, "src/shop/__init__.py": "from tax import RATE\n" };
  const check = install({ job: "pytest", files });
  const rateIs = (rate) => ({
    "tests/test_tax.py": `import shop\n\ndef test_rate():\n    assert shop.RATE == ${rate}\n`,
  });
  expect(check(rateIs(3))).toEqual({
    status: 1,
    output: expect.stringMatching(/^::error file=api\/tests\/test_tax\.py,line=4::.*test_rate: assert 2 == 3/m),
  });
  expect(check(rateIs(2))).toEqual({ status: 0, output: expect.not.stringContaining("::error") });
  expect(check({ "tests/test_gone.py": "import gone\n" })).toEqual({
    status: 2,
    output: expect.stringMatching(/^::error file=api\/tests\/test_gone\.py,line=1::.*No module named 'gone'/m),
  });
});

test("a uv workspace is installed with its members and its group of tests", () => {
  const project = (name) => `[project]\nname = "${name}"\nversion = "1"\nrequires-python = ">=3.10"\n`;
  const files = {
    "pyproject.toml": `${project("shop")}[dependency-groups]\ntest = ["tax"]\n[tool.uv.workspace]\nmembers = ["cart"]\n`,
    "cart/pyproject.toml": `${project("basket")}[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n`,
    "cart/src/basket/__init__.py": "",
  };
  const check = install({ job: "pytest", files, first: "uv lock" });
  const { status, output } = check({ "tests/test_cart.py": "import basket, tax\n\ndef test_cart(): pass\n" });
  expect(status, output).toBe(0);
});
