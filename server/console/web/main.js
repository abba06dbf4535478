// Starts the console. follow.js writes the state, and each of the rest draws a part of it.

import { startCable } from "./cable.js";
import { startDetails } from "./details.js";
import { startEvents } from "./events.js";
import { startFindings } from "./findings.js";
import { follow } from "./follow.js";
import { startForwarding } from "./forwarding.js";
import { startHealth } from "./health.js";
import { startLoopTest } from "./looptest.js";
import { startMap } from "./map.js";
import { startSearch } from "./search.js";
import { startTabs } from "./tabs.js";
import { startToken } from "./token.js";
import { startTrace } from "./trace.js";

startToken();
startHealth();
startMap();
startFindings();
startSearch();
startTabs();
startDetails();
startCable();
startForwarding();
startTrace();
startLoopTest();
startEvents();
follow();
