import { z } from "zod";
import { Text } from "./common.ts";

const StateNames = z.strictObject({ started: Text, review: Text, done: Text, stopped: Text }).partial();

// No key here says which tickets come to the repository. Only the operator decides that.
export const LINEAR_KEYS = {
  linear: z
    .strictObject({ states: StateNames.default({}), teams: z.record(Text, StateNames).default({}) })
    .prefault({}),
};
