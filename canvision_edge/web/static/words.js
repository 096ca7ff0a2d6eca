// How numbers, times and verdicts are put.
import { badge, h } from "./dom.js";

export const REASONS = {
  defect: "Defect",
  no_can: "No can",
  bad_image: "Bad image",
  camera_fault: "Camera fault",
  late: "Late",
  overrun: "Overrun",
  internal_error: "Internal error",
  not_ready: "Not ready",
};

export const count = (number) => Math.round(number).toLocaleString();
export const share = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(part / whole < 0.1 ? 2 : 1)}%` : "–");
export const rate = (value) => `${Number((100 * value).toPrecision(3))}%`;
export const score = (value) => (value == null ? "–" : value.toFixed(2));
export const clock = (seconds) => new Date(1000 * seconds).toLocaleTimeString([], { hourCycle: "h23" });
export const day = (seconds) => new Date(1000 * seconds).toLocaleDateString([], { dateStyle: "medium" });
export const verdict = (reason) => (reason ? badge("reject", "Reject") : badge("pass", "Pass"));

export const when = ({ at_s, clock_synced }) => [
  `${day(at_s)} ${clock(at_s)}`,
  clock_synced === false && h("abbr", { title: "The station's clock was not synchronised" }, "unsynced"),
];

/** What was found on a can, or why it could not be judged. */
export function found({ reason, views }) {
  const kinds = new Set(views.flatMap((view) => view.finding.defects.map((defect) => defect.kind)));
  return [...kinds].join(", ") || REASONS[reason] || "";
}
