// A part of a view that loads its own data, and has a loading and an error state.
import { Problem } from "../lib/api.js";
import { repeat } from "../lib/wait.js";
import { h, patch, show } from "./dom.js";
import { failure, loading } from "./parts.js";

/** How often a live region asks again. */
export const liveMs = 2000;

const changes = new EventTarget();

/** Has every region load again, as after a write. */
export const reloadRegions = () => changes.dispatchEvent(new Event("reload"));

/**
 * Rows must not move from under a reader who has selected text, or is about to follow a link.
 * @param {Element} element
 */
function inUse(element) {
  const selection = getSelection();
  return element.querySelector("a:focus-visible, a:hover") !== null ||
    (!!selection && !selection.isCollapsed && element.contains(selection.anchorNode));
}

/**
 * While it is live, what render returns is patched into place, and so holds no region, chart or form.
 * @template Data
 * @param {View} view @param {() => Promise<Data>} load @param {(data: Data) => Child} render
 * @param {boolean | ((data: Data) => boolean)} [live] whether to keep it fresh
 */
export function region({ signal }, load, render, live = false) {
  const trouble = h("div");
  const content = h("div", { class: "stack" }, loading());
  let newest = 0;
  let settled = false;

  async function refresh() {
    const turn = ++newest;
    try {
      const data = await load();
      if (turn !== newest || signal.aborted) return;
      settled = !(typeof live === "function" ? live(data) : live);
      patch(trouble);
      if (settled) show(content, render(data));
      else if (!inUse(content)) patch(content, render(data));
    } catch (error) {
      if (turn !== newest) return;
      settled = !live || (error instanceof Problem && !error.passing);
      content.querySelector(":scope > .loading")?.remove();
      patch(trouble, failure(error, h("button", { onclick: refresh }, "Try again")));
    }
  }

  if (live) {
    changes.addEventListener("reload", () => settled || refresh(), { signal });
    repeat(liveMs, signal, () => settled || refresh());
  } else {
    refresh();
  }
  return h("div", { class: "region" }, trouble, content);
}
