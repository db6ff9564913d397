// The call tree and its inversion. A branch finds its children when they are first asked for, so
// the work follows what is on the screen and not the size of the profile.

import { AFTER, BEFORE, WEIGHT, addModes, addOwn, addRow } from "./tally.js";
import { hasAny, noCost, valueAt } from "./tally.js";

/**
 * @import { Verdict } from "./data.js"
 * @import { Hits } from "./search.js"
 * @import { Frame, Grouping } from "./stacks.js"
 * @import { Tally } from "./tally.js"
 *
 * @typedef {object} Shape
 * @property {Tally} tally
 * @property {Grouping} grouping
 * @property {boolean} byLine
 * @property {boolean} inverted
 * @property {boolean} showsFolded Whether folded library calls get branches of their own.
 */

export class Branch {
    /** @type {Branch[] | undefined} */
    #children;
    /** All but `total` is filled in with the children. */
    cost = noCost();
    /** @type {number[]} The nodes of the stacks that this branch merges. */
    nodes = [];

    /**
     * @param {Shape} shape
     * @param {Branch | null} parent
     * @param {Frame | null} frame
     */
    constructor(shape, parent, frame) {
        this.shape = shape;
        this.parent = parent;
        this.frame = frame;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        const mixed = Math.imul((parent?.hash ?? 0) ^ ((frame?.func.id ?? -1) + 1), 0x9e3779b1);
        /** @type {number} As hash_below in cli/page/verdicts.c gives it. */
        this.hash = (mixed ^ (mixed >>> 15)) >>> 0;
    }

    /** @returns {Verdict} On its total, in a comparison. */
    get verdict() {
        const changed = this.shape.tally.stacks.changed[this.shape.inverted ? "callers" : "calls"];
        if (!changed.has(2 * this.hash))
            return changed.has(2 * this.hash + 1) ? "unsure" : "noise";
        return this.cost.total[AFTER] > this.cost.total[BEFORE] ? "slower" : "faster";
    }

    /** Heaviest first. */
    children() {
        this.#children ??= this.findChildren().sort(
            (a, b) => b.cost.total[WEIGHT] - a.cost.total[WEIGHT],
        );
        return this.#children;
    }

    /** @returns {Branch[]} */
    findChildren() {
        const { tally, showsFolded } = this.shape;
        const { frame, end, host } = tally.stacks;
        /** @type {Map<number, this>} */
        const found = new Map();
        for (const node of this.nodes) {
            addRow(this.cost.self, tally.own, node);
            addModes(this.cost, tally, node);
            let below = node + 1;
            while (below < end[node]) {
                if (host[below] !== below && !showsFolded) {
                    addOwn(this.cost, tally, below++);
                    continue;
                }
                if (hasAny(tally.total, below)) {
                    const child = this.childFor(found, frame[below]);
                    child.nodes.push(below);
                    addRow(child.cost.total, tally.total, below);
                }
                below = end[below];
            }
        }
        return [...found.values()];
    }

    /**
     * The child that shows a frame, made now if it is the first with its key.
     * @param {Map<number, this>} found
     * @param {number} frame
     */
    childFor(found, frame) {
        const key = this.shape.grouping.keyOfFrame[frame];
        let child = found.get(key);
        if (!child) {
            const SameKind = /** @type {new (...inputs: unknown[]) => this} */ (this.constructor);
            child = new SameKind(this.shape, this, this.shape.tally.stacks.frames[frame]);
            found.set(key, child);
        }
        return child;
    }

    /**
     * The weight of its samples that match a search, here or anywhere on their stacks.
     * @param {Hits} hits
     */
    weightOfMatches({ tally }) {
        const table = this.shape.inverted ? tally.own : tally.total;
        return this.nodes.reduce((sum, node) => sum + valueAt(table, node, WEIGHT), 0);
    }

    /**
     * The weight of those that match right here: by its frame, or by one that is hidden in it.
     * @param {Hits} hits
     */
    weightOfHits({ frames, hiddenIn }) {
        const { stacks, total } = this.shape.tally;
        let sum = 0;
        for (const node of this.frame ? this.nodes : [])
            sum += frames[stacks.frame[node]] ? valueAt(total, node, WEIGHT) : hiddenIn[node];
        return sum;
    }

    /**
     * The branch at or below this one where most of a search's matches are, if there are any.
     * @param {Hits} hits
     */
    mainHit(hits) {
        /** @type {Branch} */
        let branch = this;
        while (branch.weightOfMatches(hits) > 0) {
            const weights = branch.children().map((child) => child.weightOfMatches(hits));
            const most = weights.reduce((a, b) => Math.max(a, b), 0);
            const here = branch.weightOfHits(hits);
            if (here >= most)
                return here > 0 ? branch : undefined;
            branch = branch.children()[weights.indexOf(most)];
        }
        return undefined;
    }

    /** Tells it from its siblings, in a link. */
    token() {
        const line = this.shape.byLine && this.frame?.line ? `-${this.frame.line}` : "";
        const base =
            `${this.frame?.func.hash.toString(36)}${this.frame?.func.folded ? "-f" : line}`;
        const twins = this.parent?.children().filter((other) => this.#looksLike(other)) ?? [];
        return twins.length > 1 ? `${base}-${this.frame?.id}` : base;
    }

    /** @param {Branch} other */
    #looksLike({ frame }) {
        return frame?.func === this.frame?.func && frame?.line === this.frame?.line;
    }

    /** The branches from the root down to this one. */
    path() {
        const path = [];
        for (let /** @type {Branch | null} */ branch = this; branch; branch = branch.parent)
            path.push(branch);
        return path.reverse();
    }

    /** What `follow` takes to come back here. */
    link() {
        return this.path().slice(1).map((branch) => branch.token()).join(".");
    }

    /**
     * The deepest branch along a link that still has samples.
     * @param {string} link
     */
    follow(link) {
        /** @type {Branch} */
        let branch = this;
        for (const token of link.split(".")) {
            const hash = parseInt(token, 36);
            const next = branch
                .children()
                .find((child) => child.frame?.func.hash === hash && child.token() === token);
            if (!next)
                break;
            branch = next;
        }
        return branch;
    }
}

/** Its `nodes` are where its samples end; `reached` has how far up each has been followed. */
class InvertedBranch extends Branch {
    /** @type {number[]} */
    reached = [];

    /** @override */
    findChildren() {
        const { tally } = this.shape;
        const { frame, parent, host } = tally.stacks;
        /** @type {Map<number, this>} */
        const found = new Map();
        for (let i = 0; i < this.nodes.length; i++) {
            const node = this.nodes[i];
            const caller = host[this.parent ? parent[this.reached[i]] : node];
            if (caller === 0)
                continue;
            const child = this.childFor(found, frame[caller]);
            child.nodes.push(node);
            child.reached.push(caller);
            addRow(child.cost.total, tally.own, node);
            if (!this.parent)
                addOwn(child.cost, tally, node);
        }
        return [...found.values()];
    }

    /**
     * @override
     * @param {Hits} hits
     */
    weightOfHits({ frames, hidden }) {
        const { stacks, own } = this.shape.tally;
        return this.reached.reduce((sum, reached, i) => {
            if (frames[stacks.frame[reached]])
                return sum + valueAt(own, this.nodes[i], WEIGHT);
            return this.depth === 1 ? sum + hidden[this.nodes[i]] : sum;
        }, 0);
    }
}

/** @param {Shape} shape */
export function rootBranch(shape) {
    const { inverted } = shape;
    const root = new (inverted ? InvertedBranch : Branch)(shape, null, null);
    const { own, stacks, sum } = shape.tally;
    root.cost.total = sum;
    if (!inverted)
        root.nodes.push(0);
    for (let node = 1; inverted && node < stacks.frame.length; node++)
        if (hasAny(own, node))
            root.nodes.push(node);
    return root;
}
