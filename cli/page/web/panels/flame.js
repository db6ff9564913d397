// The flame graph. Boxes are painted on a canvas, and the few that have room get a label as text.

import { isComparison, page } from "../model/data.js";
import { RUNNING } from "../model/samples.js";
import { remember } from "../model/scene.js";
import { change, settings } from "../model/settings.js";
import { FIRST_PART, WEIGHT } from "../model/tally.js";
import { byId, element, fill, freshContext, onKeys, themeValue } from "../widgets/dom.js";
import { changeText, percentText } from "../widgets/figures.js";
import { scrollToRow } from "../widgets/rows.js";
import { hideTooltip, showTooltip } from "../widgets/tooltip.js";
import { FlameLayout, boxColour } from "./flame_layout.js";
import { amountLine, growthOf, placeText, sourceSettings, stateLines } from "./labels.js";

/**
 * @import { Branch } from "../model/branches.js"
 * @import { Scene } from "../model/scene.js"
 * @import { Box } from "./flame_layout.js"
 */

const FLAME_ROW_HEIGHT = 24;
const STATE_STRIPE_HEIGHT = 4;
const ROOM_FOR_NAME = 26;
const ROOM_FOR_FIGURE = 150;

/** @param {Branch} branch */
function branchName({ frame, shape }) {
    if (!frame)
        return "All samples";
    return shape.byLine && frame.line ? `${frame.func.name}:${frame.line}` : frame.func.name;
}

/** @param {Branch} branch */
function describeBranch(branch) {
    const { frame, cost, shape } = branch;
    const whole = shape.tally.sum;
    branch.children();
    return [
        element("div", "name", frame?.func.fullName ?? branchName(branch)),
        frame && element("div", "place", placeText(frame, shape.byLine)),
        element(
            "table",
            "figures",
            amountLine("Total", cost.total, whole),
            cost.self[WEIGHT] > 0 && amountLine("Self", cost.self, whole),
            ...stateLines(cost.total, whole),
        ),
    ];
}

export class FlameGraph {
    #scroller = byId("flame");
    #sheet = byId("flame-sheet");
    #labels = byId("flame-labels");
    #canvas = /** @type {HTMLCanvasElement} */ (byId("flame-canvas"));
    #layOut = remember((/** @type {Branch} */ zoomed, /** @type {number} */ width) =>
        new FlameLayout(zoomed, width));
    #scene;
    #zoomed;
    /** The branch that the arrow keys move from. */
    #cursor;

    /** @param {Scene} scene */
    constructor(scene) {
        this.#scene = scene;
        this.#zoomed = this.#cursor = scene.tree();
        this.#watchPointer();
        this.#watchKeys();
        this.#scroller.addEventListener("scroll", () => this.#draw());
        new ResizeObserver(() => this.#draw()).observe(this.#scroller);
    }

    /** @param {Scene} scene */
    show(scene) {
        const zoomed = scene.tree().follow(settings.zoom);
        const moved = zoomed !== this.#zoomed;
        this.#scene = scene;
        this.#zoomed = zoomed;
        if (moved) {
            this.#cursor = zoomed;
            hideTooltip();
            this.#scrollToZoom();
        }
        this.#draw();
    }

    get #layout() {
        return this.#layOut(this.#zoomed, this.#sheet.clientWidth);
    }

    /** @param {number} count */
    #makeRoomFor(count) {
        this.#layout.extendTo(count);
        const { rows, isWhole } = this.#layout;
        this.#sheet.style.height = `${(rows.length + (isWhole ? 0 : 10)) * FLAME_ROW_HEIGHT}px`;
    }

    /** The zoomed box stays under the pointer, unless there is little room left below it. */
    #scrollToZoom() {
        const { scrollTop, clientHeight } = this.#scroller;
        const top = this.#zoomed.depth * FLAME_ROW_HEIGHT;
        this.#makeRoomFor((top + clientHeight) / FLAME_ROW_HEIGHT);
        if (top < scrollTop || top > scrollTop + clientHeight * 0.7)
            this.#scroller.scrollTop = top - 2 * FLAME_ROW_HEIGHT;
    }

    #draw() {
        const { scrollTop, clientHeight } = this.#scroller;
        if (clientHeight === 0)
            return;
        const first = Math.max(0, Math.floor(scrollTop / FLAME_ROW_HEIGHT));
        const last = Math.ceil((scrollTop + clientHeight) / FLAME_ROW_HEIGHT);
        this.#makeRoomFor(last);
        const rows = this.#layout.rows.slice(first, last);
        const width = this.#sheet.clientWidth;
        const context = freshContext(this.#canvas, width, rows.length * FLAME_ROW_HEIGHT);
        /** @type {HTMLElement[]} */
        const labels = [];
        rows.forEach((boxes, row) => {
            for (const box of boxes) {
                this.#paint(context, box, row * FLAME_ROW_HEIGHT);
                if (box.branch && (box.width >= ROOM_FOR_NAME || box.branch === this.#cursor))
                    labels.push(this.#label(box, box.branch));
            }
        });
        this.#canvas.style.top = `${first * FLAME_ROW_HEIGHT}px`;
        fill(this.#labels, ...labels);
    }

    /** @param {Branch | null} branch */
    #emphasisOf(branch) {
        const { matches } = this.#scene;
        if (matches)
            return branch?.frame && matches.functions.has(branch.frame.func) ? "match" : "faint";
        return branch && branch.depth < this.#zoomed.depth ? "faint" : "";
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {Box} box
     * @param {number} y
     */
    #paint(context, { branch, x, width: room }, y) {
        const emphasis = this.#emphasisOf(branch);
        const width = room - Math.min(1.5, room / 4);
        const height = FLAME_ROW_HEIGHT - 2;
        context.fillStyle =
            emphasis ? themeValue(emphasis) : boxColour(branch, this.#scene.tally.sum);
        context.beginPath();
        context.roundRect(x, y, width, height, width > 8 ? 3 : 0);
        context.fill();
        if (page.kind !== "wall" || !branch)
            return;
        const { total } = branch.cost;
        let right = x + width;
        for (let part = page.parts.length - 1; part > RUNNING; part--) {
            const length = (width * total[FIRST_PART + part]) / total[WEIGHT];
            right -= length;
            context.fillStyle = themeValue(`part-${part}`);
            context.fillRect(right, y + height - STATE_STRIPE_HEIGHT, length, STATE_STRIPE_HEIGHT);
        }
    }

    /**
     * @param {Box} box
     * @param {Branch} branch
     */
    #label({ x, width }, branch) {
        const { total } = branch.cost;
        const figure = isComparison
            ? changeText(growthOf(total))
            : percentText(total[WEIGHT], this.#scene.tally.sum[WEIGHT]);
        const label = element(
            "div",
            `box ${this.#emphasisOf(branch)}`,
            width >= ROOM_FOR_NAME && element("span", "", branchName(branch)),
            width >= ROOM_FOR_FIGURE && element("small", "", figure),
        );
        label.classList.toggle("user", !isComparison && Boolean(branch.frame?.func.user));
        const isShown = branch.frame !== null && branch.frame.func === this.#scene.shown?.func;
        label.classList.toggle("shown", isShown && branch !== this.#zoomed);
        label.role = "treeitem";
        label.ariaLevel = String(branch.depth + 1);
        label.ariaLabel = `${branchName(branch)}, ${figure}`;
        label.ariaSelected = String(branch === this.#cursor);
        if (branch === this.#cursor)
            label.id = "flame-cursor";
        label.style.translate = `${x}px ${branch.depth * FLAME_ROW_HEIGHT}px`;
        label.style.width = `${Math.max(1, width - 1.5)}px`;
        return label;
    }

    /** @param {MouseEvent} event */
    #branchAt({ clientX, clientY }) {
        const { left, top } = this.#sheet.getBoundingClientRect();
        const row = this.#layout.rows[Math.floor((clientY - top) / FLAME_ROW_HEIGHT)];
        const x = clientX - left;
        return row?.find((box) => x >= box.x && x < box.x + box.width)?.branch;
    }

    /** @param {Branch} branch */
    #zoomTo(branch) {
        this.#cursor = branch;
        change({ zoom: branch.link(), ...this.#sourceOf(branch) });
    }

    /**
     * A folded call is answered for by the line that made it.
     * @param {Branch} branch
     */
    #sourceOf(branch) {
        const host = branch.path().findLast(({ frame }) => !frame?.func.folded) ?? branch;
        return sourceSettings(host.frame, branch.shape.byLine);
    }

    #watchPointer() {
        this.#sheet.addEventListener("pointermove", (event) => {
            const branch = this.#branchAt(event);
            this.#sheet.classList.toggle("over-box", Boolean(branch));
            if (branch)
                showTooltip(event, describeBranch(branch));
            else
                hideTooltip();
        });
        this.#sheet.addEventListener("pointerleave", hideTooltip);
        this.#scroller.addEventListener("blur", hideTooltip);
        this.#sheet.addEventListener("click", (event) => {
            const branch = this.#branchAt(event);
            if (branch)
                this.#zoomTo(branch);
        });
    }

    /** @param {Branch | null | undefined} branch */
    #moveTo(branch) {
        if (!branch)
            return;
        this.#makeRoomFor(branch.depth + 1);
        if (!this.#layout.rows[branch.depth]?.some((box) => box.branch === branch))
            return;
        this.#cursor = branch;
        scrollToRow(this.#scroller, branch.depth, FLAME_ROW_HEIGHT);
        this.#draw();
        change(this.#sourceOf(branch), { minor: true });
        const { left, bottom } = byId("flame-cursor").getBoundingClientRect();
        showTooltip({ clientX: left, clientY: bottom + FLAME_ROW_HEIGHT }, describeBranch(branch));
    }

    /** @param {number} step */
    #moveAlongRow(step) {
        const boxes = this.#layout.rows[this.#cursor.depth] ?? [];
        const row = boxes.flatMap((box) => box.branch ?? []);
        this.#moveTo(row[row.indexOf(this.#cursor) + step]);
    }

    /** Follows the heaviest calls down to the last box. */
    #moveToEnd() {
        let branch = this.#cursor.depth < this.#zoomed.depth ? this.#zoomed : this.#cursor;
        const least = this.#zoomed.cost.total[WEIGHT] / 100;
        while (branch.children()[0]?.cost.total[WEIGHT] > least)
            branch = branch.children()[0];
        this.#moveTo(branch);
    }

    #watchKeys() {
        const below = () =>
            this.#zoomed.path()[this.#cursor.depth + 1] ?? this.#cursor.children()[0];
        onKeys(this.#scroller, {
            ArrowUp: () => this.#moveTo(this.#cursor.parent),
            ArrowDown: () => this.#moveTo(below()),
            ArrowLeft: () => this.#moveAlongRow(-1),
            ArrowRight: () => this.#moveAlongRow(1),
            Home: () => this.#moveTo(this.#zoomed),
            End: () => this.#moveToEnd(),
            Enter: () => this.#zoomTo(this.#cursor),
            Backspace: () => this.#zoomTo(this.#zoomed.parent ?? this.#zoomed),
        });
    }
}
