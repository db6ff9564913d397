// The timeline: the rows of track_list.js over an axis of time. Dragging selects a time.

import { page } from "../model/data.js";
import { hasProcesses } from "../model/programs.js";
import { remember } from "../model/scene.js";
import { change, chosenThreads, chosenTime, parseSpan, settings } from "../model/settings.js";
import { spellSpan } from "../model/settings.js";
import { timingAt } from "../model/timings.js";
import { byId, clamp, element, fill, onDrag, onKeys } from "../widgets/dom.js";
import { bytesText, durationText, momentText, roundStep } from "../widgets/figures.js";
import { Rows } from "../widgets/rows.js";
import { hideTooltip, showTooltip } from "../widgets/tooltip.js";
import { chooseThreads, figureTitle, listTracks, trackLabel } from "./track_list.js";
import { highestHeap, paintTrack, timingNear } from "./tracks.js";
import { chooseTiming, timesMedianText } from "./zones.js";

/**
 * @import { Span, Timeline } from "../model/samples.js"
 * @import { Scene } from "../model/scene.js"
 * @import { Track } from "./track_list.js"
 */

const TRACK_HEIGHT = 18;
const TICK_SPACING = 90;
const DRAG_PIXELS = 3;
const KEY_STEPS = 20;
const SHORTEST_WINDOW_NS = 1000;
const HIGHLIGHT_DELAY_MS = 80;
const ROOM_BELOW_TIMELINE = 160;

/** Samples stand out if they pass the filters, and run through what is open or searched for. */
const layersOf = remember(
    /** @type {(traces: Scene["traces"], kept: Uint8Array, marked?: Uint8Array) => Uint8Array} */
    (traces, kept, marked) => kept.map((passes, trace) =>
        2 * traces.state[trace] + (passes && (!marked || marked[trace]) ? 0 : 1)),
);

export class TimelinePanel {
    #panel = byId("tracks");
    #axis = byId("axis");
    #rows = new Rows(this.#panel, TRACK_HEIGHT);
    #cursor = 0;
    /** @type {{layers?: Uint8Array, look?: string, tracks?: Track[]}} What was last drawn. */
    #drawn = {};
    #pendingPaint = 0;
    #timeline;
    /** @type {Track[]} */
    #tracks = [];
    #listFor = remember(listTracks);
    /** @type {(...order: string[]) => void} A new order brings other threads to the top. */
    #rewindFor = remember(() => void (this.#panel.scrollTop = this.#cursor = 0));

    /** @param {Timeline} timeline */
    constructor(timeline) {
        this.#timeline = timeline;
        byId("timeline").classList.toggle("of-processes", hasProcesses);
        byId("timeline").classList.toggle("untimed", !page.events);
        byId("time-zoom").addEventListener("click", () => this.#toggleWindow());
        new ResizeObserver(() => this.#drawAxis()).observe(this.#axis);
        onDrag(byId("timeline-edge"), ({ clientY }) => {
            const bottom = Math.min(clientY, innerHeight - ROOM_BELOW_TIMELINE);
            const height = Math.max(TRACK_HEIGHT, bottom - this.#panel.getBoundingClientRect().top);
            this.#panel.style.maxHeight = `${height}px`;
        });
        this.#watchPointer();
        this.#watchKeys();
    }

    /** @param {Scene} scene */
    show({ traces, selection, matches, shown, timing }) {
        const tracks = this.#listFor(this.#timeline, selection);
        byId("timeline").hidden = tracks.length === 0 || settings.timeline === "hidden";
        if (byId("timeline").hidden)
            return;
        const look = `${settings.window} ${document.documentElement.dataset.theme}`;
        const isNew = tracks !== this.#drawn.tracks;
        const paint = () => {
            const layers = layersOf(traces, selection.kept, (shown ?? matches)?.traces());
            if (isNew || layers !== this.#drawn.layers || look !== this.#drawn.look)
                this.#draw(layers);
            this.#drawn = { layers, look, tracks };
        };
        this.#tracks = tracks;
        this.#rewindFor(settings.part, settings.zone, settings.time);
        // A new highlight takes a pass over every sample, which the graph need not wait for.
        clearTimeout(this.#pendingPaint);
        if (look === this.#drawn.look && !isNew)
            this.#pendingPaint = setTimeout(paint, HIGHLIGHT_DELAY_MS);
        else
            paint();
        if (timing && isNew)
            this.#rows.reveal(tracks.findIndex(({ lane }) =>
                lane && lane.first <= timing.row && timing.row < lane.last));
        this.#drawAxis();
        byId("figure-title").textContent = figureTitle();
        byId("time-zoom").hidden = !chosenTime() && !settings.window;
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
        this.#drawSelection(chosenTime());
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
            const canvas = plot.painted.get(index) ?? paintTrack(plot, this.#tracks[index]);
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
        const track = this.#tracks[index];
        const row = element("div", `track is-${track.kind}`, trackLabel(track), canvas);
        if (track.lane)
            return row;
        const chosen = new Set(chosenThreads());
        row.role = "option";
        row.ariaSelected = String(
            track.threads.length > 0 && track.threads.every((thread) => chosen.has(thread)));
        if (index === this.#cursor)
            row.id = "track-cursor";
        return row;
    }

    /**
     * The row under the pointer, and the moment of the pixel there with its length.
     * @param {MouseEvent} event
     */
    #pointAt({ clientX, clientY }) {
        const [from, to] = this.#span;
        const { left, width } = this.#axis.getBoundingClientRect();
        const { top, bottom } = this.#panel.getBoundingClientRect();
        const isInside = clientX >= left && clientY >= top && clientY < bottom;
        const nsInPixel = (to - from) / width;
        const track = isInside ? this.#tracks[this.#rows.indexAt(clientY)] : undefined;
        return { track, moment: from + (clientX - left) * nsInPixel, nsInPixel };
    }

    /**
     * The timing of a zone that is under the pointer.
     * @param {MouseEvent} event
     */
    #timingAt(event) {
        const { track, moment, nsInPixel } = this.#pointAt(event);
        const row = track?.lane ? timingNear(this.#timeline, track.lane, moment, nsInPixel) : -1;
        return row < 0 ? null : timingAt(this.#timeline, row);
    }

    /** @param {PointerEvent} event */
    #hover(event) {
        const { track, moment, nsInPixel } = this.#pointAt(event);
        const timing = this.#timingAt(event);
        /** @type {Span} */
        const pixel = [moment, moment + nsInPixel];
        if (timing)
            showTooltip(event, [
                element("div", "name", timing.name),
                `${durationText(timing.duration)}, ${timesMedianText(timing)} the median`,
            ]);
        else if (track?.kind === "heap")
            showTooltip(event, [`about ${bytesText(highestHeap(this.#timeline, pixel))}`]);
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
            chooseTiming(timing);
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
            if (event.clientX >= left && page.events)
                area.setPointerCapture((press = event).pointerId);
            else if (track && this.#panel.contains(/** @type {Node} */ (event.target)))
                chooseThreads(track.threads, event.ctrlKey || event.metaKey || event.shiftKey);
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
        change({ window: span }, "window");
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
            change({ time: spellSpan([from + shift, end]) }, "time");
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
            chooseThreads(this.#tracks[this.#cursor].threads, shiftKey);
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
