// The side panel: a list of hot lines, or one function's figures, source and callers.

import { isComparison, page } from "../model/data.js";
import { change, settings } from "../model/settings.js";
import { AFTER, WEIGHT, noCost, ownOf } from "../model/tally.js";
import { button, byId, clamp, element, fill, onDrag, titled } from "../widgets/dom.js";
import { weightText } from "../widgets/figures.js";
import { CallerList } from "./callers.js";
import { hotEntries, searchEntries, timingEntries, timingTitle } from "./hot_lines.js";
import { amountLine, stateLines } from "./labels.js";
import { Listing, lineSetting } from "./listing.js";
import { holderEntries } from "./locks.js";

/**
 * @import { SourceFile } from "../model/data.js"
 * @import { Scene } from "../model/scene.js"
 * @import { Content } from "../widgets/dom.js"
 *
 * @typedef {NonNullable<Scene["shown"]>} Shown
 * @typedef {{file?: SourceFile, line: number}} Place
 */

const VERDICTS = {
    faster: "fell by more than noise",
    slower: "grew by more than noise",
    noise: "changed by no more than noise",
    unsure: "changed as the whole program did, which the machine's drift may explain",
};

/** @param {Shown} shown */
function functionSummary({ func, tally, costsBy }) {
    const grouping = tally.stacks.by.function;
    const cost = costsBy(grouping)[grouping.keyOfFrame[func.frames[0].id]] ?? noCost();
    const whole = tally.sum;
    const own = page.unit === "ns" ? "Its own time" : "Its own amount";
    const noise = `(±${weightText(func.noise ?? 0)})`;
    const verb = func.survivor ? "is still in the source, but has" : "has";
    return [
        func.fullName !== func.name && element("div", "full-name", func.fullName),
        element(
            "table",
            "figures",
            amountLine("Total", cost.total, whole),
            cost.self[WEIGHT] > 0 && amountLine("Self", cost.self, whole),
            cost.lib[WEIGHT] > 0 && amountLine("Libraries", cost.lib, whole),
            ...stateLines(cost.total, whole),
        ),
        func.verdict && element("p", func.verdict, `${own} ${VERDICTS[func.verdict]} ${noise}.`),
        isComparison && cost.total[AFTER] === 0 && element("p", "", `It ${verb} no samples after.`),
    ];
}

/**
 * A function's lines, those with the most time of their own first.
 * @param {Shown} shown
 * @returns {Place[]}
 */
function placesByHeat({ func, tally, costsBy }) {
    const { place } = tally.stacks.by;
    const costs = costsBy(place);
    const heat = new Map(func.frames.map((frame) => {
        const cost = costs[place.keyOfFrame[frame.id]] ?? noCost();
        return [frame, ownOf(cost)[WEIGHT] + cost.total[WEIGHT] / 100];
    }));
    const frames = func.frames.filter(({ file, line }) => file && line);
    frames.sort((a, b) => (heat.get(b) ?? 0) - (heat.get(a) ?? 0));
    const { survivor } = func;
    return [...frames, ...(survivor ? [{ ...survivor, file: page.files[survivor.file] }] : [])];
}

/**
 * @param {Place} place
 * @param {SourceFile | undefined} current
 */
function fileTab(place, current) {
    const { file } = place;
    const open = () => {
        change({ line: lineSetting(place) });
        byId("listing").focus();
    };
    const side = file?.side && element("b", "", `${file.side} `);
    const tab = button("file", open, side, file?.shortPath);
    tab.ariaPressed = String(file === current);
    return titled(tab, file?.path);
}

/**
 * @param {Scene} scene
 * @returns {[string, Content[]]} A title, and what stands below it.
 */
function listOf(scene) {
    const { matches, timing, timeline, tally } = scene;
    if (matches)
        return ["Functions that match", searchEntries(scene, matches)];
    if (timing && timeline)
        return [timingTitle(timing), timingEntries(scene, timeline, timing)];
    const changes = page.unit === "ns" ? "Largest changes in own time" : "Largest changes";
    const title = isComparison ? changes : page.listTitle ?? "Hottest lines";
    return [title, hotEntries(scene, tally.sum)];
}

export class DetailsPanel {
    #listing = new Listing();
    #callers = new CallerList();

    constructor() {
        onDrag(byId("splitter"), ({ clientX }) => {
            const share = clamp(1 - clientX / innerWidth, 0.2, 0.75);
            byId("details").style.setProperty("--width", `${100 * share}%`);
        });
    }

    /** @param {Scene} scene */
    show(scene) {
        const { shown } = scene;
        byId("details").hidden = settings.source === "hidden";
        if (byId("details").hidden)
            return;
        byId("hot").hidden = Boolean(shown);
        byId("function").hidden = byId("details-back").hidden = !shown;
        byId("details-title").classList.toggle("name", Boolean(shown));
        if (!shown) {
            const [title, entries] = listOf(scene);
            byId("details-title").textContent = title;
            byId("hot").classList.toggle("of-timing", !scene.matches && scene.timing !== null);
            fill(byId("hot"), ...entries);
            this.#listing.forget();
            return;
        }
        byId("details-title").textContent = shown.func.name;
        fill(byId("summary"), ...functionSummary(shown));
        fill(byId("holders"), ...holderEntries(scene.locks, shown.func));
        this.#showSource(shown, shown.tally.stacks !== scene.stacks);
        this.#callers.show(scene, shown);
    }

    /**
     * @param {Shown} shown
     * @param {boolean} isFolded In My code, the lines that matter are those that call it.
     */
    #showSource(shown, isFolded) {
        const { module } = shown.func;
        const places = isFolded ? [] : placesByHeat(shown);
        const chosen = places.find((place) => lineSetting(place) === settings.line) ?? places[0];
        const file = chosen?.file;
        const files = new Map(places.toReversed().map((place) => [place.file, place]));
        const tabs = [...files.values()]
            .sort((a, b) => Number(a.file?.side === "after") - Number(b.file?.side === "after"))
            .map((place) => fileTab(place, file));
        const lacks = !isFolded && module && `${module} has no line numbers for this function.`;
        const note = file ? file.note && `${file.path} ${file.note}.` : lacks;
        fill(byId("files"), ...tabs);
        fill(byId("source-note"), note).hidden = !note;
        byId("source").hidden = !file;
        if (file)
            this.#listing.show(shown, file, chosen.line);
    }
}
