// Switches between the tools.

import { byId } from "./dom.js";
import { state, update, watch } from "./state.js";

const tabs = ["node", "trace", "loop"];

export function startTabs() {
  for (const tab of tabs) byId(`tab-${tab}`).addEventListener("click", () => update({ tab }));
  byId("tabs").addEventListener("keydown", ({ key }) => {
    if (key !== "ArrowRight" && key !== "ArrowLeft") return;
    update({ tab: tabs[(tabs.indexOf(state.tab) + (key === "ArrowRight" ? 1 : tabs.length - 1)) % tabs.length] });
    byId(`tab-${state.tab}`).focus();
  });
  watch(["tab"], () => {
    const focused = tabs.some((tab) => byId(tab).contains(document.activeElement));
    for (const tab of tabs) {
      byId(tab).hidden = tab !== state.tab;
      byId(`tab-${tab}`).setAttribute("aria-selected", String(tab === state.tab));
      byId(`tab-${tab}`).tabIndex = tab === state.tab ? 0 : -1;
    }
    if (focused) byId(state.tab).focus({ preventScroll: true });
  });
}
