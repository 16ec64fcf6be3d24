import { readFileSync } from "node:fs";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { messageOf, UserError } from "../errors.ts";
import { PACKAGE_ROOT } from "../sandbox/package-root.ts";
import { EXIT, WrongCall } from "./exit.ts";
import { createOutput } from "./output.ts";

// Known before parsing, so that a call that does not parse is answered in JSON too.
const args = process.argv.slice(2);
const json = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).includes("--json");
const output = createOutput({ json });
const { version } = JSON.parse(readFileSync(new URL("package.json", PACKAGE_ROOT), "utf8"));

function addCheck(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, command] = /^\s*([^=]*[^=\s])\s*=\s*(\S.*)$/s.exec(text) ?? [];
  if (!name || !command) throw new InvalidArgumentError('Write it as NAME=COMMAND, such as "test=npm test".');
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`The check ${name} is given twice.`);
  return { ...earlier, [name]: command };
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number, 1 or more.");
  return Number(text);
}

function positive(text: string): number {
  if (!Number.isFinite(Number(text)) || Number(text) <= 0) throw new InvalidArgumentError("Give a number above zero.");
  return Number(text);
}

const CONFIG_HELP = "use FILE in place of the repository's .github/legion.yml";
const CHECK_HELP = "run COMMAND in a checkout of each head, as the check NAME (repeatable)";

const program = new Command("legion")
  .description("Takes an issue to a checked, independently reviewed, approved and merged pull request.")
  .version(json ? JSON.stringify({ version }) : version)
  .option("--json", "print one line of JSON, and send progress to standard error")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("Add --help to see how to call it.")
  .addHelpText("after", "\nNew here? `legion try` shows the whole way on an example, with no key or account.")
  .addHelpText("afterAll", "\nExit status: 0 for success, 1 for a result that is not, 2 for a wrong call.")
  .exitOverride();

// Each command is imported when it is called, so that the quick ones do not load the server.
program
  .command("try")
  .summary("take one goal to its end in a local sandbox")
  .description(
    "Takes one goal to its end in a local sandbox. Your working tree and branches stay as they are, " +
      "and a merged result arrives as a new branch.",
  )
  .argument("[GOAL]", "what to build; without one, scripted agents work on an example issue")
  .addOption(
    new Option("--example <NAME>", "the example to show: one issue, or a goal that becomes a graph of four").choices([
      "issue",
      "graph",
    ]),
  )
  .option("--repo <DIR>", "work on a copy of this git repository's HEAD (default: an example project)")
  .option("--config <FILE>", CONFIG_HELP)
  .option("--check <NAME=COMMAND>", CHECK_HELP, addCheck)
  .option("-y, --yes", "approve the requirements and the merge; overrules nothing")
  .addHelpText("after", '\nExample:\n  legion try "Add a --quiet flag" --repo . --check "test=npm ci && npm test"')
  .action(async (goal, options) => {
    const { tryGoal } = await import("./try.ts");
    process.exitCode = await tryGoal({ ...options, goal }, output);
  });

program
  .command("sandbox")
  .summary("serve a local GitHub, Linear and the App")
  .description("Serves a local GitHub, a local Linear and the App on a copy of a repository, until interrupted.")
  .requiredOption("--repo <DIR>", "the git repository whose HEAD is copied")
  .option("--config <FILE>", CONFIG_HELP)
  .option("--check <NAME=COMMAND>", CHECK_HELP, addCheck)
  .option("--no-ci", "report no checks; create check runs yourself with the ci token")
  .action(async (options) => {
    const { serveSandbox } = await import("./sandbox.ts");
    process.exitCode = await serveSandbox(options, output);
  });

program
  .command("init")
  .summary("write a repository's config and workflows")
  .description("Writes .github/legion.yml and the workflows, fitted to the repository. It overwrites nothing.")
  .option("--repo <DIR>", "the git repository (default: this one)")
  .option("--app-url <URL>", "the App's public address (default: LEGION_PUBLIC_URL)")
  .option(
    "--source <OWNER/NAME@REF>",
    "the copy of Legion that workflows call (default: LEGION_SOURCE, or its git remote)",
  )
  .action(async (options) => {
    const { init } = await import("./init.ts");
    process.exitCode = await init(options, output);
  });

program
  .command("doctor")
  .summary("find what is wrong with an installation")
  .description("Examines the App and its repositories, and gives each problem's remedy. Run it where the App runs.")
  .argument("[OWNER/NAME]", "one repository (default: all that the App is installed on)")
  .option("--no-probe", "start no Actions run to try the OIDC claim, the model keys, set-up and the tests")
  .action(async (repository, options) => {
    const { doctor } = await import("./doctor.ts");
    process.exitCode = await doctor({ ...options, repository }, output);
  });

const config = program.command("config").description("work with a repository's .github/legion.yml");

config
  .command("schema")
  .description("print the config's JSON Schema, for editors")
  .action(async () => {
    const { configJsonSchema } = await import("../config/json-schema.ts");
    const { FEATURES } = await import("../features.ts");
    process.stdout.write(`${JSON.stringify(configJsonSchema(FEATURES), null, json ? 0 : 2)}\n`);
  });

config
  .command("check")
  .description("report each error in a config, with its line")
  .argument("[FILE]", "the config (default: .github/legion.yml, or .yaml)")
  .action(async (file) => {
    const { checkConfig } = await import("./config-check.ts");
    process.exitCode = await checkConfig(file, output);
  });

program
  .command("index")
  .summary("index a codebase, or ask about it")
  .description("Indexes a working tree's imports, tests, public names and history. Paths are relative to DIR.")
  .option("--repo <DIR>", "the folder to index (default: this one)")
  .option("--dependants <PATH...>", "what imports these files")
  .option("--dependencies <PATH...>", "what these files import")
  .option("--depth <N>", "how many imports to follow (default: 1)", wholeNumber)
  .option("--tests <PATH...>", "the tests that cover these files")
  .option("--api <PATH...>", "the public names of these files, with signatures")
  .option("--users <SYMBOL>", "the files that use a top-level name")
  .option("--callers <SYMBOL>", "each line that uses a function, a type or a method, such as Cart.total")
  .option("--in <PATH>", "with --users or --callers: the file that has the name")
  .option("--diff [REV]", "the symbols changed since REV (default: HEAD), and the callers left behind")
  .option("--trace <FILE>", "where a log's stack frames are in this code (- reads standard input)")
  .option("--coverage <FILE>", "what a coverage report says: alone, or with --tests, --callers or --diff")
  .option("--contracts [PATH...]", "the API operations of these files, or all, with their servers and callers")
  .option("--hotspots", "the files that changed most often")
  .option("--companions <PATH...>", "what tends to change with these files")
  .option("--impact <PATH...>", "what a change to just these files may overlook")
  .option("--lessons [PATH...]", "the lessons that bear on these files, or all of them")
  .option("--words <TEXT>", "with --lessons: the words of an issue")
  .option("--limit <N>", "the most results of a question (default: 30)", wholeNumber)
  .option("--no-cache", "parse every file, and keep nothing")
  .addHelpText("after", "\nExample:\n  legion index --dependants shop/cart.py --depth 2")
  .action(async (options) => {
    const { runIndex } = await import("./index-command.ts");
    process.exitCode = await runIndex(options, output);
  });

program
  .command("serve")
  .summary("run the App")
  .description(
    "Runs the App. Its settings come from the environment, and from .env if there is one. With no credentials, it serves a page that creates them.",
  )
  .action(async () => {
    const { serve } = await import("./serve.ts");
    process.exitCode = await serve(output);
  });

program
  .command("setup")
  .summary("print a link to the set-up page")
  .description(
    "Prints a one-time link to the page that shows where the installation stands, and changes it. Run it where the App runs.",
  )
  .action(async () => {
    const { setup } = await import("./setup.ts");
    process.exitCode = await setup(output);
  });

program
  .command("status")
  .summary("show the work in flight, and what it has cost")
  .description("Shows the work in flight and the costs, from the App's store. Run it where the App runs.")
  .addOption(new Option("--by <GROUPING>", "show only these costs").choices(["task", "step", "model", "label"]))
  .option("--days <N>", "how far back the costs go", positive, 30)
  .addOption(new Option("--csv", "print the costs as CSV").conflicts("json"))
  .action(async (options) => {
    const { showStatus } = await import("./status.ts");
    process.exitCode = await showStatus(options, output);
  });

program
  .command("migrate")
  .summary("move a SQLite installation to PostgreSQL")
  .description("Copies all data from LEGION_DATA_DIR into the empty database at DATABASE_URL. Stop the App first.")
  .action(async () => {
    const { migrate } = await import("./migrate.ts");
    process.exitCode = await migrate(output);
  });

const SWITCHES = [
  ["pause", "paused", "let running workers finish, and begin nothing new"],
  ["kill", "killed", "the kill switch: cancel the runs too, and stop every merge"],
  ["resume", "on", "undo pause or kill"],
] as const;
for (const [name, state, description] of SWITCHES) {
  program
    .command(name)
    .description(description)
    .option("--repo <OWNER/NAME>", "only this repository (default: everything)")
    .action(async (options) => {
      const { throwSwitch } = await import("./switch.ts");
      process.exitCode = await throwSwitch(state, options, output);
    });
}

program
  .command("backup")
  .summary("copy the App's database")
  .description("Copies the database in LEGION_DATA_DIR to a new file. The App may run meanwhile.")
  .argument("<FILE>", "the file to create")
  .action(async (file) => {
    const { runBackup } = await import("./backup.ts");
    process.exitCode = await runBackup(file, output);
  });

function report(error: unknown): number {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return EXIT.success;
    output.result({ error: error.code === "commander.help" ? "Name a command." : error.message });
    return EXIT.wrongCall;
  }
  output.problem(error instanceof Error && !(error instanceof UserError) ? String(error.stack) : messageOf(error));
  output.result({ error: messageOf(error) });
  return error instanceof WrongCall ? EXIT.wrongCall : EXIT.failure;
}

try {
  // The list of features loads the whole server, which the commands above can do without.
  const called = args.find((word) => !word.startsWith("-"));
  const asksVersion = args.includes("--version") || args.includes("-V");
  if (!asksVersion && !program.commands.some((command) => command.name() === called))
    (await import("./feature-commands.ts")).addFeatureCommands(program, output);
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
