// Chooses the moment that is shown, and the span of time that counters are summed over.

import { byId, html, patch } from "./dom.js";
import { go, here } from "./place.js";
import { read } from "./reads.js";
import { state } from "./state.js";
import { clock, fromLocalInput, toLocalInput } from "./text.js";
import { button, choice } from "./widgets.js";

/** @import {Reply} from "./reads.js" */
/** @import {Snapshot} from "./types.js" */

const onTheSlider = 200;

/** @type {Record<string, [label: string, minutes: number]>} */
const spans = { "5m": ["5 minutes", 5], "1h": ["1 hour", 60], "6h": ["6 hours", 360], "1d": ["1 day", 1440], "7d": ["7 days", 10_080] };

/** What a datetime-local input takes. */
export const timeInput = { type: "datetime-local", step: 1, min: "2000-01-01T00:00", max: "2999-01-01T00:00" };

export const spanName = () => state.place.span ?? "1h";

/** The span's start, by the server's clock for the past and by the browser's for the present. */
export const spanStart = () => new Date((state.shown?.at ? Date.parse(state.shown.at) : Date.now()) - spans[spanName()][1] * 60_000).toISOString();

export const spanChoice = (label = "Over") =>
  choice(label, Object.entries(spans).map(([name, [text]]) => [name, text]), { name: "span", value: spanName(), change: (event) => go(here({ span: event.target.value })) });

/** @returns {Reply<{snapshots: Snapshot[]}>} Newest first. */
export const latestSnapshots = () => read("snapshots", { pageSize: onTheSlider }, { version: state.now?.snapshotTime ?? "" });

/** Its last stop is the present. */
function slider() {
  const { place, shown } = state;
  const stops = (state.now && latestSnapshots().data?.snapshots.toReversed()) ?? [];
  const position = place.at ? stops.findLastIndex(({ createTime }) => createTime === place.at || Date.parse(createTime) < Date.parse(place.at ?? "")) : stops.length;
  return html("input", {
    type: "range", "aria-label": "Generation", "aria-valuetext": place.at ? clock(place.at) : "Live", min: 0, max: stops.length, value: Math.max(position, 0),
    "data-key": stops.length ? "slider" : "empty", disabled: !stops.length && !shown,
    input: (event) => go(here({ at: stops[event.target.valueAsNumber]?.createTime }), { replace: Boolean(place.at) }),
  });
}

export function drawTime() {
  const { place: { at }, shown } = state;
  const { previousTime, nextTime } = (shown?.at === at && shown?.map) || {};
  /** @type {(label: string, text: string, possible: unknown, to: string | undefined) => HTMLElement} */
  const step = (label, text, possible, to) =>
    button(text, () => possible && go(here({ at: to })), { "aria-label": label, title: label, "aria-disabled": String(!possible) });
  patch(byId("time"),
    step("Earlier generation", "‹", previousTime, previousTime),
    slider(),
    step("Later generation", "›", at && shown?.at === at, nextTime),
    html("input", {
      ...timeInput, id: "moment", "aria-label": "Show the fabric at this time", value: toLocalInput(at),
      change: ({ target }) => target.value && target.validity.valid && go(here({ at: fromLocalInput(target.value) }), { replace: Boolean(at) }),
    }),
    button("Live", () => go(here({ at: undefined })), { id: "live", "aria-pressed": String(!at) }));
}
