// A transaction's votes and its proof of inclusion.
import { get, path } from "../lib/api.js";
import { count, counted } from "../lib/format.js";
import { canVerify, checkProof, checkVotes } from "../lib/proof.js";
import { h } from "../ui/dom.js";
import { accountLink, badge, blockLink, card, columns, commas, empty } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { table } from "../ui/table.js";
import { jsonBlock } from "../ui/value.js";

const needsHTTPS = "A browser can check signatures only over HTTPS or on localhost.";

/** @param {boolean} good */
const verdict = (good) => badge(good ? "verified" : "not_verified");

/** @param {Api.Proof} proof @param {Awaited<ReturnType<typeof checkProof>>} checked */
function checks(proof, { size, sameReceipt, sealed, sameParts, included, byExecutor, cosigners }) {
  return h("ul", { class: "checks" },
    h("li", {}, verdict(sameReceipt), h("span", {}, sealed
      ? "The public parts on this page are the proof's leaf."
      : "The receipt on this page is the proof's leaf.")),
    sameParts !== null &&
      h("li", {}, verdict(sameParts), h("span", {}, "The sealed parts on this page hash to what the leaf holds.")),
    h("li", {}, verdict(included), h("span", {},
      `${counted(proof.path.length, "step")} lead from leaf ${count(proof.index)} ` +
      `to the root of a log of ${count(size)}.`)),
    h("li", {}, verdict(byExecutor), h("span", {}, "The executor signed that root.")),
    cosigners.length > 0 &&
      h("li", {}, verdict(true), h("span", {}, "Cosigned by ", commas(cosigners.map(accountLink)), ".")));
}

/** @param {View} view @param {Api.Receipt} receipt @param {() => Promise<Api.Block>} block */
export function evidence(view, receipt, block) {
  /** @type {() => Promise<[Api.Proof, Api.Ledger]>} */
  const load = () => Promise.all([
    get(path`/v1/transactions/${receipt.id}/proof`, { reveal: receipt.sealed && "all" }), get("/v1/ledger"),
  ]);

  async function loadVotes() {
    const { votes } = await block();
    if (!votes?.length) return [];
    return canVerify ? checkVotes(votes, ...await load()) : null;
  }
  async function loadProof() {
    const [proof, ledger] = await load();
    return { proof, checked: canVerify && await checkProof(proof, receipt, ledger) };
  }

  return columns(
    card(["Proof", h("small", { class: "muted" }, canVerify && "checked in this browser")],
      region(view, loadProof, ({ proof, checked }) => [
        checked ? checks(proof, checked) : empty(needsHTTPS),
        h("details", { class: "more" }, h("summary", {}, "The proof as JSON"),
          jsonBlock({ ...proof, parts: undefined })), // whoever passes it on would reveal them unawares
      ])),
    card("Votes", region(view, loadVotes, (votes) => (votes === null ? empty(needsHTTPS) : table(votes, [
      ["Validator", (vote) => accountLink(vote.name)],
      ["Signature", (vote) => verdict(vote.good)],
      ["Run on block", (vote) => blockLink(vote.block), "number"],
    ], "None. Validators vote only on guarded calls that run to their end.")))));
}
