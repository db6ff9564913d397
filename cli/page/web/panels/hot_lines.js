// The side panel's lists: the hottest lines, of everything, of a search or of one timing.

import { isComparison, isWall, page } from "../model/data.js";
import { remember, sumUp } from "../model/scene.js";
import { settings } from "../model/settings.js";
import { WEIGHT, costsBy, noCost, ownOf } from "../model/tally.js";
import { usualSamples } from "../model/timings.js";
import { button, byId, element } from "../widgets/dom.js";
import { countText, durationText, percentText, weightText } from "../widgets/figures.js";
import { flatRows } from "./flat.js";
import { changeLabel, frameLabel, growthOf, openSource, relativeChangeText } from "./labels.js";
import { errorText, isChange, rowLabel, shareBar, shareLabel } from "./labels.js";
import { lineText } from "./listing.js";
import { timesMedianText } from "./zones.js";

/**
 * @import { Timeline, Traces } from "../model/samples.js"
 * @import { Scene, Sums } from "../model/scene.js"
 * @import { Frame, Stacks } from "../model/stacks.js"
 * @import { Amount } from "../model/tally.js"
 * @import { Timing } from "../model/timings.js"
 * @import { Content } from "../widgets/dom.js"
 * @import { FlatRow } from "./flat.js"
 */

const NO_MATCH = "No sample passes through such a function or file. Upper and lower case differ.";
const MOST_HOT_LINES = 20;
const MOST_USUAL_LINES = 5;
const MOST_MATCHES = 6;
/** Of a timing: less than this without samples is not worth a row. */
const UNSAMPLED_SHARE = 0.2;

/**
 * @param {string} className
 * @param {Frame} frame
 * @param {boolean} atLine
 * @param {Content[]} contents
 */
export function sourceButton(className, frame, atLine, ...contents) {
    const open = () => {
        openSource(frame, atLine && !isComparison);
        byId("details").focus();
    };
    return button(className, open, ...contents);
}

/**
 * A line may be in several instances of a template, so it goes by the name that they share.
 * @param {FlatRow} row
 * @param {HTMLElement[]} figures
 */
function hotEntry({ frame, cost }, ...figures) {
    const { name, shortName = name, fullName } = frame.func;
    const func = { ...frame.func, name: isComparison || name === fullName ? name : shortName };
    const labels = rowLabel({ ...frame, func }, !isComparison, cost);
    const code = lineText(frame);
    return sourceButton(
        "hot",
        frame,
        true,
        ...figures,
        element("span", "label", ...labels),
        code && element("span", "label", code),
    );
}

/**
 * As in the terminal, a line counts once, whichever functions share it.
 * @param {Sums} sums
 */
function hottestRows(sums) {
    /** @param {FlatRow} row */
    const size = ({ own }) => (isComparison ? Math.abs(growthOf(own)) : own[WEIGHT]);
    /** @param {FlatRow} row */
    const rank = ({ verdict }) => Number(isChange(verdict));
    return flatRows(sums, sums.tally.stacks.by[isComparison ? "function" : "place"])
        .filter((row) => size(row) > 0 && !row.frame.func.isLabel)
        .sort((a, b) => rank(b) - rank(a) || size(b) - size(a))
        .slice(0, MOST_HOT_LINES);
}

/**
 * @param {Sums} sums
 * @param {Amount} whole
 * @param {boolean} isJudged Whether verdicts hold: they are on all of a function's own time.
 */
export function hotEntries(sums, whole, isJudged = true) {
    const rows = hottestRows(sums);
    if (rows.length === 0)
        return [element("p", "about", "None.")];
    return rows.map((row) => {
        const { own } = row;
        const verdict = isJudged ? row.verdict : undefined;
        const figures = isComparison
            ? [changeLabel(own, verdict), element("small", "", relativeChangeText(own, verdict))]
            : [percentText(own[WEIGHT], whole[WEIGHT]), shareBar(own, whole)];
        const size = page.unit !== "ns" && !isComparison &&
            element("small", "", `${weightText(own[WEIGHT])} ${errorText(own)}`);
        return hotEntry(row, element("span", "amount", ...figures, size));
    });
}

/** The functions that match, each with the samples that pass through its frames that do. */
const matchingFunctions = remember((/** @type {Sums} */ sums, /** @type {Uint8Array} */ flags) => {
    const { frames, by } = sums.tally.stacks;
    const other = by.function.frames.length;
    const keyOfFrame = by.function.keyOfFrame.map((key, frame) => (flags[frame] ? key : other));
    const grouping = { keyOfFrame, frames: [...by.function.frames, frames[0]] };
    return costsBy(sums.tally, grouping)
        .slice(0, other)
        .flatMap((cost, key) => (cost ? { cost, frame: grouping.frames[key] } : []))
        .sort((a, b) => b.cost.total[WEIGHT] - a.cost.total[WEIGHT]);
});

/**
 * @param {Scene} scene
 * @param {NonNullable<Scene["matches"]>} matches
 */
export function searchEntries({ tally, ofEverything }, matches) {
    const found = matchingFunctions(ofEverything(), matches.framesOfEverything);
    const more = found.length - MOST_MATCHES;
    if (found.length === 0)
        return [element("p", "about", NO_MATCH)];
    return [
        ...found.slice(0, MOST_MATCHES).map(({ frame, cost }) => sourceButton(
            "caller found",
            frame,
            false,
            element("span", "amount", shareLabel(cost.total, tally.sum)),
            element("span", "label", ...frameLabel(frame, false)),
        )),
        more > 0 && element("p", "about", `and ${countText(more)} more`),
        element("h3", "", isComparison ? "Their largest changes" : "Their hottest lines"),
        ...hotEntries(matches, tally.sum, false),
    ];
}

const usualSums = remember(
    /** @type {(stacks: Stacks, traces: Traces, timeline: Timeline, name: string, state: number) =>
     *     Sums & {timings: number, duration: number}} */
    (stacks, traces, timeline, name, state) => {
        const usual = usualSamples(traces, timeline, name);
        const kept = Uint8Array.from(traces.state, (each) => Number(state < 0 || each === state));
        return { ...usual, ...sumUp(stacks, traces, { ...usual, kept }) };
    },
);

/**
 * The lines of one timing, beside what they take in a usual one.
 * @param {Scene} scene
 * @param {Timeline} timeline
 * @param {Timing} timing
 */
export function timingEntries(scene, timeline, timing) {
    const { stacks, traces, tally } = scene;
    const state = page.states.indexOf(settings.part);
    const usual = usualSums(stacks, traces, timeline, timing.name, state);
    const compares = usual.timings > 1;
    /** @param {number} weight */
    const figure = (weight) => (weight > 0 ? weightText(weight) : "–");
    /** @type {(weight: number, usualWeight: number) => HTMLElement[]} */
    const figures = (weight, usualWeight) => [
        element("span", "amount", figure(weight)),
        element("span", "amount usual", compares && figure(usualWeight / usual.timings)),
    ];
    const own = hottestRows(scene);
    const onlyUsual = (compares ? hottestRows(usual).slice(0, MOST_USUAL_LINES) : [])
        .filter(({ frame }) => !own.some((row) => row.frame === frame));
    const entries = [...own, ...onlyUsual].map((row) => {
        const key = stacks.by.place.keyOfFrame[row.frame.id];
        const [here, usually] = [scene, usual].map(({ costsBy: costs }) =>
            ownOf(costs(stacks.by.place)[key] ?? noCost())[WEIGHT]);
        return hotEntry(row, ...figures(here, usually));
    });
    const unsampled = page.unit === "ns" && state < 0 ? timing.duration - tally.sum[WEIGHT] : 0;
    const reason = isWall
        ? "Between samples."
        : "Waiting, or between samples. A run with --clock wall shows waits.";
    const rest = unsampled > timing.duration * UNSAMPLED_SHARE && element(
        "div",
        "hot unsampled",
        ...figures(unsampled, Math.max(0, usual.duration - usual.tally.sum[WEIGHT])),
        element("span", "quiet", reason),
    );
    const about = compares
        ? `${timesMedianText(timing)} the median. ` +
            `Usual is the mean of the ${countText(usual.timings)} timings near the median.`
        : "There are too few timings near the median to compare it with.";
    const titles = ["This one", compares && "Usual"];
    const restLeads = unsampled > tally.sum[WEIGHT];
    return [
        element("p", "about", about),
        element("div", "hot headings", ...titles.map((text) => element("span", "amount", text))),
        ...(restLeads ? [rest, ...entries] : [...entries, rest]),
    ];
}

/** @param {Timing} timing */
export function timingTitle({ name, duration }) {
    return `${durationText(duration)} in ${name}`;
}
