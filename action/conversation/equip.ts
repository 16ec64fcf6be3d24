import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Equip } from "../equipment.ts";
import { callsTools } from "../protocol/assignment.ts";
import type { Remark } from "../protocol/conversation.ts";
import { defineTool } from "../tools/tool.ts";
import { renderConversation, renderRemark, type SavedImage } from "./render.ts";

const PAGE_CHARACTERS = 30_000;

function conversationTool(items: Remark[]) {
  return defineTool({
    name: "read_conversation",
    description: `Reads in full what people wrote on the issue and the pull request: ${items.length} items, oldest first, about ${PAGE_CHARACTERS} characters at a time.`,
    input: z.object({
      search: z.string().optional().describe("Only items whose text, author, file or id holds this"),
      writers_only: z.boolean().optional().describe("Only people with write access"),
      skip: z.int().min(0).optional().describe("How many of the matching items to pass over"),
    }),
    call({ search = "", writers_only, skip = 0 }) {
      const matching = items
        .filter((item) => item.write_access || !writers_only)
        .map((item) => renderRemark(item))
        .filter((text) => text.toLowerCase().includes(search.toLowerCase()));
      let size = 0;
      const page = matching.slice(skip).filter((text, index) => {
        size += text.length;
        return index === 0 || size <= PAGE_CHARACTERS;
      });
      const next = skip + page.length;
      const more = next < matching.length ? ` For more, ask again with skip: ${next}.` : "";
      return [`${page.length} of ${matching.length} matching items.${more}`, ...page].join("\n\n");
    },
  });
}

/** Gives the agent what people wrote: in its prompt, behind a tool, and as image files. */
export const equip: Equip = async ({ assignment, folder: parent, blobs, note, signal }) => {
  if (!assignment.conversation) return {};
  const { items, images: kept, left_out, notes } = assignment.conversation;
  const folder = join(parent, "images");
  if (kept.length > 0) await mkdir(folder);
  const saved = await Promise.all(
    kept.map(async (image): Promise<SavedImage[]> => {
      const bytes = await blobs.download("image", image.name).catch(() => signal.throwIfAborted());
      const file = join(folder, image.name);
      if (bytes) await writeFile(file, bytes);
      return bytes ? [{ ...image, file }] : [];
    }),
  );
  const images = saved.flat();
  const lost = images.length < kept.length ? ["Images that could not be brought to the runner."] : [];
  if (notes.length + lost.length > 0) note(`Left out of what it was given: ${[...notes, ...lost].join(" ")}`);

  const leftOut = [...left_out, ...lost];
  const rest =
    callsTools(assignment) && assignment.agent?.cli !== "command"
      ? "The tool `read_conversation` searches and reads all of them."
      : "All of them are under `conversation` in the file named by LEGION_ASSIGNMENT.";
  return {
    sections: [["The conversation", renderConversation({ items, images, leftOut, rest })]],
    tools: items.length > 0 ? [conversationTool(items)] : [],
    readable: images.length > 0 ? [folder] : [],
    fields: { conversation: { items, images, left_out: leftOut } },
  };
};
