/** All the script there is: the theme, and live updates. Every page and control works without it. */
export const SCRIPT = `"use strict";
const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

addEventListener("DOMContentLoaded", () => {
  const main = document.querySelector("main[data-version]");
  if (!main) return;

  const theme = document.getElementById("theme");
  theme.hidden = false;
  theme.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    localStorage.theme = root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  });
  addEventListener("keydown", ({ key }) => {
    const open = key === "Escape" && main.querySelector(".confirm[open]");
    if (!open) return;
    open.open = false;
    open.firstElementChild.focus();
  });
  for (const task of main.querySelectorAll(".scroll .current")) {
    const box = task.closest(".scroll");
    box.scrollLeft = task.getBoundingClientRect().left - box.getBoundingClientRect().left - 40;
  }

  // Focus goes back only to the same control, so that Enter never presses one that has taken its place.
  const nameOf = (element) => [element.tagName, element.getAttribute("href"), element.ariaLabel ?? element.textContent].join();
  const all = (selector) => [...main.querySelectorAll(selector)];
  let shown = [...main.children].map((part) => part.outerHTML);

  function show(fresh) {
    const focused = main.contains(document.activeElement) && document.activeElement;
    const opened = all("details[open]").map(({ id }) => id);
    const scrolled = new Map(all(".scroll").map((box) => [box.ariaLabel, box.scrollLeft]));
    const parts = [...fresh.children];
    const sources = parts.map((part) => part.outerHTML);
    // A part that is the same stays in place, with whatever is being typed in it.
    const old = [...main.children];
    const kept = parts.map((part, index) => old[shown.indexOf(sources[index])] ?? part);
    for (const part of old) if (!kept.includes(part)) part.remove();
    kept.forEach((part, index) => main.children[index] === part || main.insertBefore(part, main.children[index] ?? null));
    shown = sources;
    main.dataset.version = fresh.dataset.version;
    for (const details of all("details")) details.open = opened.includes(details.id);
    for (const box of all(".scroll")) box.scrollLeft = scrolled.get(box.ariaLabel) ?? 0;
    if (focused && !focused.isConnected) {
      all("a, button, input, select, summary, [tabindex]").find((one) => nameOf(one) === nameOf(focused))?.focus({ preventScroll: true });
    }
  }

  async function refresh(version) {
    if (version === main.dataset.version) return;
    const began = performance.now();
    const response = await fetch(location.href);
    if (response.status === 401 || response.status === 404) return location.reload();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    show(page.querySelector("main[data-version]"));
    document.title = page.title;
    // A page that is slow to draw is asked for less often.
    await new Promise((resolve) => setTimeout(resolve, Math.min(10000, 5 * (performance.now() - began))));
  }

  const live = document.getElementById("live");
  let source, retry, newest;
  let queue = Promise.resolve();
  function say(text, tone) {
    live.textContent = text;
    live.className = tone;
  }
  function lost() {
    say("Reconnecting", "warn");
    source.close();
    clearTimeout(retry);
    retry = setTimeout(() => refresh().catch(() => {}).then(listen), 3000);
  }
  // A hidden tab lets go of its connection, of which a browser allows only a few.
  function listen() {
    source?.close();
    if (document.hidden) return;
    source = new EventSource("/live");
    source.onopen = () => say("Live", "good");
    source.onerror = lost;
    source.onmessage = ({ data }) => {
      newest = data;
      queue = queue.then(() => data === newest && refresh(data)).catch(lost);
    };
  }
  document.addEventListener("visibilitychange", listen);
  listen();
});
`;
