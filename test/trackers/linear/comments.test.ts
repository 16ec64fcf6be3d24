import { expect, test } from "vitest";
import { CommentIds } from "../../../app/trackers/linear/comment-ids.ts";
import { toLinearMarkdown } from "../../../app/trackers/linear/markdown.ts";
import { startWorld } from "./world.ts";

test("a key is posted once, even by two servers at the same moment", async () => {
  const { connect, tracker, ticket, member } = await startWorld();
  const [a, b] = await Promise.all([tracker.post("plan", "One"), connect().tracker(ticket.id).post("plan", "One")]);
  expect([b.id, (await tracker.post("plan", "Two")).id]).toEqual([a.id, a.id]);
  await tracker.post("status", "Working");
  expect((await member.comments(ticket.id)).map(({ body }) => body)).toEqual(["One", "Working"]);
  expect(await tracker.find("plan")).toEqual([a]);
  expect(await tracker.find("retro")).toEqual([]);
});

test("a post whose answer was lost is not doubled", async () => {
  const { linear, tracker } = await startWorld();
  const undo = linear.intercept(({ mutation }) => (mutation ? { when: "after", answer: "drop" } : undefined));
  await expect(tracker.post("plan", "One")).rejects.toThrow("Linear did not answer");
  undo();
  const posted = await tracker.post("plan", "One");
  expect(await tracker.comments()).toEqual([posted]);
});

test("a deleted comment cannot be edited, and can be posted again", async () => {
  const { tracker, member } = await startWorld();
  for (const body of ["First", "Second"]) {
    const { id } = await tracker.post("status", body);
    await member.deleteComment(id);
    expect(await tracker.edit(id, "status", "Late")).toBe(false);
    await tracker.remove(id);
    await tracker.react(id, "accepted");
  }
  const { id } = await tracker.post("status", "Third");
  expect(await tracker.edit(id, "status", "Fourth")).toBe(true);
  expect(await tracker.find("status")).toMatchObject([{ id, body: "Fourth", edited: true }]);
  await tracker.remove(id);
  expect(await tracker.comments()).toEqual([]);
});

test("Legion's comments are told from those of the person who owns its key", async () => {
  const { linear, tracker, member, ticket, receive } = await startWorld({ key: "member" });
  await tracker.post("help", "/legion approve");
  expect((await receive()).event.comment.byLegion).toBe(true);
  await member.comment(ticket.id, "/legion approve");
  expect((await receive()).event.comment.byLegion).toBe(false);
  const author = { id: linear.users.member.id };
  expect(await tracker.comments()).toMatchObject([
    { author, byLegion: true },
    { author, byLegion: false },
  ]);
});

test("someone who holds the id of Legion's next comment neither passes for Legion nor silences it", async () => {
  const { linear, tracker, outsider, ticket, receive } = await startWorld({ key: "member" });
  const id = new CommentIds(linear.webhookSecret).derive(
    { issueId: ticket.id, authorId: linear.users.member.id },
    "plan",
    0,
  );
  await outsider.comment(ticket.id, "Another plan", { id });
  expect((await receive()).event.comment.byLegion).toBe(false);
  await tracker.post("plan", "The plan");
  expect(await tracker.find("plan")).toMatchObject([{ body: "The plan" }]);
});

test("a seal holds for one secret, issue, author and id", () => {
  const ids = new CommentIds("secret");
  const place = { issueId: "issue", authorId: "author" };
  const id = ids.derive(place, "plan", 0);
  expect(ids.isLegions(id, place)).toBe(true);
  expect(new CommentIds("other").isLegions(id, place)).toBe(false);
  expect(ids.isLegions(id, { ...place, issueId: "other" })).toBe(false);
  expect(ids.isLegions(id, { ...place, authorId: "other" })).toBe(false);
  expect(ids.isLegions(`${id.slice(0, 17)}1${id.slice(18)}`, place)).toBe(false);
  expect(ids.isLegions("é", place)).toBe(false);
});

test("a long thread is read whole, oldest first", async () => {
  const { tracker, member, ticket } = await startWorld();
  await tracker.post("status", "Working");
  const bodies = Array.from({ length: 120 }, (_, n) => `Note ${n}`);
  const fields = bodies.map(
    (body, n) => `c${n}: commentCreate(input: { issueId: "ENG-1", body: "${body}" }) { success }`,
  );
  await member.graphql(`mutation { ${fields.join(" ")} }`);
  const comments = await tracker.comments();
  expect(comments.map(({ body }) => body)).toEqual(["Working", ...bodies]);
  expect(new Set(comments.map(({ position }) => position)).size).toBe(121);
  await tracker.post("status", "Working");
  expect(await member.comments(ticket.id)).toHaveLength(121);
});

test("a reaction is added once", async () => {
  const { tracker, member, ticket } = await startWorld();
  const { id } = await member.comment(ticket.id, "/legion retry");
  for (const reaction of ["accepted", "accepted", "confused"]) await tracker.react(id, reaction);
  expect((await member.comments(ticket.id))[0].reactions).toEqual([{ emoji: "+1" }, { emoji: "confused" }]);
});

test("posts and edits are sent in Linear's Markdown", async () => {
  const { tracker } = await startWorld();
  const { id, body } = await tracker.post("status", "<!-- hidden -->\n\nOne");
  await tracker.edit(id, "status", "<sub>Two</sub>");
  expect([body, (await tracker.comments())[0].body]).toEqual(["One", "Two"]);
});

test.each([
  ["A\n\n<details><summary>Log</summary>\n\n- x\n\n</details>\n\nB", "A\n\n+++ Log\n\n- x\n\n+++\n\nB"],
  ["<details open>\n<summary><b>Run</b> <code>x</code></summary>\ntext\n</details>", "+++ Run `x`\n\ntext\n\n+++"],
  ["<details>\n\ntext\n</details>", "+++ Details\n\ntext\n\n+++"],
  ["a <!-- b --> c", "a  c"],
])("%j becomes %j", (markdown, expected) => {
  expect(toLinearMarkdown(markdown)).toBe(expected);
});

test.each(["```html\n<details><!-- x -->\n\n\n</details>\n```", "`<details>`", "\\<details> &lt;/details>", "    <b>"])(
  "%j is not HTML, and stays",
  (markdown) => {
    expect(toLinearMarkdown(markdown)).toBe(markdown);
  },
);
