import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { temporaryFolder } from "../action/harness.ts";
import { openAgent } from "../support/agent-session.ts";
import { handsBack, startMockModel } from "../support/mock-model.ts";
import { requireProgram } from "../support/tools.ts";

test("where user namespaces are denied, a Codex reviewer gives no verdict and no model is paid", async () => {
  // The real Codex, in a user namespace of its own that allows no further one.
  const folder = temporaryFolder();
  const denied = `echo 0 > /proc/sys/user/max_user_namespaces && exec "$0" "$@"`;
  const script = `#!/bin/sh\nexec unshare --map-root-user sh -c '${denied}' '${requireProgram("codex")}' "$@"\n`;
  writeFileSync(join(folder, "codex"), script, { mode: 0o755 });
  vi.stubEnv("PATH", folder + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());

  const { url, requests } = await startMockModel([handsBack({ summary: "Fine.", findings: [] })]);
  const agent = { name: "critic", cli: "codex", model: "gpt-5.5", family: "mock", base_url: url };
  const { take } = await openAgent({ agent });
  await expect(take("Review.", { role: "reviewer" })).rejects.toMatchObject({
    kind: "setup",
    message: expect.stringMatching(/could read no file.*user namespaces.*bwrap: /s),
  });
  expect(requests).toEqual([]);
});
