// One view's stacks: a prefix tree in depth-first order, so that a subtree is a range of nodes.

import { page, readColumn, readColumns } from "./data.js";

/**
 * @import { FunctionData, Lock, SourceFile, TreeData, ViewData } from "./data.js"
 *
 * @typedef {FunctionData & {id: number, hash: number, frames: Frame[]}} Func
 * @typedef {{id: number, func: Func, file?: SourceFile, line: number} &
 *     Record<"inlined" | "tailCall", boolean>} Frame
 *
 * Frames with one key are shown as one row. `frames` has one that stands for each key.
 * @typedef {{keyOfFrame: Int32Array, frames: Frame[]}} Grouping
 *
 * Node 0 is the root, which stands for every sample and has no frame.
 * @typedef {object} Tree
 * @property {Int32Array} frame
 * @property {Int32Array} parent
 * @property {Int32Array} end The first node after the subtree.
 * @property {Int32Array} host The node itself, or if it is folded, the one that it is folded into.
 * @property {Float64Array} nodeOfTrace
 * @property {Record<"calls" | "callers", Set<number>>} changed The branches that are not within
 * noise, in a comparison's tree and in its inversion: see cli/page/verdicts.h.
 *
 * @typedef {object} Tables
 * @property {Func[]} functions
 * @property {Map<number, Func>} functionOfHash Of those that are not folded.
 * @property {Frame[]} frames
 * @property {Record<"line" | "function" | "place", Grouping>} by A place is a line of a file,
 * whichever functions share it; a frame that has no line is a place of its own.
 *
 * @typedef {Tree & Tables} Stacks
 *
 * @typedef {object} View
 * @property {Stacks} stacks
 * @property {(() => Promise<Stacks>) | undefined} withoutRecursion Absent if nothing recurses.
 * @property {Float64Array | undefined} idle
 * @property {Lock[]} locks
 */

/**
 * FNV-1a.
 * @param {string} text
 */
export function hashOf(text) {
    let hash = 0x811c9dc5;
    for (let i = 0; i < text.length; i++)
        hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
    return hash >>> 0;
}

/**
 * @param {Frame[]} all
 * @param {(frame: Frame) => unknown} identify
 * @returns {Grouping}
 */
function groupFrames(all, identify) {
    /** @type {Map<unknown, number>} */
    const keys = new Map();
    /** @type {Frame[]} */
    const frames = [];
    const keyOfFrame = Int32Array.from(all, (frame) => {
        const identity = identify(frame);
        const key = keys.get(identity) ?? frames.push(frame) - 1;
        keys.set(identity, key);
        return key;
    });
    return { keyOfFrame, frames };
}

/**
 * @param {TreeData} data
 * @param {Frame[]} frames
 * @returns {Promise<Tree>}
 */
async function readTree(data, frames) {
    const nodes = await readColumns(data);
    const count = nodes.frame.length + 1;
    const [frame, parent, end, host] = [0, 0, 0, 0].map(() => new Int32Array(count));
    const folded = Uint8Array.from(frames, ({ func }) => Number(func.folded));
    const open = [0];
    frame.set(nodes.frame, 1);
    end.fill(count);
    for (let node = 1, height = 0; node < count; node++) {
        for (; height > nodes.depth[node - 1]; height--)
            end[open[height]] = node;
        parent[node] = open[height];
        host[node] = folded[frame[node]] ? host[parent[node]] : node;
        open[++height] = node;
    }
    const changed = { calls: new Set(nodes.changed), callers: new Set(nodes.changedInverted) };
    return { frame, parent, end, host, changed, nodeOfTrace: nodes.nodeOfTrace };
}

/**
 * @param {ViewData} view
 * @returns {Func[]}
 */
function readFunctions(view) {
    const [shown, folded] = [new Set(), new Set()];
    return view.functions.map((func, id) => {
        const taken = func.folded ? folded : shown;
        let hash = func.identity;
        while (taken.has(hash))
            hash++;
        taken.add(hash);
        return { ...func, id, hash, frames: [] };
    });
}

/**
 * @param {ViewData} view
 * @returns {Promise<Tables>}
 */
async function readTables(view) {
    const columns = await readColumns(view.frames);
    const functions = readFunctions(view);
    /** @type {Frame[]} */
    const frames = Array.from(columns.func, (func, id) => ({
        id,
        func: functions[func],
        file: columns.file[id] ? page.files[columns.file[id] - 1] : undefined,
        line: columns.line[id],
        inlined: columns.inlined[id] === 1,
        tailCall: columns.tailCall[id] === 1,
    }));
    for (const frame of frames)
        frame.func.frames.push(frame);
    const by = {
        line: groupFrames(frames, (frame) => frame),
        function: groupFrames(frames, ({ func }) => func),
        place: groupFrames(frames, ({ id, line }) =>
            line ? line * page.files.length + columns.file[id] : -1 - id),
    };
    const unfolded = functions.filter(({ folded }) => !folded);
    const functionOfHash = new Map(unfolded.map((func) => [func.hash, func]));
    return { functions, functionOfHash, frames, by };
}

/**
 * @param {ViewData} view
 * @returns {Promise<View>}
 */
export async function readView(view) {
    const tables = await readTables(view);
    /** @param {TreeData} tree */
    const readStacks = async (tree) => ({ ...tables, ...(await readTree(tree, tables.frames)) });
    const folded = view.treeWithoutRecursion;
    /** @type {Promise<Stacks> | undefined} */
    let foldedStacks;
    return {
        stacks: await readStacks(view.tree),
        withoutRecursion: folded && (() => (foldedStacks ??= readStacks(folded))),
        idle: view.idle && (await readColumn(view.idle)),
        locks: view.locks ?? [],
    };
}
