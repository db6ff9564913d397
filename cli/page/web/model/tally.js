// Sums of the selected samples over a view's stacks.

import { hasErrors, isComparison, isWall, page } from "./data.js";
import { RUNNING } from "./samples.js";

/**
 * @import { Counts, Traces } from "./samples.js"
 * @import { Func, Grouping, Stacks } from "./stacks.js"
 *
 * Samples and their weight; in a comparison that weight by side; and for wall time, each side's by
 * state; or for the heap, its variance. Tables of amounts are flat arrays, since there may be
 * millions.
 * @typedef {number[]} Amount
 *
 * @typedef {object} Tally
 * @property {Stacks} stacks
 * @property {Float64Array} own
 * @property {Float64Array} total
 * @property {Amount} sum
 * @property {Map<number, Modes>} modes Of the few nodes that have any.
 *
 * The samples and the weight, in pairs, of running time by mode. That in user code is left at 0.
 * @typedef {number[]} Modes
 *
 * @typedef {object} Cost
 * @property {Amount} total Here or below; a sample counts once however deep it recurses.
 * @property {Amount} self In this very code.
 * @property {Amount} lib In the library frames that were folded into it.
 * @property {Modes | null} modes Of `self` and `lib` together.
 * @property {Map<Func, Callee> | null} callees The time of `lib`, by the function that was called.
 *
 * @typedef {{weight: number, leaves: Map<Func, number>}} Callee With where its time really went.
 */

export const SAMPLES = 0;
export const WEIGHT = 1;
export const BEFORE = 2;
export const AFTER = 3;
const SIDE_COUNT = isComparison ? 2 : 1;
const FIRST_STATE = isComparison ? AFTER + 1 : WEIGHT + 1;
export const VARIANCE = FIRST_STATE + SIDE_COUNT * page.states.length;
const AMOUNT_WIDTH = VARIANCE + Number(hasErrors);
/** As enum sample_mode. */
export const MODES = { unknown: 0, user: 1, syscall: 2, fault: 3 };

/**
 * The part of an amount that was spent in one state, without its samples.
 * @param {Amount} amount
 * @param {number} state
 * @returns {Amount}
 */
export function inState(amount, state) {
    const at = FIRST_STATE + SIDE_COUNT * state;
    const [before, after] = [amount[at], amount[at + 1]];
    return isComparison ? [0, before + after, before, after] : [0, before];
}

/**
 * @param {Float64Array} table
 * @param {number} row
 * @param {number} field
 */
export function valueAt(table, row, field) {
    return table[row * AMOUNT_WIDTH + field];
}

/** @returns {Amount} */
export function noAmount() {
    return new Array(AMOUNT_WIDTH).fill(0);
}

/** @returns {Cost} */
export function noCost() {
    return { total: noAmount(), self: noAmount(), lib: noAmount(), modes: null, callees: null };
}

/**
 * @param {Amount} sum
 * @param {Float64Array} table
 * @param {number} row
 */
export function addRow(sum, table, row) {
    for (let i = 0; i < AMOUNT_WIDTH; i++)
        sum[i] += table[row * AMOUNT_WIDTH + i];
}

/**
 * @param {Float64Array} table
 * @param {number} row
 */
export function hasAny(table, row) {
    return table[row * AMOUNT_WIDTH + WEIGHT] > 0 || table[row * AMOUNT_WIDTH + SAMPLES] > 0;
}

/** @param {Cost} cost */
export function ownOf(cost) {
    return cost.self.map((value, i) => value + cost.lib[i]);
}

/**
 * @param {Cost} cost
 * @param {Tally} tally
 * @param {number} node
 */
export function addModes(cost, { modes }, node) {
    const more = modes.size > 0 && modes.get(node);
    if (more)
        cost.modes = more.map((value, i) => value + (cost.modes?.[i] ?? 0));
}

/**
 * @param {Stacks} stacks
 * @param {Traces} traces
 * @param {Counts & {kept: Uint8Array}} selection
 */
function modesOfNodes({ nodeOfTrace }, { mode, state }, { samples, weight, kept }) {
    /** @type {Map<number, Modes>} */
    const modes = new Map();
    if (isComparison || !(mode.includes(MODES.syscall) || mode.includes(MODES.fault)))
        return modes;
    for (let trace = 0; trace < kept.length; trace++) {
        if (!kept[trace] || mode[trace] === MODES.user || state[trace] !== RUNNING)
            continue;
        const pairs = modes.get(nodeOfTrace[trace]) ?? [0, 0, 0, 0, 0, 0, 0, 0];
        pairs[2 * mode[trace] + SAMPLES] += samples[trace];
        pairs[2 * mode[trace] + WEIGHT] += weight[trace];
        modes.set(nodeOfTrace[trace], pairs);
    }
    return modes;
}

/**
 * Adds the samples that end at a node to the cost of the row that shows them.
 * @param {Cost} cost
 * @param {Tally} tally
 * @param {number} node
 */
export function addOwn(cost, tally, node) {
    const { stacks, own } = tally;
    if (!hasAny(own, node))
        return;
    addModes(cost, tally, node);
    const host = stacks.host[node];
    addRow(host === node ? cost.self : cost.lib, own, node);
    if (host === node)
        return;
    const entered = stacks.parent[node] === host ? node : stacks.parent[node];
    const [called, leaf] = [entered, node].map((at) => stacks.frames[stacks.frame[at]].func);
    const weight = own[node * AMOUNT_WIDTH + WEIGHT];
    const callee = cost.callees?.get(called) ?? { weight: 0, leaves: new Map() };
    (cost.callees ??= new Map()).set(called, callee);
    callee.weight += weight;
    if (leaf !== called)
        callee.leaves.set(leaf, (callee.leaves.get(leaf) ?? 0) + weight);
}

/**
 * @param {Stacks} stacks
 * @param {Traces} traces
 * @param {Counts & {kept: Uint8Array}} selection
 * @returns {Tally}
 */
export function tallyOf(stacks, traces, selection) {
    const { samples, weight, kept } = selection;
    const own = new Float64Array(stacks.frame.length * AMOUNT_WIDTH);
    for (let trace = 0; trace < kept.length; trace++) {
        const at = stacks.nodeOfTrace[trace] * AMOUNT_WIDTH;
        if (at === 0 || !kept[trace])
            continue;
        own[at + SAMPLES] += samples[trace];
        own[at + WEIGHT] += weight[trace];
        const side = isComparison ? traces.side[trace] : 0;
        if (isComparison)
            own[at + BEFORE + side] += weight[trace];
        if (hasErrors)
            own[at + VARIANCE] += (traces.deviation[trace] / 1000) ** 2;
        if (isWall)
            own[at + FIRST_STATE + SIDE_COUNT * traces.state[trace] + side] += weight[trace];
    }
    const total = own.slice();
    for (let node = stacks.frame.length - 1; node > 0; node--)
        for (let i = 0; i < AMOUNT_WIDTH; i++)
            total[stacks.parent[node] * AMOUNT_WIDTH + i] += total[node * AMOUNT_WIDTH + i];
    const modes = modesOfNodes(stacks, traces, selection);
    return { stacks, own, total, modes, sum: [...total.subarray(0, AMOUNT_WIDTH)] };
}

/**
 * @param {Tally} tally
 * @param {Grouping} grouping
 * @returns {(Cost | undefined)[]} For each key that has samples.
 */
export function costsBy(tally, { keyOfFrame, frames }) {
    const { frame, end, host } = tally.stacks;
    const costs = new Array(frames.length).fill(undefined);
    const countedUntil = new Int32Array(frames.length);
    for (let node = 1; node < frame.length; node++) {
        if (!hasAny(tally.total, node))
            continue;
        const key = keyOfFrame[frame[host[node]]];
        const cost = (costs[key] ??= noCost());
        addOwn(cost, tally, node);
        if (node >= countedUntil[key]) {
            addRow(cost.total, tally.total, node);
            countedUntil[key] = end[node];
        }
    }
    return costs;
}

/**
 * A function's nodes that have no other above them: between them, they hold each of its samples
 * once.
 * @param {Stacks} stacks
 * @param {Func} func
 */
export function outermostNodes({ frame, end, frames }, func) {
    const flags = new Uint8Array(frames.length);
    for (const { id } of func.frames)
        flags[id] = 1;
    const nodes = [];
    for (let node = 1; node < frame.length; node = flags[frame[node]] ? end[node] : node + 1)
        if (flags[frame[node]])
            nodes.push(node);
    return nodes;
}
