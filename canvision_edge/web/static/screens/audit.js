// Who changed what.
import { address, get, go, logIn, query } from "../api.js";
import { button, card, h, link, note, row, table } from "../dom.js";
import { when } from "../words.js";

const text = (value) => (Array.isArray(value) ? value.map(text).join("; ") : value?.constructor === Object ? Object.values(value).join(" ") : String(value));

export async function audit({ params }) {
  if (!(await get("live")).user) {
    return card("Audit log", note("It names people, so it needs a login."), row(button("Log in to read", async () => (await logIn()) && go("audit"), "primary")));
  }
  const lines = await get(`audit?${query(params)}`);
  const details = (detail) => Object.entries(detail).filter(([, value]) => text(value)).map(([name, value]) => h("span.detail", {}, h("small", {}, name), ` ${text(value)}`));
  const rows = lines.map((line) => [when(line), line.who, h("b", {}, line.action.replaceAll("_", " ")), details(line.detail)]);
  return card("Audit log", table(["Time", "Who", "Did", "Details"], rows, "Nothing is recorded."), lines.at(-1)?.id > 1 && row(link(address("audit", { before: lines.at(-1).id }), "Older")));
}
