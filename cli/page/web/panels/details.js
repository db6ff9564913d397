// The side panel: the hottest lines, or one function's figures, source and callers.

import { isComparison } from "../model/data.js";
import { change, settings } from "../model/settings.js";
import { WEIGHT, addRow, hasAny, noAmount, noCost, ownOf } from "../model/tally.js";
import { button, byId, clamp, element, fill } from "../widgets/dom.js";
import { durationText, percentText } from "../widgets/figures.js";
import { flatRows } from "./flat.js";
import { amountLine, changeLabel, frameLabel, growthOf, openSource } from "./labels.js";
import { relativeChangeText, rowLabel, shareBar, stateLines } from "./labels.js";
import { Listing, codeLabel } from "./listing.js";

/**
 * @import { SourceFile } from "../model/data.js"
 * @import { Scene } from "../model/scene.js"
 * @import { Frame, Func } from "../model/stacks.js"
 * @import { Amount } from "../model/tally.js"
 * @import { Content } from "../widgets/dom.js"
 * @import { FlatRow } from "./flat.js"
 */

const MOST_HOT_LINES = 20;
const MOST_CALLERS = 4;
const WARM_UP_MS = 100;
const VERDICTS = {
    faster: "Its own time fell by more than noise",
    slower: "Its own time grew by more than noise",
    noise: "The change in its own time is within noise",
};

/**
 * @param {string} className
 * @param {Frame} frame
 * @param {Content[]} contents
 */
function sourceButton(className, frame, ...contents) {
    const open = () => {
        openSource(frame, !isComparison);
        byId("details").focus();
    };
    return button(className, open, ...contents);
}

/**
 * @param {FlatRow} row
 * @param {Amount} whole
 */
function hotEntry({ frame, cost, own, isNoise }, whole) {
    const text = !isComparison && frame.file?.lines[frame.line]?.trim();
    const relative = element("small", "", isNoise ? "noise" : relativeChangeText(own));
    const figures = isComparison
        ? [changeLabel(own, isNoise), relative]
        : [percentText(own[WEIGHT], whole[WEIGHT]), shareBar(own, whole)];
    return sourceButton(
        "hot",
        frame,
        element("span", "amount", ...figures),
        element("span", "label", ...rowLabel(frame, !isComparison, cost)),
        text && element("span", "label", codeLabel(text)),
    );
}

/** @param {Scene} scene */
function hotEntries(scene) {
    const { stacks, tally } = scene;
    /** @param {FlatRow} row */
    const size = ({ own }) => (isComparison ? Math.abs(growthOf(own)) : own[WEIGHT]);
    return flatRows(scene, stacks.by[isComparison ? "function" : "line"])
        .filter((row) => size(row) > 0)
        .sort((a, b) => Number(a.isNoise) - Number(b.isNoise) || size(b) - size(a))
        .slice(0, MOST_HOT_LINES)
        .map((row) => hotEntry(row, tally.sum));
}

/**
 * Only a function's outermost calls count, so that its callers add up to its total.
 * @param {Scene} scene
 * @param {number[]} nodes
 */
function callerEntries({ stacks, tally }, nodes) {
    const { keyOfFrame, frames } = stacks.by[isComparison ? "function" : "line"];
    /** @type {Map<Frame, Amount>} */
    const callers = new Map();
    for (const node of nodes) {
        const caller = stacks.host[stacks.parent[node]];
        if (caller === 0 || !hasAny(tally.total, node))
            continue;
        const frame = frames[keyOfFrame[stacks.frame[caller]]];
        const amount = callers.get(frame) ?? noAmount();
        addRow(amount, tally.total, node);
        callers.set(frame, amount);
    }
    const entries = [...callers].sort((a, b) => b[1][WEIGHT] - a[1][WEIGHT]).slice(0, MOST_CALLERS);
    const more = callers.size > MOST_CALLERS ? `, the largest of ${callers.size}` : "";
    return entries.length === 0 ? [] : [
        element("h3", "", `Called from${more}`),
        ...entries.map(([frame, amount]) => sourceButton(
            "caller",
            frame,
            element("span", "amount", isComparison
                ? changeLabel(amount)
                : percentText(amount[WEIGHT], tally.sum[WEIGHT])),
            element("span", "label", ...frameLabel(frame, !isComparison)),
        )),
    ];
}

/**
 * @param {Scene} scene
 * @param {Func} func
 */
function functionSummary(scene, func) {
    const grouping = scene.stacks.by.function;
    const cost = scene.costsBy(grouping)[grouping.keyOfFrame[func.frames[0].id]] ?? noCost();
    const whole = scene.tally.sum;
    const noise = `(±${durationText(func.noise ?? 0)})`;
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
        func.verdict && element("p", func.verdict, `${VERDICTS[func.verdict]} ${noise}.`),
    ];
}

/**
 * A function's frames that have source, those with the most time of their own first.
 * @param {Scene} scene
 * @param {Func} func
 */
function framesByHeat(scene, func) {
    const costs = scene.costsBy(scene.stacks.by.place);
    const heat = new Map(func.frames.map((frame) => {
        const cost = costs[scene.stacks.by.place.keyOfFrame[frame.id]] ?? noCost();
        return [frame, ownOf(cost)[WEIGHT] + cost.total[WEIGHT] / 100];
    }));
    const frames = func.frames.filter(({ file, line }) => file && line);
    return frames.sort((a, b) => (heat.get(b) ?? 0) - (heat.get(a) ?? 0));
}

export class DetailsPanel {
    #listing = new Listing();
    #warmUp = 0;

    constructor() {
        const splitter = byId("splitter");
        splitter.addEventListener("pointerdown", (event) => {
            event.preventDefault();
            splitter.setPointerCapture(event.pointerId);
        });
        splitter.addEventListener("pointermove", ({ pointerId, clientX }) => {
            const share = clamp(1 - clientX / innerWidth, 0.2, 0.75);
            if (splitter.hasPointerCapture(pointerId))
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
        byId("details-title").textContent =
            shown?.func.name ?? (isComparison ? "Largest changes in own time" : "Hottest lines");
        if (!shown) {
            fill(byId("hot"), ...hotEntries(scene));
            this.#listing.forget();
            // The sums that a first click needs are made while the user is still looking.
            clearTimeout(this.#warmUp);
            const { place, function: byFunction } = scene.stacks.by;
            this.#warmUp = setTimeout(() => [place, byFunction].forEach(scene.costsBy), WARM_UP_MS);
            return;
        }
        fill(byId("summary"), ...functionSummary(scene, shown.func));
        fill(byId("callers"), ...callerEntries(scene, shown.nodes));
        this.#showSource(scene, shown.func);
    }

    /**
     * @param {Scene} scene
     * @param {Func} func
     */
    #showSource(scene, func) {
        const frames = framesByHeat(scene, func);
        const [line, side = ""] = settings.line.split("-");
        const frame =
            frames.find((other) => other.line === Number(line) && other.file?.side === side) ??
            frames[0];
        const file = frame?.file;
        const files = new Map(frames.toReversed().map((other) => [other.file, other]));
        const tabs = [...files.values()].sort((a, b) => a.id - b.id).map((other) =>
            this.#fileTab(other, file));
        const lacks = func.module && `${func.module} has no line numbers for this function.`;
        const note = file ? file.note && `${file.path} ${file.note}.` : lacks;
        fill(byId("files"), ...tabs);
        fill(byId("source-note"), note).hidden = !note;
        byId("listing").hidden = byId("listing-head").hidden = !file;
        if (file)
            this.#listing.show(scene, file, frame.line);
    }

    /**
     * @param {Frame} frame
     * @param {SourceFile | undefined} current
     */
    #fileTab({ file, line }, current) {
        const side = file?.side;
        const tab = button(
            "file",
            () => {
                change({ line: side ? `${line}-${side}` : String(line) });
                byId("listing").focus();
            },
            side && element("b", "", `${side} `),
            file?.shortPath,
        );
        tab.title = file?.path ?? "";
        tab.ariaPressed = String(file === current);
        return tab;
    }
}
