// Bar charts, in plain elements, so that their text keeps its size on any screen.
import { h, note } from "./dom.js";
import { count } from "./words.js";

const percent = (part, whole) => `${whole ? (100 * part) / whole : 0}%`;

/** Each bar is {value, title, label, kind}. `top` labels the highest. */
export function columns(bars, top, ...overlays) {
  const most = Math.max(...bars.map((bar) => bar.value));
  const drawn = bars.map(({ value, title, label, kind = "plain" }) =>
    h(
      "div.column",
      { title },
      h(`div.bar.${kind}`, { style: { height: percent(value, most), minHeight: value ? "2px" : 0 } }),
      label != null && h("span", {}, label),
    ),
  );
  return h("div.chart", {}, h("small", {}, top), h("div.columns", {}, drawn, overlays));
}

/** Names with their counts, commonest first. With `href`, each is a link. */
export function ranking(counts, empty, href) {
  const entries = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  if (!entries.length) return note(empty);
  return entries.map(([name, value]) =>
    h(
      href ? "a.rank" : "div.rank",
      { href: href?.(name) },
      h("span", {}, name),
      h("div", {}, h("div.bar", { style: { width: percent(value, entries[0][1]) } })),
      h("b", {}, count(value)),
    ),
  );
}
