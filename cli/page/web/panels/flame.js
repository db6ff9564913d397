// The flame graph. Boxes are painted on a canvas, and the few that have room get a label as text.

import { isComparison, page } from "../model/data.js";
import { RUNNING } from "../model/samples.js";
import { remember } from "../model/scene.js";
import { amend, change, settings } from "../model/settings.js";
import { WEIGHT, inState } from "../model/tally.js";
import { byId, element, fill, freshContext, onKeys, themeValue } from "../widgets/dom.js";
import { changeText, percentText } from "../widgets/figures.js";
import { scrollToRow } from "../widgets/rows.js";
import { hideTooltip, showTooltip } from "../widgets/tooltip.js";
import { FlameLayout, boxColour } from "./flame_layout.js";
import { amountLine, growthOf, openSource, placeText, sourceSettings } from "./labels.js";
import { modeLabels, stateLines } from "./labels.js";

/**
 * @import { Branch } from "../model/branches.js"
 * @import { Scene } from "../model/scene.js"
 * @import { Box } from "./flame_layout.js"
 */

const FLAME_ROW_HEIGHT = 24;
const STATE_STRIPE_HEIGHT = 4;
const ROOM_FOR_NAME = 26;
const ROOM_FOR_FIGURE = 150;
/** A search zooms in until its main match is this wide. */
const ROOM_FOR_MATCH = 32;

/** @param {Branch} branch */
function branchName({ frame, shape }) {
    if (!frame)
        return "All samples";
    return shape.byLine && frame.line ? `${frame.func.name}:${frame.line}` : frame.func.name;
}

/** @param {Branch} branch */
function isTailCall({ nodes, shape: { inverted, tally: { stacks } } }) {
    return !inverted && nodes.every((node) => node && stacks.frames[stacks.frame[node]].tailCall);
}

/** @param {Branch} branch */
function describeBranch(branch) {
    const { frame, cost, shape } = branch;
    const whole = shape.tally.sum;
    branch.children();
    return [
        element("div", "name", frame?.func.fullName ?? branchName(branch)),
        frame && element("div", "place", placeText(frame, shape.byLine)),
        isTailCall(branch) && element("div", "quiet", "It had left the stack by a tail call."),
        element(
            "table",
            "figures",
            amountLine("Total", cost.total, whole, isComparison ? branch.verdict : undefined),
            cost.self[WEIGHT] > 0 && amountLine("Self", cost.self, whole),
            ...stateLines(cost.total, whole),
        ),
        ...modeLabels(cost),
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
    #drawnTop = 0;
    /** The latest search that was led to, and the zoom that this chose. */
    #led = { search: "", zoom: "" };
    /** @type {(hits: unknown) => Map<Box, number>} The share of each box that matches. */
    #sharesFor = remember(() => new Map());

    /** @param {Scene} scene */
    constructor(scene) {
        this.#scene = scene;
        this.#zoomed = this.#cursor = scene.tree();
        this.#watchPointer();
        this.#watchKeys();
        this.#scroller.addEventListener("scroll", () => {
            if (this.#scroller.scrollTop !== this.#drawnTop)
                this.#draw();
        });
        new ResizeObserver(() => this.#draw()).observe(this.#scroller);
    }

    /** @param {Scene} scene */
    show(scene) {
        this.#scene = scene;
        const match = this.#leadToMatch();
        const zoomed = scene.tree().follow(settings.zoom);
        const moved = zoomed !== this.#zoomed;
        this.#zoomed = zoomed;
        if (moved) {
            this.#cursor = zoomed;
            hideTooltip();
            this.#scrollToZoom();
        }
        if (match) {
            this.#cursor = match;
            this.#makeRoomFor(match.depth + 2);
            scrollToRow(this.#scroller, match.depth + 1, FLAME_ROW_HEIGHT);
            scrollToRow(this.#scroller, match.depth, FLAME_ROW_HEIGHT);
        }
        this.#draw();
    }

    /**
     * Finds a new search's main match, within the user's own zoom if that has any, and zooms in as
     * far as it takes to read it.
     */
    #leadToMatch() {
        const { matches, tree } = this.#scene;
        const isNew = settings.search !== this.#led.search;
        const start = tree().follow(settings.zoom === this.#led.zoom ? "" : settings.zoom);
        this.#led.search = settings.search;
        if (!isNew || !matches)
            return undefined;
        const within = start.mainHit(matches.inTree());
        const match = within ?? tree().mainHit(matches.inTree());
        if (!match)
            return undefined;
        const room = (match.cost.total[WEIGHT] * this.#sheet.clientWidth) / ROOM_FOR_MATCH;
        const above = match.path().slice(within ? start.depth : 0);
        const zoom = (above.find(({ cost }) => cost.total[WEIGHT] <= room) ?? match).link();
        if (zoom !== settings.zoom) {
            this.#led.zoom = zoom;
            amend({ zoom });
        }
        return match;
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
        this.#drawnTop = scrollTop;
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

    /**
     * A box that stands for thin ones counts as a match if any lies in or below them.
     * @param {Box} box
     */
    #matchingShare(box) {
        const hits = this.#scene.matches?.inTree();
        if (!hits)
            return 0;
        const shares = this.#sharesFor(hits);
        const { branch, thin = [] } = box;
        const share = shares.get(box) ?? (branch
            ? branch.weightOfHits(hits) / branch.cost.total[WEIGHT] || 0
            : Number(thin.some((each) => each.weightOfMatches(hits) > 0)));
        shares.set(box, share);
        return share;
    }

    /** @param {Box} box */
    #emphasisOf(box) {
        if (this.#scene.matches)
            return this.#matchingShare(box) > 0 ? "match" : "faint";
        return box.branch && box.branch.depth < this.#zoomed.depth ? "faint" : "";
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {Box} box
     * @param {number} y
     */
    #paint(context, box, y) {
        const { branch, x, width: room } = box;
        const width = room - Math.min(1.5, room / 4);
        const height = FLAME_ROW_HEIGHT - 2;
        const share = this.#matchingShare(box);
        /** @type {(colour: string, length: number) => void} */
        const fillTo = (colour, length) => {
            context.fillStyle = colour;
            context.beginPath();
            context.roundRect(x, y, length, height, width > 8 ? 3 : 0);
            context.fill();
        };
        const isFaint = this.#emphasisOf(box) !== "";
        fillTo(isFaint ? themeValue("faint") : boxColour(branch, this.#scene.tally.sum), width);
        if (share > 0)
            fillTo(themeValue("match"), branch ? Math.max(2, width * share) : Math.min(2, width));
        let right = x + width;
        for (let state = page.states.length - 1; branch && state > RUNNING; state--) {
            const { total } = branch.cost;
            const length = (width * inState(total, state)[WEIGHT]) / total[WEIGHT];
            right -= length;
            context.fillStyle = themeValue(`part-${state}`);
            context.fillRect(right, y + height - STATE_STRIPE_HEIGHT, length, STATE_STRIPE_HEIGHT);
        }
    }

    /**
     * @param {Box} box
     * @param {Branch} branch
     */
    #label(box, branch) {
        const { x, width } = box;
        const { total } = branch.cost;
        const figure = isComparison
            ? changeText(growthOf(total))
            : percentText(total[WEIGHT], this.#scene.tally.sum[WEIGHT]);
        const label = element(
            "div",
            `box ${this.#emphasisOf(box)}`,
            width >= ROOM_FOR_NAME && element("span", "", branchName(branch)),
            width >= ROOM_FOR_FIGURE && element("small", "", figure),
        );
        label.classList.toggle("user", !isComparison && Boolean(branch.frame?.func.user));
        const isShown = branch.frame?.func.hash === (this.#scene.shown?.func.hash ?? -1);
        label.classList.toggle("shown", isShown && branch !== this.#zoomed);
        label.classList.toggle("tail-call", isTailCall(branch));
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
        this.#led.zoom = "";
        change({ zoom: branch.link(), ...sourceSettings(branch.frame, branch.shape.byLine) });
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
        openSource(branch.frame, branch.shape.byLine, "cursor");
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
