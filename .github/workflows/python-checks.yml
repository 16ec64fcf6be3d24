# Produces the three checks that Legion's gate requires by default. Call it from a workflow that runs on pull_request.
name: Python checks

on:
  workflow_call:
    inputs:
      type-checker:
        description: pyright or basedpyright. The check is named pyright either way.
        type: string
        default: pyright
      python-version:
        description: The Python to use. By default, the one that the project asks for.
        type: string
        default: ""
      install:
        description: A command that installs the project into the active environment, in place of the detected one
        type: string
        default: ""
      working-directory:
        description: The folder that holds the project
        type: string
        default: "."
      runner:
        description: The label of the runner
        type: string
        default: ubuntu-latest

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  ruff:
    name: ruff
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 15
    permissions:
      contents: read
    env:
      TOOLS: ruff
    steps:
      - &checkout
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - &install
        name: Install the project
        working-directory: ${{ inputs.working-directory }}
        env:
          INSTALL: ${{ inputs.install }}
          PYTHON_VERSION: ${{ inputs.python-version }}
        run: |
          if ! command -v uv > /dev/null; then
            python3 -m venv "$RUNNER_TEMP/uv"
            "$RUNNER_TEMP/uv/bin/pip" install --quiet uv
            PATH="$PATH:$RUNNER_TEMP/uv/bin"
          fi
          if [ -z "$PYTHON_VERSION" ] && [ ! -f .python-version ] && [ -f pyproject.toml ]; then
            # uv does not read Poetry's own key, nor its ^, ~ and *. Anything more elaborate is left to python-version.
            PYTHON_VERSION=$(sed -nE '/^\[tool\.poetry\.dependencies\]/,/^\[/ {
              s/^python *= *"\^([0-9.]+)".*/>=\1/p
              s/^python *= *"~(3\.[0-9]+)[0-9.]*".*/\1/p
              s/^python *= *"(3(\.[0-9]+)+)(\.\*)?".*/\1/p
              s/^python *= *"(>=[0-9.]+(, *<=?[0-9.]+)?)".*/\1/p
            }' pyproject.toml)
          fi
          if [ -n "$PYTHON_VERSION" ]; then export UV_PYTHON="$PYTHON_VERSION"; fi
          export UV_PROJECT_ENVIRONMENT="$PWD/.venv" VIRTUAL_ENV="$PWD/.venv"
          uv venv --seed "$VIRTUAL_ENV"
          unset UV_PYTHON
          PATH="$VIRTUAL_ENV/bin:$PATH"

          # Gives the flag $2 for each entry of the table $1 that developers install.
          usual() {
            [ -f pyproject.toml ] || return 0
            sed -nE "/^\[$1\]/,/^\[/ s/^(dev|tests?|testing) *=.*/$2=\1/p" pyproject.toml
          }
          mapfile -t groups < <(usual dependency-groups --group)
          mapfile -t extras < <(usual project.optional-dependencies --extra)

          if [ -n "$INSTALL" ]; then
            bash -eo pipefail -c "$INSTALL"
          elif [ -f uv.lock ]; then
            uv sync --locked --all-packages "${groups[@]}" "${extras[@]}" --python "$VIRTUAL_ENV/bin/python"
          elif [ -f poetry.lock ] || grep -qs '^\[tool\.poetry' pyproject.toml; then
            uv tool run poetry install --no-interaction
          else
            wanted=()
            for file in requirements.txt requirements[-_]{dev,test}.txt {dev,test}[-_]requirements.txt; do
              if [ -f "$file" ]; then wanted+=(--requirements "$file"); fi
            done
            if [ -f setup.py ] || grep -qs '^\[build-system\]' pyproject.toml; then
              wanted+=(--editable '.[dev,test,tests]')
            elif grep -qs '^\[project\]' pyproject.toml; then
              wanted+=(--requirements pyproject.toml --all-extras)
            fi
            wanted+=("${groups[@]}")
            if [ "${#wanted[@]}" -gt 0 ]; then uv pip install "${wanted[@]}"; fi
          fi

          # A tool that the project has pinned stays at that version.
          read -ra tools <<< "$TOOLS"
          uv pip install "${tools[@]}"

      - name: Lint
        working-directory: ${{ inputs.working-directory }}
        run: .venv/bin/ruff check --no-fix --output-format=github .

  pyright:
    name: pyright
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 30
    permissions:
      contents: read
    env:
      TOOLS: ${{ inputs.type-checker }}
    steps:
      - name: Check the choice of type checker
        run: |
          if [ "$TOOLS" != pyright ] && [ "$TOOLS" != basedpyright ]; then
            echo "::error::Set type-checker to pyright or basedpyright."
            exit 1
          fi
      - *checkout
      - *install
      - name: Check types
        working-directory: ${{ inputs.working-directory }}
        run: |
          status=0
          ".venv/bin/$TOOLS" --pythonpath .venv/bin/python --outputjson > "$RUNNER_TEMP/types.json" || status=$?
          .venv/bin/python -I - "$RUNNER_TEMP/types.json" << 'PYTHON'
          import json, os, sys

          def escape(text, also=""):
              return "".join(f"%{ord(c):02X}" if c in "%\r\n" + also else c for c in text)

          output = open(sys.argv[1], encoding="utf-8").read()
          if "generalDiagnostics" not in output:
              sys.exit(f"The type checker gave no report.\n{output}")
          # On its first run, pyright's installer may print lines of its own before the report.
          report, _ = json.JSONDecoder().raw_decode(output[("\n" + output).rindex("\n{\n"):])
          for found in report["generalDiagnostics"]:
              level = found["severity"] if found["severity"] in ("error", "warning") else "notice"
              path = os.path.relpath(found["file"], os.environ["GITHUB_WORKSPACE"])
              line = found.get("range", {}).get("start", {}).get("line", 0) + 1
              where = f"file={escape(path, ':,')},line={line},title={found.get('rule', 'pyright')}"
              message = f"{path}:{line}: {found['message']}"
              print(f"::{level} {where}::{escape(message)}")
          print("{errorCount} errors and {warningCount} warnings in {filesAnalyzed} files".format(**report["summary"]))
          PYTHON
          exit "$status"

  pytest:
    name: pytest
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      TOOLS: pytest
    steps:
      - *checkout
      - *install
      - name: Test
        working-directory: ${{ inputs.working-directory }}
        run: |
          mkdir -p "$RUNNER_TEMP/plugins"
          cat > "$RUNNER_TEMP/plugins/legion_annotations.py" << 'PYTHON'
          import os

          def escape(text, also=""):
              return "".join(f"%{ord(c):02X}" if c in "%\r\n" + also else c for c in text)

          def pytest_terminal_summary(terminalreporter, config):
              for report in terminalreporter.getreports("error") + terminalreporter.getreports("failed"):
                  file, line, _ = report.location
                  path = os.path.relpath(config.rootpath / file, os.environ["GITHUB_WORKSPACE"])
                  crash = getattr(report.longrepr, "reprcrash", None)
                  line = crash.lineno if crash and crash.path == str(config.rootpath / file) else (line or 0) + 1
                  message = f"{report.nodeid}: {crash.message if crash else report.longreprtext[-2000:]}"
                  terminalreporter.write_line(f"::error file={escape(path, ':,')},line={line}::{escape(message)}")
          PYTHON
          export PATH="$PWD/.venv/bin:$PATH" PYTHONPATH="$RUNNER_TEMP/plugins${PYTHONPATH:+:$PYTHONPATH}"
          python -m pytest -p legion_annotations
