// Production by hour and shift, defects by kind, and where on the can they fall.
import { address, get, query } from "../api.js";
import { columns, ranking } from "../charts.js";
import { card, h, link, note, row, tabs } from "../dom.js";
import { REASONS, count, share } from "../words.js";

function places(view, { defects, counts }) {
  const most = Math.max(...counts.flat());
  const cells = counts.flat().map((value) => h("div", { title: value }, value > 0 && h("i", { style: { width: `${30 + 70 * Math.sqrt(value / most)}%` } })));
  const grid = h("div.places", { style: { gridTemplate: `repeat(${counts.length}, 1fr) / repeat(${counts[0].length}, 1fr)` } }, cells);
  const image = h("img", { src: `api/recipe/${encodeURIComponent(view)}.jpg?window`, alt: `The ${view} of a good can` });
  return h("figure", {}, h("div.map", {}, image, grid), h("figcaption", {}, h("b", {}, view), ` ${count(defects)} found`));
}

export async function trends({ params: { by = "hour", kind } }) {
  const { periods, totals, places: found } = await get(`trends?${query({ by, kind })}`);
  // A period's name is like "2027-01-04 06:00 +0100", in the station's time.
  const label = ({ name }, index) => ((periods.length - 1 - index) % (by === "hour" ? 4 : 6) === 1 ? (by === "hour" ? name.slice(11, 16) : name.slice(5, 10)) : null);
  const chart = (value, say, bar) => {
    const most = Math.max(...periods.map((period) => value(period.totals)));
    const bars = periods.map((period, index) => ({ value: value(period.totals), title: `${period.name}: ${say(value(period.totals))}`, label: label(period, index), kind: bar }));
    return columns(bars, say(most));
  };
  const reasons = Object.fromEntries(Object.entries(totals.reasons).filter(([reason]) => reason !== "defect").map(([reason, cans]) => [REASONS[reason], cans]));
  return [
    row(
      tabs([["hour", "24 hours"], ["shift", "7 days, by shift"]], by, (value) => address("trends", { by: value, kind })),
      note(`${count(totals.cans)} cans, ${count(totals.rejected)} rejected (${share(totals.rejected, totals.cans)})`),
    ),
    h(
      "div.halves",
      {},
      card(`Cans by ${by}`, chart(({ cans }) => cans, count)),
      card(`Reject rate by ${by}`, chart(({ cans, rejected }) => (cans ? rejected / cans : 0), (value) => share(value, 1), "over")),
      card(
        "Defects by kind",
        ranking(totals.kinds, "No defect has been found.", (name) => address("trends", { by, kind: name })),
        Object.keys(reasons).length > 0 && [h("h2", {}, "Rejected unjudged"), ranking(reasons)],
      ),
      card(
        `Where on the can: ${kind ?? "all kinds"}`,
        h("div.views", {}, Object.entries(found).map(([view, each]) => places(view, each))),
        note(Object.keys(found).length ? "A larger dot is more defects. Choose a kind to see it alone." : "No defect has been found under this recipe."),
        kind && row(link(address("trends", { by }), "All kinds")),
      ),
    ),
  ];
}
