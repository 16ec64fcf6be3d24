import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { work } from "../../action/in-process.ts";
import { aSite } from "./site.ts";

const PNG = String.raw`printf '\211PNG\r\n\032\n'`;
const GET = `node -e 'http.get(process.env.LEGION_E2E_URL, (page) => page.pipe(process.stdout))'`;
const claims = (command, more) => ({ criterion: "It greets", command, passed: true, ...more });

function asTester({ first = ":", evidence, e2e, setup = [], files }) {
  return work({
    run: `${first}\ncat > "$LEGION_RESULT" <<'END'\n${JSON.stringify({ summary: "Tested.", evidence })}\nEND`,
    files,
    assignment: {
      role: "tester",
      writes: false,
      skills: ["testing-e2e"],
      setup: { commands: setup, env: {}, secrets: [] },
      e2e,
    },
  });
}

test("each command runs again on the commit's files and a new application, whatever the tester did or claims", async () => {
  const site = await aSite();
  const { report, calls, folder } = await asTester({
    files: { ...site.files, "index.html": "Goodbye" },
    e2e: { ...site.e2e, start: "node server.cjs &", stop: 'echo stop >> "$OUT/stops"', browser: "no-such-browser" },
    setup: ["mkdir built && echo 1 > built/it"],
    first: `${GET} > "$OUT/seen"; echo Hello > index.html; echo true > mine.sh
      cd "$LEGION_E2E_SCREENSHOTS"; ${PNG} > 'my page.png'; echo '<script>' > fake.png; ln -s 'my page.png' link.png`,
    evidence: [
      claims(`${GET} | grep Hello`, {
        rerun: { exit_code: 0, output: "Hello" },
        screenshots: ["my page.png", "fake.png", "link.png", "absent.png"],
      }),
      claims("./mine.sh"),
      claims(`cat built/it && ${PNG} > "$LEGION_E2E_SCREENSHOTS/end.png"`),
      claims(" ", { rerun: { exit_code: 0, output: "" } }),
    ],
  });
  const [page, scratch, built, empty] = report.result.evidence;
  expect(readFileSync(`${folder}/seen`, "utf8")).toBe("Goodbye");
  expect(page).toMatchObject({ rerun: { exit_code: 1, output: expect.stringContaining("served /") } });
  expect([scratch.rerun.exit_code, built.rerun.exit_code, empty.rerun]).toEqual([127, 0, undefined]);
  expect([page.screenshots, built.screenshots]).toEqual([["my_page.png"], ["rerun-3-end.png"]]);
  expect(calls.upload.filter(({ body }) => body.kind === "evidence")).toHaveLength(2);
  expect(report.notes.join()).toMatch(/no no-such-browser.*fake.png: It is not a PNG.*link.png.*absent.png/);
  expect(readFileSync(`${folder}/stops`, "utf8")).toBe("stop\nstop\n");
  await expect(fetch(site.e2e.url)).rejects.toThrow();
});

test.each([
  [{ start: "echo no database; exit 3", ready: "false" }, /did not start: it exited with status 3.*no database/s],
  [{ start: "sleep 60", ready: "false", start_seconds: 0.1 }, /not ready within 0.1 seconds/],
  [{ command_seconds: 0.1 }, /did not end within 0.1 seconds/],
])("with %j, the evidence fails and says why", async (e2e, output) => {
  const { report } = await asTester({ e2e, evidence: [claims("sleep 60")] });
  expect(report.result.evidence[0].rerun).toEqual({ exit_code: null, output: expect.stringMatching(output) });
});

test("a server that was there before is not tested in the application's place", async () => {
  const other = createServer((_, response) => response.end("Hello"));
  await once(other.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => other.close());
  const e2e = { start: "sleep 60", url: `http://127.0.0.1:${other.address().port}/`, browser: false };
  const { report } = await asTester({ e2e, evidence: [claims(GET)] });
  expect(report.failure).toMatchObject({ kind: "setup", message: expect.stringContaining("already answers") });
});
