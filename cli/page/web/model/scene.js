// What the panels draw, worked out from the settings. A step is redone only if its inputs change.

import { rootBranch } from "./branches.js";
import { isComparison, page } from "./data.js";
import { selectSamples } from "./samples.js";
import { chosenThreads, parseSpan, settings } from "./settings.js";
import { costsBy, outermostNodes, tallyOf } from "./tally.js";

/**
 * @import { Samples } from "./samples.js"
 * @import { Func, Grouping, Stacks, View } from "./stacks.js"
 * @import { Cost, Tally } from "./tally.js"
 *
 * Some functions, and their outermost nodes.
 * @typedef {{functions: Set<Func>, nodes: number[]}} Mark
 * @typedef {ReturnType<typeof selectSamples>} Selection
 * @typedef {ReturnType<typeof sceneOf>} Scene
 */

/**
 * @template {unknown[]} Inputs
 * @template Result
 * @param {(...inputs: Inputs) => Result} compute
 * @returns {(...inputs: Inputs) => Result} The same, but it keeps its last result.
 */
export function remember(compute) {
    /** @type {{inputs: Inputs, result: Result} | undefined} */
    let last;
    return (...inputs) => {
        if (!last?.inputs.every((input, i) => input === inputs[i]))
            last = { inputs, result: compute(...inputs) };
        return last.result;
    };
}

/**
 * Whether a row matches the search, itself or by library code that is folded into it.
 * @param {Mark} matches
 * @param {Func} func
 * @param {Cost} cost
 */
export function rowMatches({ functions }, func, { callees }) {
    const calls = [...(callees ?? [])];
    const folded = calls.flatMap(([called, { leaves }]) => [called, ...leaves.keys()]);
    return [func, ...folded].some((candidate) => functions.has(candidate));
}

/**
 * @param {Stacks} stacks
 * @param {Func[]} list
 * @returns {Mark}
 */
function markOf(stacks, list) {
    const functions = new Set(list);
    return { functions, nodes: outermostNodes(stacks, (func) => functions.has(func)) };
}

/**
 * Text is found as it stands and as a regular expression, so `operator[]` and `^parse` both work.
 * @param {string} search
 * @returns {(text: string) => boolean}
 */
function matcherOf(search) {
    /** @param {string} text */
    const contains = (text) => text.toLowerCase().includes(search.toLowerCase());
    try {
        const pattern = new RegExp(search, "i");
        return (text) => contains(text) || pattern.test(text);
    } catch {
        return contains;
    }
}

const findMatches = remember((/** @type {Stacks} */ stacks, /** @type {string} */ search) => {
    if (search === "")
        return null;
    const matches = matcherOf(search);
    const files = new Set(page.files.filter(({ shortPath }) => matches(shortPath)));
    const found = stacks.functions.filter(
        ({ name, frames }) => matches(name) || frames.some(({ file }) => file && files.has(file)),
    );
    return markOf(stacks, found);
});

const findShown = remember((/** @type {Stacks} */ stacks, /** @type {string} */ hash) => {
    const func = stacks.functions.find((candidate) => candidate.hash.toString(36) === hash);
    return func ? { func, ...markOf(stacks, [func]) } : null;
});

const selectByFilter = remember(
    /** @type {(samples: Samples, dropped: View["idle"], filterJson: string) => Selection} */
    (samples, dropped, filterJson) =>
        selectSamples(samples, { ...JSON.parse(filterJson), dropped }),
);

const tallyStacks = remember(tallyOf);
const tallyFoldedStacks = remember(tallyOf);

const growTree = remember(
    /** @type {(tally: Tally, byLine: boolean, inverted: boolean, showsFolded: boolean) => *} */
    (tally, byLine, inverted, showsFolded) => {
        const grouping = tally.stacks.by[byLine ? "line" : "function"];
        return rootBranch({ tally, grouping, byLine, showsFolded }, inverted);
    },
);

const costsCache = remember((/** @type {Tally} */ tally) => {
    /** @type {Map<Grouping, (Cost | undefined)[]>} */
    const known = new Map();
    return (/** @type {Grouping} */ grouping) => {
        const costs = known.get(grouping) ?? costsBy(tally, grouping);
        known.set(grouping, costs);
        return costs;
    };
});

/** A fix moves lines, so a comparison goes by function. A flame graph starts that way too. */
export function isByLine() {
    return !isComparison && (settings.by ? settings.by === "line" : settings.tab !== "flame");
}

/** As in the terminal, the tree starts folded. Lists count a sample once without any folding. */
export function foldsRecursion() {
    const wanted = settings.recursion ? settings.recursion === "fold" : settings.tab === "tree";
    return wanted && settings.tab !== "flat" && settings.tab !== "zones";
}

/** As in the terminal, choosing threads or a zone shows all their time. */
export function countsIdle() {
    return settings.idle !== "" || settings.zone !== "" || chosenThreads().length > 0;
}

/**
 * @param {Samples} samples
 * @param {View} view
 * @param {Stacks | undefined} folded The stacks without recursion, if they are to be shown.
 */
export function sceneOf(samples, view, folded) {
    const { stacks } = view;
    const filter = JSON.stringify({
        time: parseSpan(settings.time),
        threads: chosenThreads(),
        zone: settings.zone,
        part: page.parts.indexOf(settings.part),
    });
    const selection = selectByFilter(samples, countsIdle() ? undefined : view.idle, filter);
    const tally = tallyStacks(stacks, samples.traces, selection);
    const ofTree = folded ? tallyFoldedStacks(folded, samples.traces, selection) : tally;
    return {
        ...samples,
        stacks,
        tally,
        kept: selection.kept,
        recurses: view.withoutRecursion !== undefined,
        hasIdle: view.idle !== undefined,
        matches: findMatches(stacks, settings.search),
        shown: findShown(stacks, settings.show),
        costsBy: costsCache(tally),
        /** @returns {ReturnType<typeof rootBranch>} */
        tree: () => growTree(ofTree, isByLine(), settings.invert !== "", settings.tab === "flame"),
    };
}
