import { expect, test } from "vitest";
import { runAction } from "../action/harness.ts";
import { RED } from "../features/conversation/image.ts";
import { callsTool, handsBack, pathWithAgents, startMockModel, TOOLS } from "../support/mock-model.ts";

const remark = (id, body) => ({
  id: String(id),
  kind: "comment",
  on: "issue",
  author: "sam",
  write_access: false,
  body,
});
const conversation = {
  items: [
    remark(0, "The oldest is about Sundays."),
    ...Array.from({ length: 499 }, (_, n) => remark(n + 1, "Me too.")),
  ],
  images: [{ name: "red.png", url: "https://tracker.invalid/red", in: "issue" }],
  left_out: [],
};

/** Each CLI's own tool for an image, and how its provider's API carries one. */
test.each([
  { cli: "claude", model: "sonnet", tool: "Read", key: "file_path", sent: /"type":"image"/ },
  { cli: "codex", model: "gpt-5", tool: "view_image", key: "path", sent: /"type":"input_image"/ },
  { cli: "opencode", model: "google/gemini-3-pro", tool: "read", key: "path", sent: /"type":"image_url"/ },
  { cli: "gemini", model: "gemini-2.5-pro", tool: "read_file", key: "file_path", sent: /"inlineData"/ },
])("$cli, with no shell, shows its model an attached image", async ({ cli, model, tool, key, sent }) => {
  // The file's place is known only from the prompt.
  const look = {
    ...callsTool(tool, { [key]: "@" }),
    send: (response, answer) =>
      response.end(answer.replace(/@(?=\\?")/g, /\/[\w./-]+\/red\.png/.exec(mock.requests[0].text)[0])),
  };
  const turns = [
    TOOLS[cli].legion("read_conversation", { search: "oldest" }),
    look,
    handsBack({ summary: "Red.", criteria: ["It is red"] }),
  ];
  const mock = await startMockModel(turns, { inOrder: true });
  const agent = { name: cli, cli, model, family: cli, base_url: mock.url };
  const { report, log } = await runAction({
    assignment: { agent, role: "architect", writes: false, setup: undefined, conversation, watchdog: false },
    replies: { download: ({ kind }) => [200, { base64: kind === "image" ? RED.toString("base64") : null }] },
    inputs: { "gateway-api-key": "dummy-gateway-key" },
    env: { PATH: pathWithAgents() },
  });
  expect(report.outcome, log).toBe("finished");
  expect(mock.requests[0].text).not.toContain("about Sundays");
  expect(mock.requests.at(-1).text, log).toMatch(sent);
  expect(mock.requests.at(-1).text).toContain(RED.toString("base64"));
  expect(mock.requests[1].text, log).toContain("about Sundays");
});
