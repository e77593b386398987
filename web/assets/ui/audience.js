// Says who can see a part of the ledger, and shows a part that is sealed or erased as such.
import { path } from "../lib/api.js";
import { h } from "./dom.js";
import { accountLink, badge, commas, link, muted } from "./parts.js";
import { value } from "./value.js";

/** @param {string} name an account, a contract, an organisation, ORGANISATION/ROLE or group:NAME */
function party(name) {
  if (name.startsWith("group:")) return link(path`/groups/${name.slice("group:".length)}`, name);
  return name.includes("/") ? link(path`/organisations/${name.split("/")[0]}`, name) : accountLink(name);
}

/** @param {Api.Audience} audience */
export function seenBy(audience) {
  return h("small", { class: "audience muted" }, audience
    ? [badge("sealed"), " for ", commas(audience.map(party)), audience.length ? " and auditors" : "auditors only"]
    : "public");
}

/** Stands for a part that is not for the reader. */
export const hidden = () => h("span", {}, badge("sealed"), muted(" not for you"));

/**
 * A value, with its audience if it has one.
 * @param {unknown} data @param {Api.Audience} audience
 * @param {{erased?: boolean, amongSealed?: boolean}} [state] among sealed parts, a public one says so
 */
export function part(data, audience, state = {}) {
  const shown = state.erased ? badge("erased") : value(data);
  return audience || state.amongSealed ? h("div", { class: "part" }, shown, seenBy(audience)) : shown;
}
