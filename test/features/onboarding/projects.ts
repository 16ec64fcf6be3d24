const CI = `name: CI
on: [push, pull_request]
permissions: {}
jobs:
  lint:
    runs-on: ubuntu-latest
    steps: [{ run: pnpm lint }]
  test:
    name: test (\${{ matrix.node }})
    runs-on: ubuntu-latest
    strategy: { matrix: { node: [22, 24] } }
    steps: [{ run: pnpm test }]
  deploy:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    steps: [{ run: pnpm deploy }]
`;

export const PROJECTS = {
  uv: { "pyproject.toml": '[project]\nname = "shop"\n', "uv.lock": "version = 1\n", "tests/test_cart.py": "" },
  poetry: { "pyproject.toml": '[tool.poetry]\nname = "shop"\n', "poetry.lock": "", "tests/test_cart.py": "" },
  pnpm: {
    "package.json": '{ "private": true, "devDependencies": { "vitest": "4" } }',
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    "pnpm-lock.yaml": "",
    "packages/cart/tsconfig.json": "{}",
    "packages/cart/src/cart.test.ts": "",
    ".github/workflows/ci.yml": CI,
  },
  empty: {},
};
