// Each task adds one function. No task lists `src/index.js`, although all of them add a line to it.
export const TASKS = [
  {
    id: "dollars",
    title: "Show cents as dollars",
    depends_on: [],
    criterion: "1005 cents are shown as $10.05.",
    call: "dollars(1005)",
    gives: "$10.05",
    summary: "Added `dollars`, with a test.",
    mistake: `export function dollars(cents) {
  return "$" + Math.floor(cents / 100) + "." + (cents % 100);
}
`,
    mended: "`dollars` pads the cents to two digits.",
    code: `export function dollars(cents) {
  return "$" + Math.floor(cents / 100) + "." + String(cents % 100).padStart(2, "0");
}
`,
  },
  {
    id: "taxLine",
    title: "Print the total with tax",
    depends_on: ["dollars"],
    criterion: "A bill of 1000 cents with 10% tax comes to $11.00.",
    call: "taxLine(1000, 10)",
    gives: "Total with tax: $11.00",
    summary: "Added `taxLine`, with a test.",
    code: `import { dollars } from "./dollars.js";

export const withTax = (cents, percent) => cents + Math.round((cents * percent) / 100);

export function taxLine(cents, percent) {
  return "Total with tax: " + dollars(withTax(cents, percent));
}
`,
  },
  {
    id: "shareLine",
    title: "Print each person's share",
    depends_on: ["dollars"],
    criterion: "Four people who share 1100 cents pay $2.75 each.",
    call: "shareLine(1100, 4)",
    gives: "Each pays: $2.75",
    summary: "Added `shareLine`, with a test.",
    code: `import { dollars } from "./dollars.js";

export function shareLine(cents, people) {
  return "Each pays: " + dollars(Math.ceil(cents / people));
}
`,
  },
  {
    id: "receipt",
    title: "Put the receipt together",
    depends_on: ["taxLine", "shareLine"],
    criterion: "A receipt shows the total with tax, and each person's share of that.",
    call: "receipt(1000, { tax: 10, people: 4 })",
    gives: "Total with tax: $11.00\nEach pays: $2.75",
    summary: "Added `receipt`, with a test.",
    code: `import { shareLine } from "./shareLine.js";
import { taxLine, withTax } from "./taxLine.js";

export function receipt(cents, { tax, people }) {
  return [taxLine(cents, tax), shareLine(withTax(cents, tax), people)].join("\\n");
}
`,
  },
];
