// Teaching a correction or a new product.
import { get, logIn, review } from "../api.js";
import { button, card, field, figure, form, h, note, row } from "../dom.js";
import { count } from "../words.js";
import { canTable } from "./history.js";

async function download() {
  if ((await get("live")).user || (await logIn())) h("a", { href: "api/labelled.zip", download: true }).click();
}

export async function teach() {
  const [labelled, recipes] = await Promise.all([get("labelled"), get("recipes")]);
  const free = Math.max(1, ...recipes.map((recipe) => recipe.number)) + 1;
  const fields = h(
    "div.fields",
    {},
    field("Product name", h("input", { name: "name", required: true, maxlength: 64 })),
    field("Recipe number", h("input", { name: "number", type: "number", min: 2, max: 999, value: free, required: true })),
    field("Good cans", h("input", { name: "cans", type: "number", min: 20, max: 500, value: 50, required: true })),
  );
  const start = ({ name, number, cans }) => review("try/product", { name: name.trim(), number: Number(number), cans: Number(cans) });
  return [
    h(
      "div.halves",
      {},
      card(
        "Correct this recipe",
        note("Open a can in History, and mark it good or box its defect. You see what would change before anything does."),
        h("div.pair", {}, figure("Marked good", count(labelled.good)), figure("Known defects", count(labelled.defective))),
        row(button("Teach corrections", () => review("try/correction"), "primary"), button("Export labelled cans", download)),
      ),
      card("Teach a new product", note("Clear the line, press Start, and run only good cans past. The recipe in use still judges them, so it may reject them."), form(fields, "Start", start)),
    ),
    card("Latest labelled cans", canTable(labelled.cans, "No can of this recipe is labelled yet.")),
  ];
}
