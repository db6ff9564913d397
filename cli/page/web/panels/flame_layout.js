// Where the flame graph's boxes go, and their colours.

import { isComparison } from "../model/data.js";
import { BEFORE, AFTER, WEIGHT } from "../model/tally.js";
import { themeValue } from "../widgets/dom.js";
import { growthOf, isChange } from "./labels.js";

/**
 * @import { Branch } from "../model/branches.js"
 * @import { Amount } from "../model/tally.js"
 *
 * A box without a branch stands for the `thin` ones, siblings too narrow to draw one by one.
 * @typedef {{branch: Branch | null, x: number, width: number, thin?: Branch[]}} Box
 */

const THINNEST_BOX = 1.5;
const SHADES = 5;
/** Rows out of sight are laid out for no longer than this; scrolling brings the rest. */
const LAYOUT_BUDGET_MS = 3;

/**
 * @param {Box[]} above
 * @returns {Box[]}
 */
function rowBelow(above) {
    const row = [];
    for (const { branch, x: left, width: room } of above) {
        let x = left;
        let rest = 0;
        const thin = [];
        for (const child of branch?.children() ?? []) {
            const width = (room * child.cost.total[WEIGHT]) / (branch?.cost.total[WEIGHT] || 1);
            if (width < THINNEST_BOX) {
                rest += width;
                thin.push(child);
                continue;
            }
            row.push({ branch: child, x, width });
            x += width;
        }
        if (rest >= 1)
            row.push({ branch: null, x, width: rest, thin });
    }
    return row;
}

export class FlameLayout {
    isWhole = false;
    #deadline = performance.now() + LAYOUT_BUDGET_MS;

    /**
     * @param {Branch} zoomed It and its callers take the whole width.
     * @param {number} width
     */
    constructor(zoomed, width) {
        /** @type {Box[][]} */
        this.rows = zoomed.path().map((branch) => [{ branch, x: 0, width }]);
    }

    /** @param {number} count */
    extendTo(count) {
        while (!this.isWhole && (this.rows.length < count || performance.now() < this.#deadline)) {
            const row = rowBelow(this.rows[this.rows.length - 1]);
            this.isWhole = row.length === 0;
            if (!this.isWhole)
                this.rows.push(row);
        }
    }
}

/**
 * Deepens with the change relative to the box itself, and with the change relative to the whole.
 * @param {Amount} amount
 * @param {Amount} whole
 */
function changeColour(amount, whole) {
    const size = Math.abs(growthOf(amount));
    const ofItself = size / Math.max(amount[BEFORE], amount[AFTER], 1);
    const ofWhole = size / Math.max(whole[BEFORE], whole[AFTER], 1);
    const strength = Math.min(ofItself * 2.5, Math.sqrt(ofWhole) * 2.5, 1);
    const shade = Math.max(1, Math.floor(strength * (SHADES - 0.01)));
    return `${growthOf(amount) > 0 ? "slower" : "faster"}-${shade}`;
}

/**
 * @param {Branch | null} branch
 * @param {Amount} whole
 */
export function boxColour(branch, whole) {
    if (branch && isComparison)
        return themeValue(
            isChange(branch.verdict) ? changeColour(branch.cost.total, whole) : "same");
    if (!branch?.frame)
        return themeValue("same");
    const { user, kernel, hash } = branch.frame.func;
    return themeValue(kernel ? "kernel" : `${user ? "user" : "library"}-${(hash >>> 8) % SHADES}`);
}
