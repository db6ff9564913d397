// The timeline: a row for each thread and for each depth of its zones. Dragging selects a time.

import { page } from "../model/data.js";
import { RUNNING } from "../model/samples.js";
import { remember } from "../model/scene.js";
import { change, chosenThreads, parseSpan, settings, spellSpan } from "../model/settings.js";
import { flagSubtrees } from "../model/tally.js";
import { byId, clamp, element, fill, onKeys } from "../widgets/dom.js";
import { durationText, momentText, percentText, roundStep } from "../widgets/figures.js";
import { Rows } from "../widgets/rows.js";
import { hideTooltip, showTooltip } from "../widgets/tooltip.js";
import { firstTimingAfter, paintTrack, timingName } from "./tracks.js";

/**
 * @import { Slice, Span, Timeline } from "../model/samples.js"
 * @import { Scene } from "../model/scene.js"
 *
 * Without a lane it shows samples. Thread -1 stands for all.
 * @typedef {{thread: number, lane?: Slice, weight: number}} Track
 */

const TRACK_HEIGHT = 18;
/** With more threads than this, the busiest come first. */
const FEW_THREADS = 12;
const TICK_SPACING = 90;
const DRAG_PIXELS = 3;
const KEY_STEPS = 20;
const SHORTEST_WINDOW_NS = 1000;
const HIGHLIGHT_DELAY_MS = 80;

/** @param {number} index */
export function threadText(index) {
    const { name, tid } = page.timeline?.threads[index] ?? { name: "All threads", tid: 0 };
    return tid ? `${name} ${tid}` : name;
}

/**
 * @param {Scene} scene
 * @param {Timeline} timeline
 * @returns {Track[]}
 */
function listTracks({ traces }, { threads }) {
    const weights = threads.map(() => 0);
    for (let trace = 0; trace < traces.weight.length; trace++)
        if (traces.part[trace] === RUNNING)
            weights[traces.thread[trace]] += traces.weight[trace];
    const shown = [...threads.keys()].filter(
        (i) => threads[i].events.last > threads[i].events.first || threads[i].lanes.length > 0,
    );
    if (shown.length > FEW_THREADS)
        shown.sort((a, b) => weights[b] - weights[a]);
    const tracks = shown.flatMap((thread) =>
        [undefined, ...threads[thread].lanes].map((lane) => ({
            thread,
            lane,
            weight: weights[thread],
        })));
    const weight = weights.reduce((a, b) => a + b, 0);
    return shown.length > 1 ? [{ thread: -1, weight }, ...tracks] : tracks;
}

/** Samples stand out if they pass the filters, and run through what is searched for or open. */
const layersOf = remember(
    /** @type {(traces: Scene["traces"], stacks: Scene["stacks"], kept: Uint8Array,
     *          nodes?: number[]) => Uint8Array} */
    (traces, stacks, kept, nodes) => {
        const inside = nodes && flagSubtrees(stacks, nodes);
        return kept.map((passes, trace) => {
            const standsOut = passes && (!inside || inside[stacks.nodeOfTrace[trace]]);
            return 2 * traces.part[trace] + (standsOut ? 0 : 1);
        });
    },
);

export class TimelinePanel {
    #panel = byId("tracks");
    #axis = byId("axis");
    #rows = new Rows(this.#panel, TRACK_HEIGHT);
    #cursor = 0;
    /** @type {{layers?: Uint8Array, look?: string}} What the rows were last drawn from. */
    #drawn = {};
    #pendingPaint = 0;
    #timeline;
    #tracks;

    /**
     * @param {Scene} scene
     * @param {Timeline} timeline
     */
    constructor(scene, timeline) {
        this.#timeline = timeline;
        this.#tracks = listTracks(scene, timeline);
        byId("time-zoom").addEventListener("click", () => this.#toggleWindow());
        new ResizeObserver(() => this.#drawAxis()).observe(this.#axis);
        this.#watchPointer();
        this.#watchKeys();
    }

    /** @param {Scene} scene */
    show({ traces, stacks, kept, matches, shown }) {
        byId("timeline").hidden = this.#tracks.length === 0 || settings.timeline === "hidden";
        if (byId("timeline").hidden)
            return;
        const { theme } = document.documentElement.dataset;
        const look = `${settings.window} ${settings.threads} ${theme}`;
        const paint = () => {
            const layers = layersOf(traces, stacks, kept, (matches ?? shown)?.nodes);
            if (layers !== this.#drawn.layers || look !== this.#drawn.look)
                this.#draw(layers);
            this.#drawn = { layers, look };
        };
        // A new highlight takes a pass over every sample, which the graph need not wait for.
        clearTimeout(this.#pendingPaint);
        if (look === this.#drawn.look)
            this.#pendingPaint = setTimeout(paint, HIGHLIGHT_DELAY_MS);
        else
            paint();
        this.#drawAxis();
        byId("time-zoom").hidden = !settings.time && !settings.window;
        byId("time-zoom").textContent = this.#canZoomIn() ? "Zoom to selection" : "Show whole run";
    }

    get #span() {
        return parseSpan(settings.window) ?? this.#timeline.whole;
    }

    /** @param {number} ns */
    #shareOf(ns) {
        const [from, to] = this.#span;
        return clamp((ns - from) / (to - from), 0, 1);
    }

    /**
     * Rounded to what a pixel can tell, so that the range is easy to read and to type.
     * @param {number} clientX
     */
    #momentAt(clientX) {
        const [from, to] = this.#span;
        const { left, width } = this.#axis.getBoundingClientRect();
        const step = 10 ** Math.max(0, Math.floor(Math.log10((to - from) / width)));
        const share = clamp((clientX - left) / width, 0, 1);
        const round = share === 1 ? Math.ceil : Math.floor;
        return round((from + share * (to - from)) / step) * step;
    }

    #drawAxis() {
        const [from, to] = this.#span;
        const step = roundStep(((to - from) * TICK_SPACING) / Math.max(1, this.#axis.clientWidth));
        const ticks = [];
        for (let count = Math.ceil(from / step); count * step < to - step / 2; count++) {
            const tick = element("span", "tick", momentText(count * step, step));
            tick.style.left = `${100 * this.#shareOf(count * step)}%`;
            ticks.push(tick);
        }
        fill(this.#axis, ...ticks);
        this.#drawSelection(parseSpan(settings.time));
    }

    /** @param {Span | null} span */
    #drawSelection(span) {
        const selection = byId("time-selection");
        selection.hidden = !span;
        if (!span)
            return;
        selection.style.left = `${100 * this.#shareOf(span[0])}%`;
        selection.style.right = `${100 - 100 * this.#shareOf(span[1])}%`;
    }

    /** @param {Uint8Array} layerOfTrace */
    #draw(layerOfTrace) {
        const plotOf = remember((/** @type {number} */ width) => ({
            timeline: this.#timeline,
            span: this.#span,
            width,
            height: TRACK_HEIGHT,
            layerOfTrace,
            measured: new Map(),
            /** @type {Map<number, HTMLCanvasElement>} Scrolling keeps those still in sight. */
            painted: new Map(),
        }));
        this.#rows.show(this.#tracks.length, (index, first, last) => {
            const plot = plotOf(this.#axis.clientWidth);
            const { thread, lane } = this.#tracks[index];
            const canvas = plot.painted.get(index) ?? paintTrack(plot, thread, lane);
            plot.painted.set(index, canvas);
            for (const other of plot.painted.keys())
                if (other < first || other >= last)
                    plot.painted.delete(other);
            return this.#row(index, canvas);
        });
    }

    /**
     * @param {number} index
     * @param {HTMLCanvasElement} canvas
     */
    #row(index, canvas) {
        const { thread, lane, weight } = this.#tracks[index];
        const about = page.timeline?.threads[thread];
        const label = element("div", "thread");
        const row = element("div", lane ? "track lane" : "track", label, canvas);
        if (lane)
            return row;
        fill(
            label,
            element("span", "", about?.name ?? threadText(thread)),
            about && about.tid > 0 && element("small", "", String(about.tid)),
            element("small", "time", durationText(weight)),
        );
        label.title = about
            ? `${threadText(thread)}, of ${about.process} (${about.pid}): ` +
                `${percentText(weight, this.#tracks[0].weight)} of the running time`
            : "";
        row.role = "option";
        row.ariaSelected = String(chosenThreads().includes(thread));
        if (index === this.#cursor)
            row.id = "track-cursor";
        return row;
    }

    /**
     * @param {number} thread
     * @param {boolean} adds To those already chosen.
     */
    #chooseThread(thread, adds) {
        const chosen = chosenThreads();
        const others = chosen.filter((other) => other !== thread);
        const threads = adds ? others : [];
        if (thread >= 0 && (!chosen.includes(thread) || (!adds && others.length > 0)))
            threads.push(thread);
        change({ threads: threads.join(",") });
    }

    /**
     * The timing of a zone that is under the pointer.
     * @param {MouseEvent} event
     */
    #timingAt({ clientX, clientY }) {
        const { lane, thread } = this.#tracks[this.#rows.indexAt(clientY)] ?? {};
        const { start, duration } = this.#timeline.timings;
        const row = lane ? firstTimingAfter(this.#timeline, lane, this.#momentAt(clientX)) : 0;
        if (!lane || row === lane.last || start[row] > this.#momentAt(clientX + 2))
            return null;
        /** @type {Span} */
        const span = [start[row], start[row] + Math.max(1, duration[row])];
        return { name: timingName(this.#timeline, row), span, thread };
    }

    /** @param {PointerEvent} event */
    #hover(event) {
        const overPlot = event.clientX >= this.#axis.getBoundingClientRect().left;
        const timing = overPlot && this.#timingAt(event);
        if (timing)
            showTooltip(event, [
                element("div", "name", timing.name),
                element("div", "", durationText(timing.span[1] - timing.span[0])),
            ]);
        else
            hideTooltip();
    }

    /**
     * @param {PointerEvent} press
     * @param {PointerEvent} now
     * @returns {Span | null}
     */
    #dragged(press, now) {
        const ends = [this.#momentAt(press.clientX), this.#momentAt(now.clientX)];
        const moved = Math.abs(now.clientX - press.clientX) >= DRAG_PIXELS && ends[0] !== ends[1];
        return moved ? [Math.min(...ends), Math.max(...ends)] : null;
    }

    /**
     * @param {PointerEvent} press
     * @param {PointerEvent} release
     */
    #release(press, release) {
        const span = this.#dragged(press, release);
        const timing = this.#timingAt(press);
        hideTooltip();
        if (!span && timing)
            change({ time: spellSpan(timing.span), threads: String(timing.thread) });
        else
            change({ time: span ? spellSpan(span) : "" });
    }

    #watchPointer() {
        const area = byId("timeline");
        /** @type {PointerEvent | null} */
        let press = null;
        area.addEventListener("pointerdown", (event) => {
            const { left, right } = this.#axis.getBoundingClientRect();
            const track = this.#tracks[this.#rows.indexAt(event.clientY)];
            if (event.button !== 0 || event.clientX > right)
                return;
            if (event.clientX >= left)
                area.setPointerCapture((press = event).pointerId);
            else if (track && this.#panel.contains(/** @type {Node} */ (event.target)))
                this.#chooseThread(track.thread, event.ctrlKey || event.metaKey || event.shiftKey);
        });
        area.addEventListener("pointermove", (event) => {
            const span = press && this.#dragged(press, event);
            if (!span)
                return this.#hover(event);
            this.#drawSelection(span);
            showTooltip(event, [durationText(span[1] - span[0])]);
        });
        area.addEventListener("pointerup", (event) => press && this.#release(press, event));
        area.addEventListener("lostpointercapture", () => (press = null));
        area.addEventListener("pointerleave", hideTooltip);
        area.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
    }

    /**
     * With Ctrl it zooms around the pointer, and sideways it pans.
     * @param {WheelEvent} event
     */
    #turnWheel(event) {
        const [first, last] = this.#timeline.whole;
        const [from, to] = this.#span;
        const sideways = event.shiftKey ? event.deltaY || event.deltaX : event.deltaX;
        const pans = event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY);
        if (!event.ctrlKey && !(pans && settings.window))
            return;
        event.preventDefault();
        const factor = event.ctrlKey ? 2 ** clamp(event.deltaY / 100, -1, 1) : 1;
        const length = Math.max((to - from) * factor, SHORTEST_WINDOW_NS);
        const centre = this.#momentAt(event.clientX);
        const shift = event.ctrlKey ? 0 : (sideways * length) / this.#axis.clientWidth;
        const start = clamp(centre - this.#shareOf(centre) * length + shift, first, last - length);
        const span = length < last - first ? spellSpan([start, start + length]) : "";
        change({ window: span }, { minor: true });
    }

    #canZoomIn() {
        return settings.time !== "" && settings.time !== settings.window;
    }

    #toggleWindow() {
        change({ window: this.#canZoomIn() ? settings.time : "" });
    }

    /**
     * Moves the selection, or only its end. The first press selects the first stretch.
     * @param {number} direction
     * @param {boolean} resizes
     */
    #nudge(direction, resizes) {
        const [first, last] = this.#span;
        const step = roundStep((last - first) / KEY_STEPS);
        const [from, to] = parseSpan(settings.time) ?? [first, first + step];
        const wanted = settings.time ? direction * step : 0;
        const shift = resizes ? 0 : clamp(wanted, first - from, Math.max(0, last - from - 1));
        const end = to + (resizes ? wanted : shift);
        if (end > from + shift && end < last + step + (to - from))
            change({ time: spellSpan([from + shift, end]) }, { minor: settings.time !== "" });
    }

    /** @param {number} direction */
    #moveCursor(direction) {
        let index = this.#cursor + direction;
        while (this.#tracks[index]?.lane)
            index += direction;
        if (this.#tracks[index])
            this.#rows.reveal((this.#cursor = index));
    }

    #watchKeys() {
        /** @param {KeyboardEvent} event */
        const choose = ({ shiftKey }) =>
            this.#chooseThread(this.#tracks[this.#cursor].thread, shiftKey);
        onKeys(this.#panel, {
            ArrowLeft: ({ shiftKey }) => this.#nudge(-1, shiftKey),
            ArrowRight: ({ shiftKey }) => this.#nudge(1, shiftKey),
            ArrowUp: () => this.#moveCursor(-1),
            ArrowDown: () => this.#moveCursor(1),
            Enter: choose,
            " ": choose,
            z: () => this.#toggleWindow(),
        });
    }
}
