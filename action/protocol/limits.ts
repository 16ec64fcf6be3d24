const MIB = 1024 * 1024;

/** What one run may hand back. The action and the App both refuse more. */
export const LIMITS = {
  changedFiles: 3000,
  fileBytes: 10 * MIB,
  changeBytes: 40 * MIB,
  resultBytes: 2 * MIB,
  /** A session file, a piece of evidence or an index, as it is uploaded. */
  blobBytes: 32 * MIB,
  /** The change in base64, the result, and room for the paths. */
  reportBytes: 64 * MIB,
} as const;
