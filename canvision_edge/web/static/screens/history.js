// Searching the stored verdicts.
import { address, get, go, query } from "../api.js";
import { card, field, form, h, link, row, select, table } from "../dom.js";
import { REASONS, found, score, verdict, when } from "../words.js";

const SHOWN = {
  "": ["All of production", {}],
  reject: ["Rejects", { verdict: "reject" }],
  pass: ["Passes", { verdict: "pass" }],
  near: ["Near misses", { kept: "near_miss" }],
  photos: ["With photos", { with_photos: true }],
  challenge: ["Challenge cans", { challenge: true }],
};

const seconds = (local) => (local ? new Date(local).getTime() / 1000 : null);

export const canTable = (cans, empty) =>
  table(
    ["Time", "Can", "Lot", "Verdict", "Found", "Score", ""],
    cans.map((can) => [
      when(can),
      can.can_id,
      can.lot,
      verdict(can.reason),
      [found(can), can.views.map(({ name, label }) => label && h("abbr", {}, `${name}: ${label.good ? "good" : "defective"}`))],
      score(can.score),
      link(address("can", { id: can.id }), can.views.some((view) => view.has_photo) ? "Photos" : "Details"),
    ]),
    empty,
  );

export async function history({ params }) {
  const { before, since, until, show = "", ...exact } = params;
  const search = { ...exact, ...SHOWN[show]?.[1], since_s: seconds(since), until_s: seconds(until) };
  const page = await get(`cans?${query({ ...search, before })}`);
  const input = (label, name, type = "text") => field(label, h("input", { name, type, value: params[name], autocapitalize: "none" }));
  const fields = h(
    "div.fields",
    {},
    input("From", "since", "datetime-local"),
    input("Until", "until", "datetime-local"),
    input("Lot", "lot"),
    input("Can id", "can_id"),
    input("Defect kind", "kind"),
    field("Reason", select("reason", [["", "Any"], ...Object.entries(REASONS)], params.reason)),
    field("Show", select("show", Object.entries(SHOWN).map(([value, [text]]) => [value, text]), show)),
  );
  return [
    card(null, form(fields, "Search", (values) => go("history", values), link(`api/cans.csv?${query(search)}`, "Export CSV", { download: true }), link("#lot", "Lot reports"))),
    card(null, canTable(page.cans, "No stored can matches. New verdicts take a few seconds to appear."), page.next && row(link(address("history", { ...params, before: page.next }), "Older"))),
  ];
}
