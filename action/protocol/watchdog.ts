import { z } from "zod";

export const WatchdogSettings = z.object({});
export type WatchdogSettings = z.infer<typeof WatchdogSettings>;
