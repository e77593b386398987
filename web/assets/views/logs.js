// A contract's output.
import { path, readText, withQuery } from "../lib/api.js";
import { clock } from "../lib/format.js";
import { h } from "../ui/dom.js";
import { card, empty, muted } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { contractPage } from "./contracts.js";

const maxLines = 500;

/** @param {string} text a JSON object a line, oldest first */
function lines(text) {
  /** @type {Api.LogLine[]} */
  const all = text.split("\n").filter(Boolean).map((line) => JSON.parse(line)).reverse();
  if (all.length === 0) return empty("It has written nothing since the executor started.");
  return h("ol", { class: "log" }, all.map((line) => h("li", {},
    h("time", { datetime: line.time, title: line.time }, clock(Date.parse(line.time))),
    h("span", { class: line.stream }, line.stream), h("samp", {}, line.text))));
}

/** @param {View} view @param {string} name */
export function logs(view, name) {
  const load = () => readText(withQuery(path`/v1/logs/${name}`, { tail: maxLines }));
  return contractPage(view.path, name, card(["Output", muted("newest first")], region(view, load, lines, true)));
}
