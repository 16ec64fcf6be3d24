import axe from "axe-core";
import { expect } from "vitest";

const LOOKS = [
  ["phone", { width: 375, height: 740 }, "dark"],
  ["desk", { width: 1100, height: 760 }, "light"],
];

/** Set LEGION_SCREENSHOTS to a folder to keep a picture of each page. */
const pictures = process.env.LEGION_SCREENSHOTS;

/** On a phone and on a desk, the page is accessible, and neither it nor its pipeline is cut off. */
export async function inspect(page, name) {
  await page.evaluate(axe.source);
  for (const [look, viewport, colorScheme] of LOOKS) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    expect.soft(found, `${name}, ${look}`).toEqual([]);
    const overflow = (boxes) => boxes.reduce((sum, box) => sum + box.scrollWidth - box.clientWidth, 0);
    expect.soft(await page.locator("html, #pipeline .card").evaluateAll(overflow), `${name}, ${look}`).toBe(0);
    if (pictures) await page.screenshot({ path: `${pictures}/${name}-${look}.png`, fullPage: true, caret: "initial" });
  }
}
