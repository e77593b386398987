// The small pieces that views are made of.
import { href } from "../lib/address.js";
import { Problem, now, path } from "../lib/api.js";
import { age, count, sentence, words } from "../lib/format.js";
import { h } from "./dom.js";

/** @type {Record<string, string[]>} */
const tones = {
  good: [
    "executed", "closed", "active", "committed", "copied", "yes", "live", "irreversible", "enabled",
    "verified", "present", "ready", "done", "approved",
  ],
  warn: [
    "pending", "half_open", "paused", "partial", "locked", "preparing", "committing", "rolling_back",
    "reconnecting", "held", "no_answer", "not_yet_irreversible", "filling", "running", "awaiting_approval", "due",
  ],
  bad: [
    "failed", "aborted", "open", "failing", "expired", "rejected", "mixed", "forced", "lost", "no", "disabled",
    "not_verified", "offline", "absent",
  ],
  secret: ["sealed", "erased", "members_only"],
};

/** @param {string} status */
export function badge(status) {
  const tone = Object.keys(tones).find((name) => tones[name].includes(status)) ?? "";
  return h("span", { class: `badge ${tone}` }, words(status));
}

/** @param {Child} text */
export const muted = (text) => h("span", { class: "muted" }, text);

/**
 * For users' text, which may be long or run from right to left.
 * @param {Child} text
 */
export const code = (text) => h("code", {}, text);

/** @param {string} hash */
export const shortHash = (hash) => h("code", { title: hash, class: "hash" }, hash.replace(/^sha256:/, "").slice(0, 10));

/** @param {string} to @param {Child} text @param {Query} [query] */
export const link = (to, text, query) => h("a", { href: href(to, query) }, text);

/** @param {string} id */
export const transactionLink = (id) => link(path`/transactions/${id}`, shortHash(id));

/** @param {number} num */
export const blockLink = (num) => link(path`/blocks/${num}`, count(num));

/** @param {string} name */
export const contractLink = (name) => link(path`/contracts/${name}`, name);

/**
 * Accounts and contracts share their names, and the account's view tells them apart.
 * @param {string} name
 */
export const accountLink = (name) => link(path`/accounts/${name}`, name);

/** @param {string[]} names */
export const accountLinks = (names) => commas(names.map(accountLink));

/** @param {string} name */
export const organisationLink = (name) => link(path`/organisations/${name}`, name);

/** @param {string} contract @param {string} key */
export const keyLink = (contract, key) => link(path`/contracts/${contract}/history`, code(key), { key });

/** @param {Child[]} items */
export const commas = (items) => items.map((item, i) => [i > 0 && ", ", item]);

/** @param {string} time */
export const ago = (time) => h("time", { datetime: time, title: time }, `${age(now() - Date.parse(time))} ago`);

/**
 * Is ago for a time that may be still to come.
 * @param {string} time
 */
export function when(time) {
  const ms = Date.parse(time) - now();
  return ms > 0 ? h("time", { datetime: time, title: time }, `in ${age(ms)}`) : ago(time);
}

/** @param {string} time */
export const moment = (time) => h("time", { datetime: time }, time.replace("T", " ").replace("Z", " UTC"));

/** @param {{title: Child, trail?: Child, about?: Child, tools?: Child}} head @param {...Child} body */
export function page({ title, trail, about, tools }, ...body) {
  return [
    h("header", { class: "page-head" },
      h("div", {},
        trail && h("p", { class: "trail" }, trail),
        h("h1", { tabindex: -1 }, title),
        about && h("p", { class: "muted" }, about)),
      tools && h("div", { class: "tools" }, tools)),
    body,
  ];
}

/** @param {string | [string, Child]} title with what stands opposite it @param {...Child} body */
export function card(title, ...body) {
  const [text, aside] = typeof title === "string" ? [title] : title;
  return h("section", { class: "card" }, text && h("header", {}, h("h2", {}, text), aside), body);
}

/** @param {...Child} cards */
export const columns = (...cards) => h("div", { class: "columns" }, cards);

/**
 * Leaves out the facts that have no value.
 * @param {Record<string, Child>} entries
 */
export function facts(entries) {
  const given = Object.entries(entries).filter(([, value]) => value != null && value !== false && value !== "");
  return h("dl", { class: "facts" }, given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

/** @param {string} name @param {Child} figure @param {Child} [note] */
export function tile(name, figure, note) {
  return h("div", { class: "tile" },
    h("span", { class: "muted" }, name), h("strong", {}, figure), h("small", { class: "muted" }, note));
}

/** @param {string} current a path @param {Record<string, string>} paths by name */
export function tabs(current, paths) {
  return h("nav", { class: "tabs", "aria-label": "Sections" },
    Object.entries(paths).map(([name, to]) =>
      h("a", { href: href(to), "aria-current": to === current && "page" }, name)));
}

export const loading = () => h("p", { class: "state loading", role: "status" }, "Loading…");

/** @param {...Child} text what is missing, and how it comes to be there */
export const empty = (...text) => h("p", { class: "state empty" }, text);

/** @param {"good" | "warn" | "bad" | "secret"} tone @param {...Child} body */
export const notice = (tone, ...body) => h("div", { class: `notice ${tone}` }, body);

/** @param {unknown} error @param {Child} [remedy] */
export function failure(error, remedy) {
  const text = sentence(error instanceof Error ? error.message : String(error));
  return h("div", { class: "notice bad failure", role: "alert" },
    h("span", {}, text, " ", error instanceof Problem && code(error.code)), remedy);
}
