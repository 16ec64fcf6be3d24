import { setFlagsFromString } from "node:v8";

/**
 * On a machine with memory to spare, V8 lets the heap grow to four times what is in use before it collects.
 * The App's is small and quick to collect, so it trades a little time for a much lower peak.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=50");
}
