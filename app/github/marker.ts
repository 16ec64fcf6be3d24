/** Put first in a body, where no shortening can reach it. */
export function marker(key: string): string {
  return `<!-- legion:${key} -->\n`;
}
