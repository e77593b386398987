// What stands around every view: navigation, search, the account and the theme.
import { href } from "../lib/address.js";
import { signOn, signOutEverywhere } from "../lib/session.js";
import { forgetPerson } from "../lib/sign-on.js";
import { h, svg } from "./dom.js";
import { input, select } from "./form.js";
import { accountLink, badge } from "./parts.js";

const themeName = "indenture.theme";

/** The sections: each one's name, icon, and the first steps of the paths that belong to it. */
const sections = [
  ["Overview", "M3 12h4l3-8 4 16 3-8h4", ""],
  ["Explorer", "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
    "blocks", "transactions", "pending", "accounts", "groups", "schedules", "search"],
  ["Contracts", "M6 3h9l4 4v14H6zM10 12h5M10 16h5", "contracts"],
  ["Collections", "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14", "collections"],
  ["Proposals", "M3 13l3-8h12l3 8v6H3zM3 13h5l2 3h4l2-3h5", "proposals"],
  ["Organisations", "M5 21V4h10v17M15 10h4v11M3 21h18M9 8h2M9 12h2M9 16h2", "organisations"],
  ["Events", "M13 3L5 14h6l-1 7 8-11h-6z", "events"],
  ["Subscriptions", "M21 3L3 10l7 4 4 7zM10 14L21 3", "subscriptions"],
  ["Locks", "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4", "locks"],
  ["Coordinations", "M4 8h15l-4-4M20 16H5l4 4", "coordinations"],
  ["Copier", "M9 9h12v12H9zM5 15H3V3h12v2", "follows"],
  ["Usage", "M5 21V11M12 21V3M19 21v-6", "usage"],
];

/** @param {string} outline */
const icon = (outline) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: outline }));

export const brand = () =>
  h("a", { class: "brand", href: "#/" }, h("img", { src: "/assets/icon.svg", alt: "" }), "Indenture");

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(themeName) ?? "";
}

function themePicker() {
  const picker = select("theme", { "": "Auto theme", light: "Light", dark: "Dark" },
    localStorage.getItem(themeName) ?? "");
  picker.ariaLabel = "Theme";
  picker.onchange = () => {
    localStorage.setItem(themeName, picker.value);
    applyTheme();
  };
  return picker;
}

function searchForm() {
  const box = input({
    id: "search", type: "search", placeholder: "Search a transaction, block, name or key",
    "aria-label": "Search", "aria-keyshortcuts": "/",
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.hash = href("/search", { q: box.value.trim() });
    box.value = "";
  };
  return h("form", { class: "search", role: "search", onsubmit }, box, h("kbd", { "aria-hidden": "true" }, "/"));
}

/** @param {KeyboardEvent} event */
export function focusSearchOnSlash(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
  if (document.activeElement?.matches("input, textarea, select")) return;
  event.preventDefault();
  document.getElementById("search")?.focus();
}

function signOut() {
  if (signOn()) forgetPerson();
  signOutEverywhere();
}

/** @param {Api.Identity} me */
export function shell(me) {
  const main = h("main");
  const links = sections.map(([name, outline, first]) => h("a", { href: `#/${first}` }, icon(outline), name));
  return {
    main,
    element: h("div", { class: "shell" },
      h("button", { class: "skip", onclick: () => main.querySelector("h1")?.focus() }, "Skip to content"),
      h("div", { class: "side" }, brand(),
        h("nav", { "aria-label": "Main" }, links,
          h("a", { href: "/docs" }, icon("M8 7l-5 5 5 5M16 7l5 5-5 5"), "API docs"))),
      h("header", { class: "top" }, searchForm(), themePicker(),
        h("div", { class: "tools" }, accountLink(me.account), me.read_only && badge("read_only"),
          h("button", { onclick: signOut }, "Sign out"))),
      main,
      h("div", { id: "toasts", role: "status" })),
    /** @param {string} path */
    markSection(path) {
      sections.forEach(([, , ...steps], i) =>
        (links[i].ariaCurrent = steps.includes(path.split("/")[1]) ? "page" : null));
      const current = links.find((item) => item.ariaCurrent);
      // On a phone the sections scroll sideways. scrollIntoView would also move where Tab starts.
      current?.parentElement?.scrollTo({ left: current.offsetLeft - innerWidth / 3 });
    },
  };
}
