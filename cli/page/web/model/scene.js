// What the panels draw, worked out from the settings. A step is redone only if its inputs change.

import { rootBranch } from "./branches.js";
import { isComparison, page } from "./data.js";
import { selectSamples } from "./samples.js";
import { hitsOf, matchFrames, tracesThrough } from "./search.js";
import { chosenThreads, chosenTime, settings } from "./settings.js";
import { costsBy, outermostNodes, tallyOf } from "./tally.js";
import { timingOver } from "./timings.js";

/**
 * @import { Branch } from "./branches.js"
 * @import { Counts, Samples, Selection, Traces } from "./samples.js"
 * @import { Func, Grouping, Stacks, View } from "./stacks.js"
 * @import { Cost, Tally } from "./tally.js"
 *
 * A tally, and its costs by any grouping, each of which is summed when it is first needed.
 * @typedef {{tally: Tally, costsBy: (grouping: Grouping) => (Cost | undefined)[]}} Sums
 * @typedef {ReturnType<typeof sceneOf>} Scene
 */

/**
 * @template {unknown[]} Inputs
 * @template Result
 * @param {(...inputs: Inputs) => Result} compute
 * @param {number} count
 * @returns {(...inputs: Inputs) => Result} The same, but it keeps its last `count` results.
 */
export function remember(compute, count = 1) {
    /** @type {{inputs: Inputs, result: Result}[]} */
    let recent = [];
    return (...inputs) => {
        const known = recent.find((call) => call.inputs.every((input, i) => input === inputs[i]));
        const latest = known ?? { inputs, result: compute(...inputs) };
        recent = [latest, ...recent.filter((call) => call !== latest)].slice(0, count);
        return latest.result;
    };
}

/**
 * @param {Stacks} stacks
 * @param {Traces} traces
 * @param {Counts & {kept: Uint8Array}} selection
 * @param {Uint8Array} [only] Flags traces.
 * @returns {Sums}
 */
export function sumUp(stacks, traces, selection, only) {
    const kept = only?.map((passes, trace) => passes & selection.kept[trace]) ?? selection.kept;
    const tally = tallyOf(stacks, traces, { ...selection, kept });
    return { tally, costsBy: remember((/** @type {Grouping} */ by) => costsBy(tally, by), 3) };
}

/** For the lists, the tree without recursion, and the view of everything. */
const sumsOf = remember(sumUp, 3);
const matchingSumsOf = remember(sumUp, 2);
const matchingFrames = remember(matchFrames, 2);
const matchingTraces = remember(tracesThrough);
const findHits = remember(hitsOf, 2);

const selectByFilter = remember(
    /** @type {(samples: Samples, idle: View["idle"], filterJson: string) => Selection} */
    (samples, idle, filterJson) => selectSamples(samples, idle, JSON.parse(filterJson)),
);

const growTree = remember(
    /** @type {(tally: Tally, byLine: boolean, inverted: boolean, folded: boolean) => Branch} */
    (tally, byLine, inverted, showsFolded) => {
        const grouping = tally.stacks.by[byLine ? "line" : "function"];
        return rootBranch({ tally, grouping, byLine, inverted, showsFolded });
    },
);

/** @param {Stacks} stacks */
function openFunctionIn({ functionOfHash }) {
    return functionOfHash.get(parseInt(settings.show, 36));
}

const nodesOfFunction = remember((/** @type {Stacks} */ stacks, /** @type {Func} */ func) =>
    outermostNodes(stacks, func));

/** Through a line, whichever functions share it; or without a line, through the function. */
const tracesOfOpen = remember(
    /** @type {(stacks: Stacks, func: Func, line: number) => Uint8Array} */
    (stacks, func, line) => {
        const { keyOfFrame } = stacks.by.place;
        const atLine = func.frames.filter((frame) => frame.line === line);
        const places = new Set(atLine.map(({ id }) => keyOfFrame[id]));
        return tracesThrough(stacks, Uint8Array.from(stacks.frames, (frame) =>
            Number(places.size > 0 ? places.has(keyOfFrame[frame.id]) : frame.func === func)));
    },
);

/** A fix moves lines, so a comparison goes by function. A flame graph starts that way too. */
export function isByLine() {
    return !isComparison && (settings.by ? settings.by === "line" : settings.tab !== "flame");
}

/** As in the terminal, the tree starts folded. Lists count a sample once without any folding. */
export function foldsRecursion() {
    const wanted = settings.recursion ? settings.recursion === "fold" : settings.tab === "tree";
    return wanted && (settings.tab === "flame" || settings.tab === "tree");
}

/** As in the terminal, choosing threads or a zone shows all their time. */
export function countsIdle() {
    return settings.idle !== "" || settings.zone !== "" || chosenThreads().length > 0;
}

/**
 * My code has too few library frames to search them, or to give one's total.
 * @param {View} view
 */
export function needsEverything({ stacks }) {
    const func = openFunctionIn(stacks);
    return settings.search !== "" || (settings.show !== "" && !func?.user && !func?.isLabel);
}

/**
 * @param {Samples} samples
 * @param {View} view
 * @param {Stacks | undefined} folded The stacks without recursion, if they are to be shown.
 * @param {Stacks | undefined} everything Those of that view, if `needsEverything`.
 */
export function sceneOf(samples, view, folded, everything = view.stacks) {
    const { stacks } = view;
    const { traces, timeline } = samples;
    const { search, show, line } = settings;
    const [time, threads] = [chosenTime(), chosenThreads()];
    const state = page.states.indexOf(settings.part);
    const filter = { time, threads, zone: settings.zone, state, countsIdle: countsIdle() };
    const selection = selectByFilter(samples, view.idle, JSON.stringify(filter));
    const sums = sumsOf(stacks, traces, selection);
    const inverted = settings.invert !== "";
    const showsFolded = settings.tab === "flame" && !inverted;

    const findMatches = () => {
        const framesOfEverything = matchingFrames(everything, search);
        const passes = matchingTraces(everything, framesOfEverything);
        /** @type {(drawn: Stacks, withFolded: boolean) => ReturnType<typeof hitsOf>} */
        const hitsIn = (drawn, withFolded) => findHits(
            matchingSumsOf(drawn, traces, selection, passes).tally,
            matchingFrames(stacks, search),
            withFolded,
        );
        return {
            ...matchingSumsOf(stacks, traces, selection, passes),
            framesOfEverything,
            traces: () => passes,
            inLists: () => hitsIn(stacks, false),
            inTree: () => hitsIn(folded ?? stacks, showsFolded),
        };
    };

    const findShown = () => {
        const mine = openFunctionIn(stacks);
        const isWhole = mine?.user || mine?.isLabel || !openFunctionIn(everything);
        const home = isWhole ? stacks : everything;
        const func = openFunctionIn(home);
        return func && {
            ...sumsOf(home, traces, selection),
            func,
            nodes: nodesOfFunction(home, func),
            traces: () => tracesOfOpen(home, func, parseInt(line) || -1),
        };
    };

    return {
        ...samples,
        ...sums,
        stacks,
        selection,
        locks: view.locks,
        recurses: view.withoutRecursion !== undefined,
        hasIdle: view.idle !== undefined,
        matches: search ? findMatches() : undefined,
        shown: show ? findShown() : undefined,
        timing: timeline && time && timingOver(timeline, threads, time),
        ofEverything: () => sumsOf(everything, traces, selection),
        /** @param {Stacks} of */
        prepare: (of) => void sumsOf(of, traces, selection).costsBy(of.by.function),
        tree: () => {
            const { tally } = sumsOf(folded ?? stacks, traces, selection);
            return growTree(tally, isByLine(), inverted, showsFolded);
        },
    };
}
