import { z } from "zod";

export const Text = z.string().trim().min(1);
