import { html as template } from "hono/html";

export type Html = ReturnType<typeof template>;

/** Text is escaped, and only what `html` made is markup. Null, undefined and booleans leave nothing. */
export type Content = Html | string | number | boolean | null | undefined | Content[];

export const html: (strings: TemplateStringsArray, ...values: Content[]) => Html = template;

/** An address may come from a worker or a commit status, so anything but http and https stays plain text. */
export function link(url: string | undefined, label: Content, className?: string): Html {
  if (!url || !/^https?:\/\/\S+$/i.test(url)) return html`${label}`;
  return html`<a${className && html` class="${className}"`} href="${url}" rel="noreferrer">${label}</a>`;
}
