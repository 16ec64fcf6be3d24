/** Adds a tip, rounded down to a whole cent. */
export function withTip(cents, percent) {
  return cents + Math.floor((cents * percent) / 100);
}
