import { z } from "zod";

export const Text = z.string().trim().min(1);

export const Folder = Text.regex(/^(?![/~])(?!(.*\/)?\.\.(\/|$))/, "must be a folder inside the repository");
