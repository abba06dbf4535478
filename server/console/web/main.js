// Starts the console. Whatever changes the state, the whole page is drawn from it again.

import { drawAction } from "./actions/dialog.js";
import { byId, focusOnKey, patch } from "./dom.js";
import { follow } from "./follow.js";
import { drawHeader } from "./header.js";
import { drawMap, startMap } from "./map/map.js";
import { followPlace } from "./place.js";
import { dropUnread } from "./reads.js";
import { drawSearch } from "./search.js";
import { drawSignIn } from "./sign-in.js";
import { onUpdate, state } from "./state.js";
import { drawTime } from "./time.js";
import { currentView } from "./views/index.js";
import { heading, note } from "./widgets.js";

const panel = byId("panel");
/** What the panel was last about. */
let subject = "";

function drawPanel() {
  const { place, shown, outage, unkept } = state;
  const view = currentView();
  const before = subject;
  subject = [place.view, place.node, place.port, place.skip, place.before].join();
  document.body.classList.toggle("wide", Boolean(view.wide) || !shown);
  panel.ariaBusy = String(Boolean(shown) && shown?.at !== place.at);
  if (before && subject !== before) revealPanel();
  if (shown) patch(panel, ...view.draw(shown));
  else patch(panel, heading(view.label), note("quiet", unkept ?? (outage ? "Nothing is known yet." : "Waiting for the first sweep…")));
}

/**
 * On a phone the whole page scrolls, and may have left it behind. This comes before the new content,
 * which may shorten the page only until its data arrives: the browser then returns to where it was.
 */
function revealPanel() {
  panel.scrollTop = 0;
  const { top } = panel.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) panel.scrollIntoView();
}

function draw() {
  const focused = document.activeElement;
  for (const part of [drawHeader, drawSearch, drawTime, drawPanel, drawMap, drawAction, drawSignIn]) {
    try {
      part();
    } catch (error) {
      reportError(error); // one part's failure leaves the others live
    }
  }
  dropUnread();
  if (focused !== document.body && document.activeElement === document.body) panel.focus({ preventScroll: true });
}

onUpdate(draw);
byId("skip").addEventListener("click", () => panel.focus());
focusOnKey("/", "search");
focusOnKey("m", "map");
startMap();
followPlace();
follow();
