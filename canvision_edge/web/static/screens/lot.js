// The lots, and the report of one.
import { address, get, query } from "../api.js";
import { ranking } from "../charts.js";
import { banner, button, card, figure, h, link, note, row, table } from "../dom.js";
import { REASONS, count, share, when } from "../words.js";
import { checkTable } from "./check.js";

async function list() {
  const rows = (await get("lots"))
    .filter(({ lot }) => lot)
    .map(({ lot, first_s, last_s, cans, rejected }) => [lot, when({ at_s: first_s }), when({ at_s: last_s }), count(cans), share(rejected, cans), link(address("lot", { lot }), "Report")]);
  return card("Lots", table(["Lot", "First can", "Last can", "Cans", "Rejected", ""], rows, "No lot has been run. Set the lot in Recipes, or from the PLC."));
}

export async function lot({ params }) {
  if (!params.lot) return list();
  const { lot, first_s, last_s, totals, setups, shifts, challenges } = await get(`lot?${query({ lot: params.lot })}`);
  const reasons = Object.fromEntries(Object.entries(totals.reasons).map(([reason, cans]) => [REASONS[reason], cans]));
  const models = (each) => Object.entries(each).map((pair) => pair.join(": ")).join(", ");
  return [
    row(h("h1", {}, `Lot ${lot}`), note(when({ at_s: first_s }), " to ", when({ at_s: last_s })), button("Print", () => print()), link(`api/cans.csv?${query({ lot })}`, "Export CSV", { download: true })),
    totals.unsynced > 0 && banner("info", "Times may be wrong.", `The clock was not synchronised for ${count(totals.unsynced)} cans.`),
    h(
      "div.figures",
      {},
      h("div.pair", {}, figure("Cans", count(totals.cans)), figure("Passed", count(totals.passed))),
      h("div.pair", {}, figure("Rejected", count(totals.rejected)), figure("Reject rate", share(totals.rejected, totals.cans))),
    ),
    h("div.halves", {}, card("Rejects by reason", ranking(reasons, "None.")), card("Defects by kind", ranking(totals.kinds, "None."))),
    card("Judged by", table(["Station", "Recipe", "Revision", "Models", "Cans"], setups.map((each) => [each.station, each.recipe, each.revision, models(each.models), count(each.cans)]))),
    card("By shift", table(["Shift", "Cans", "Rejected"], shifts.map(({ name, totals }) => [name, count(totals.cans), count(totals.rejected)]))),
    card("Challenge checks", checkTable(challenges)),
  ];
}
