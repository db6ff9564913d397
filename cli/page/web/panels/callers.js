// The lines that call a function, as `sprof report --callers` lists them.

import { isComparison } from "../model/data.js";
import { remember } from "../model/scene.js";
import { WEIGHT, addRow, hasAny, noAmount } from "../model/tally.js";
import { byId, element } from "../widgets/dom.js";
import { Rows } from "../widgets/rows.js";
import { sourceButton } from "./hot_lines.js";
import { frameLabel, shareLabel } from "./labels.js";
import { lineText } from "./listing.js";

/**
 * @import { Scene } from "../model/scene.js"
 * @import { Frame, Stacks } from "../model/stacks.js"
 * @import { Amount } from "../model/tally.js"
 */

const CALLER_ROW_HEIGHT = 22;

/** For each node of `stacks`, the nearest one above it that the view on the screen has too. */
const callerNodes = remember((/** @type {Stacks} */ stacks, /** @type {Stacks} */ onScreen) => {
    const { frame, parent, frames } = stacks;
    if (stacks === onScreen)
        return parent;
    const stays = Uint8Array.from(frames, ({ func }) =>
        Number((func.user || Boolean(func.isLabel)) && onScreen.functionOfHash.has(func.hash)));
    const callers = new Int32Array(frame.length);
    for (let node = 1; node < frame.length; node++) {
        const above = parent[node];
        callers[node] = above === 0 || stays[frame[above]] ? above : callers[above];
    }
    return callers;
}, 2);

/**
 * Only a function's outermost calls count, so that its callers add up to its total. Where the stack
 * starts with it, the frame is null.
 * @param {Stacks} onScreen
 * @param {NonNullable<Scene["shown"]>} shown
 */
function sumCallers(onScreen, { tally, nodes }) {
    const { stacks } = tally;
    const { keyOfFrame, frames } = stacks.by[isComparison ? "function" : "line"];
    const callerOf = callerNodes(stacks, onScreen);
    /** @type {Map<Frame | null, Amount>} */
    const callers = new Map();
    for (const node of nodes.filter((each) => hasAny(tally.total, each))) {
        const frame = callerOf[node] ? frames[keyOfFrame[stacks.frame[callerOf[node]]]] : null;
        const amount = callers.get(frame) ?? noAmount();
        addRow(amount, tally.total, node);
        callers.set(frame, amount);
    }
    return [...callers].sort((a, b) => b[1][WEIGHT] - a[1][WEIGHT]);
}

export class CallerList {
    #rows = new Rows(byId("caller-rows"), CALLER_ROW_HEIGHT);
    /** @type {(nodes: number[]) => void} */
    #rewindFor = remember(() => void (this.#rows.scroller.scrollTop = 0));

    /**
     * @param {Scene} scene
     * @param {NonNullable<Scene["shown"]>} shown
     */
    show({ stacks, tally }, shown) {
        const callers = sumCallers(stacks, shown);
        const count = callers.filter(([frame]) => frame).length;
        byId("callers").hidden = count === 0;
        byId("callers-title").textContent = `Called from${count > 1 ? ` ${count} places` : ""}`;
        this.#rewindFor(shown.nodes);
        this.#rows.show(callers.length, (index) => {
            const [frame, amount] = callers[index];
            const figure = element("span", "amount", shareLabel(amount, tally.sum));
            if (!frame)
                return element("div", "caller quiet", figure, "(none: the stack starts here)");
            const label =
                element("span", "label", ...frameLabel(frame, !isComparison), lineText(frame));
            return sourceButton("caller", frame, true, figure, label);
        });
    }
}
