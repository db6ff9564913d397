// What a search matches. The rules are those of --focus, in libsampler/view/patterns.c.

import { isComparison } from "./data.js";
import { compileRegex } from "./regex.js";
import { WEIGHT, valueAt } from "./tally.js";

/**
 * @import { Frame, Stacks, Tables } from "./stacks.js"
 * @import { Tally } from "./tally.js"
 *
 * Where the matches are in one drawing of the stacks.
 * @typedef {object} Hits
 * @property {Uint8Array} frames Flags those that match.
 * @property {Tally} tally Of the samples that match.
 * @property {Float64Array} hidden For each node, the weight that ends there and matches only by
 * frames that are not drawn.
 * @property {Float64Array} hiddenIn The same, added to the node that is drawn for it.
 */

const SPELLS_TYPES = /<|\\\(|\[\(\]|anonymous| as /;
const NAMES_FILE =
    /\/|\.\]?(c|cc|cpp|cxx|h|hh|hpp|hxx|tcc|inl|rs|go|f|f\d+|s|zig|so[\\.\d]*)(:\d+)?\$?$/i;

/**
 * What the terminal would refuse, such as `operator[]` or half a pattern, is found as plain text.
 * @param {string} search
 * @returns {(text: string) => boolean}
 */
function matcherOf(search) {
    try {
        const matches = compileRegex(search);
        return (text) => text === search || matches(text);
    } catch {
        return (text) => text.includes(search);
    }
}

/**
 * Flags the frames that match.
 * @param {Tables} tables
 * @param {string} search
 */
export function matchFrames({ functions, frames }, search) {
    const matches = matcherOf(search);
    const [spellsTypes, namesFile] = [SPELLS_TYPES.test(search), NAMES_FILE.test(search)];
    const wantedLine = parseInt(/:(\d+)[^:]*$/.exec(search)?.[1] ?? "");
    /** @type {Map<string, boolean>} */
    const paths = new Map();
    /** @param {string} path */
    const matchesPath = (path) =>
        path !== "" && (paths.get(path) ?? paths.set(path, matches(path)).get(path));
    // A function that was renamed between two profiles goes by either name.
    const named = functions.map(({ name, shortName = name, fullName }) =>
        matches(shortName) || fullName === search || (spellsTypes && matches(fullName)) ||
        (isComparison && matches(name)));
    /** @param {Frame} frame */
    const placed = ({ func, file, line }) =>
        matchesPath(func.module) ||
        (file && matchesPath(file.path)) ||
        (file && line === wantedLine && matches(`${file.path}:${line}`));
    return Uint8Array.from(frames, (frame) =>
        !frame.func.isLabel && (named[frame.func.id] || (namesFile && placed(frame))) ? 1 : 0);
}

/**
 * @param {Tally} tally Of the samples that match.
 * @param {Uint8Array} frames Flags those that match.
 * @param {boolean} showsFolded
 * @returns {Hits}
 */
export function hitsOf(tally, frames, showsFolded) {
    const { frame, end, host } = tally.stacks;
    const [hidden, hiddenIn] = [0, 0].map(() => new Float64Array(frame.length));
    for (let node = 1; node < frame.length;) {
        const drawn = showsFolded ? node : host[node];
        if (drawn === node && frames[frame[node]]) {
            node = end[node];
            continue;
        }
        hidden[node] = valueAt(tally.own, node, WEIGHT);
        hiddenIn[drawn] += hidden[node++];
    }
    return { frames, tally, hidden, hiddenIn };
}

/**
 * Flags the traces whose stacks have a flagged frame.
 * @param {Stacks} stacks
 * @param {Uint8Array} frames
 */
export function tracesThrough({ frame, parent, nodeOfTrace }, frames) {
    const inside = new Uint8Array(frame.length);
    for (let node = 1; node < frame.length; node++)
        inside[node] = inside[parent[node]] | frames[frame[node]];
    const traces = new Uint8Array(nodeOfTrace.length);
    for (let trace = 0; trace < traces.length; trace++)
        traces[trace] = inside[nodeOfTrace[trace]];
    return traces;
}
