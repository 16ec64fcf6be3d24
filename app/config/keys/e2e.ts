import { z } from "zod";
import { E2eSettings } from "../../../action/protocol/assignment.ts";

export const E2E_KEYS = {
  e2e: z
    .strictObject(E2eSettings.shape)
    .superRefine(({ start, stop, url, ready }, context) => {
      const problem = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
      if (start && !url && !ready) problem("start", "`start` needs `url` or `ready`, to tell when it has started.");
      if (stop && !start) problem("stop", "`stop` needs `start`. Legion stops only what it started.");
    })
    .prefault({}),
};
