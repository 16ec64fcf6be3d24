import { execFile } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { costReport } from "../../app/store/costs.ts";
import { loadLedger } from "../../app/store/ledger.ts";
import { loadRuns } from "../../app/store/runs.ts";
import { loadTask } from "../../app/store/tasks.ts";
import { bundledCommand } from "../support/build.js";
import { baseline, contentsOf, place, tablesOf } from "./places.ts";
import { storeSuite } from "./suite.ts";

storeSuite(() => place());

test("a second process on the same SQLite file refuses to start", async () => {
  const { dataDir, open } = place();
  await open();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const env = {
    LEGION_DATA_DIR: dataDir,
    PORT: "0",
    APP_ID: "1",
    WEBHOOK_SECRET: "a secret of this test",
    PRIVATE_KEY: privateKey.export({ type: "pkcs8", format: "pem" }),
    GITHUB_API_URL: "http://127.0.0.1:1",
  };
  const second = promisify(execFile)(process.execPath, [await bundledCommand(), "serve"], { env, cwd: dataDir });
  await expect(second).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining("Another Legion is using") });
});

test("a store that release 0.1 wrote opens whole", async () => {
  const { open, rows } = baseline();
  const { db } = await open();
  const contents = await contentsOf(db);
  for (const [table, had] of Object.entries(rows)) {
    expect(contents[table], table).toHaveLength(had.length);
    expect(contents[table], table).toEqual(expect.arrayContaining(had.map((row) => expect.objectContaining(row))));
  }
  // This fails when a migration is edited, where a new one should be added.
  expect(await tablesOf(db)).toEqual(await tablesOf((await place().open()).db));

  expect(await loadTask(db, 1)).toMatchObject({ state: "merged", view: { issue: { title: "Greet people" } } });
  expect(await loadTask(db, 2)).toMatchObject({ state: "open", view: { standing: { step: "approve-merge" } } });
  expect((await loadRuns(db, 1)).map(({ step }) => step)).toEqual(["implement", "review"]);
  expect((await loadLedger(db, 1)).map(({ kind }) => kind)).toContain("command");
  expect((await costReport(db)).total).toMatchObject({ tasks: 2, merged: 1, usd: 0.5 });
});
