// Changing product and lot, and rolling back.
import { get, go, post, review } from "../api.js";
import { ask, badge, button, card, field, form, h, note, row, table, toast } from "../dom.js";
import { when } from "../words.js";

async function switchTo({ name, number }) {
  const sure = await ask(`Switch to ${name}?`, note("Cans are judged as this product from then on."), "Switch", () => {});
  if (!sure) return;
  await post("switch", { number });
  toast(`The station is inspecting ${name}.`);
  go("recipes");
}

async function setLot({ lot }) {
  await post("lot", { lot });
  toast("The lot is set from the next can.");
}

export async function recipes() {
  const [all, { heartbeat }] = await Promise.all([get("recipes"), get("live")]);
  const inUse = all.find((recipe) => recipe.name === heartbeat.recipe);
  const entry = (recipe) =>
    h(
      "div.entry",
      { role: "group", "aria-label": recipe.name },
      h("b", {}, recipe.number),
      h("span", {}, h("strong", {}, recipe.name), h("small", {}, `revision ${recipe.revision}`)),
      recipe.number === heartbeat.recipe_number ? badge("pass", "In use") : button("Switch", () => switchTo(recipe)),
    );
  const revisions = inUse?.revisions.map((each, age) => [inUse.revision - age, when(each), each.by, each.note || (age + 1 < inUse.revision ? "Changed" : "Made")]);
  const earlier = inUse?.revisions[0].replaces;
  return [
    h(
      "div.halves",
      {},
      card("Recipes", all.map(entry)),
      card("Lot", form(field("Lot of the next cans", h("input", { name: "lot", maxlength: 64, value: heartbeat.lot })), "Set lot", setLot), note("While a PLC names a recipe or a lot, its choice holds.")),
    ),
    inUse && card(`Changes to ${inUse.name}`, earlier && row(button(`Roll back to revision ${earlier}`, () => review("rollback"))), table(["Revision", "Time", "By", "Change"], revisions)),
  ];
}
