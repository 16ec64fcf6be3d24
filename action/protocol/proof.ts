import { z } from "zod";

export const Proof = z.object({ summary: z.string() });
export type Proof = z.infer<typeof Proof>;
