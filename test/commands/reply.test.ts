import { expect, test } from "vitest";
import { replyOnce } from "../../app/commands/receive.ts";
import { behindFence, passFence } from "../../app/store/fence.ts";

test("a replica that stalled while it replied takes its copy back", async () => {
  let comments = [];
  let held = true;
  const thread = {
    find: async () => comments,
    async post() {
      await passFence();
      held = false;
      comments = [{ id: "by the new holder" }, { id: "late" }];
    },
    async remove(id) {
      await passFence();
      comments = comments.filter((comment) => comment.id !== id);
    },
  };
  const prove = async () => {
    if (!held) throw new Error("Taken over");
  };
  const replying = behindFence({ databaseUrl: "postgres://" }, prove, () => replyOnce(thread, "reply:1", "Help"));
  await expect(replying).rejects.toThrow("Taken over");
  expect(comments).toEqual([{ id: "by the new holder" }]);
});
