// Reads the data, and redraws the panels whenever the settings change.

import { page } from "./model/data.js";
import { readSamples } from "./model/samples.js";
import { foldsRecursion, needsEverything, sceneOf } from "./model/scene.js";
import { settings, watchSettings } from "./model/settings.js";
import { readView } from "./model/stacks.js";
import { settleFocus, showControls, startControls } from "./panels/controls.js";
import { DetailsPanel } from "./panels/details.js";
import { FlameGraph } from "./panels/flame.js";
import { FlatTable } from "./panels/flat.js";
import { LockTable } from "./panels/locks.js";
import { ProgramTables } from "./panels/programs.js";
import { TimelinePanel } from "./panels/timeline.js";
import { TreeTable } from "./panels/tree.js";
import { ZoneTables } from "./panels/zones.js";
import { byId } from "./widgets/dom.js";

/**
 * @import { ViewData } from "./model/data.js"
 * @import { Scene } from "./model/scene.js"
 * @import { View } from "./model/stacks.js"
 * @typedef {{show: (scene: Scene) => void}} Panel
 */

/** @type {Record<string, (scene: Scene) => Panel | null>} */
const PANEL_MAKERS = {
    timeline: (scene) => scene.timeline && new TimelinePanel(scene.timeline),
    details: () => new DetailsPanel(),
    flame: (scene) => new FlameGraph(scene),
    tree: (scene) => new TreeTable(scene),
    flat: () => new FlatTable(),
    zones: () => new ZoneTables(),
    locks: () => new LockTable(),
    programs: () => new ProgramTables(),
};

const WARM_UP_MS = 100;

/** @type {Map<string, Panel | null>} */
const panels = new Map();
/** @type {Map<ViewData, Promise<View>>} */
const views = new Map();
const allSamples = readSamples();
let latestDraw = 0;
let pendingWarmUp = 0;

/** @param {string} wanted */
function viewOf(wanted) {
    const data = page.views.find(({ code }) => code === wanted) ?? page.views[0];
    const view = views.get(data) ?? readView(data);
    views.set(data, view);
    return view;
}

/**
 * Makes the sums that a first click or search needs, while the user is still looking.
 * @param {Scene} scene
 */
async function warmUp(scene) {
    const thisDraw = latestDraw;
    scene.prepare(scene.stacks);
    const { stacks } = await viewOf("all");
    if (thisDraw === latestDraw)
        scene.prepare(stacks);
}

async function drawPage() {
    const thisDraw = ++latestDraw;
    clearTimeout(pendingWarmUp);
    byId("app").ariaBusy = "true";
    const [samples, view] = await Promise.all([allSamples, viewOf(settings.code)]);
    const folded = foldsRecursion() ? await view.withoutRecursion?.() : undefined;
    const everything = needsEverything(view) ? await viewOf("all") : undefined;
    if (thisDraw !== latestDraw)
        return;
    const scene = sceneOf(samples, view, folded, everything?.stacks);
    showControls(scene);
    for (const name of ["timeline", "details", settings.tab]) {
        if (!panels.has(name))
            panels.set(name, PANEL_MAKERS[name](scene));
        panels.get(name)?.show(scene);
    }
    settleFocus();
    pendingWarmUp = setTimeout(warmUp, WARM_UP_MS, scene);
    byId("app").ariaBusy = String(thisDraw !== latestDraw);
}

/** @param {unknown} reason */
function showFailure(reason) {
    byId("failure").hidden = false;
    byId("failure").textContent = `This page needs a current browser, and failed with ${reason}`;
    reportError(reason);
}

const redrawPage = () => void drawPage().catch(showFailure);
startControls(redrawPage);
watchSettings(redrawPage);
