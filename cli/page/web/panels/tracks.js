// Paints the timeline's rows: how busy threads were, the zones that they were in, and the heap.

import { page } from "../model/data.js";
import { firstRowPast } from "../model/samples.js";
import { outliersOf, summaryOfZone, timingName } from "../model/timings.js";
import { element, freshContext, themeValue } from "../widgets/dom.js";
import { zoneColour } from "./zones.js";

/**
 * @import { Slice, Span, Timeline } from "../model/samples.js"
 * @import { Track } from "./track_list.js"
 *
 * @typedef {object} Plot
 * @property {Timeline} timeline
 * @property {Span} span
 * @property {number} width
 * @property {number} height
 * @property {Uint8Array} layerOfTrace Twice its state, plus one if it is outside the selection.
 * @property {Map<Slice, Float32Array>} measured Long threads, which several rows need.
 */

const BAR_WIDTH = 3;
const LAYERS = 2 * Math.max(1, page.states.length);
/** In pixels: how wide an outlier is drawn at least, and how near the pointer must come. */
const OUTLIER_WIDTH = 3;
const ROOM_FOR_ZONE_NAME = 32;

/**
 * Adds a thread's counts, such as of page faults, to the bars in which they were sampled.
 * @param {Float32Array} counts
 * @param {Plot} plot
 * @param {Slice} slice
 */
function addCounts(counts, { timeline, span, width, layerOfTrace }, slice) {
    const { time, weight, trace } = timeline.events;
    const barsInNs = width / BAR_WIDTH / (span[1] - span[0]);
    for (let i = slice.first; i < slice.last && time[i] < span[1]; i++) {
        const bar = Math.floor((time[i] - span[0]) * barsInNs);
        if (bar >= 0)
            counts[bar * LAYERS + layerOfTrace[trace[i]]] += weight[i];
    }
}

/**
 * Adds to each bar and layer how much of it one thread was busy. A sample stands for the time
 * before it. Those that come in a burst, after the thread waited for a core, are laid end to end.
 * @param {Float32Array} busy
 * @param {Plot} plot
 * @param {Slice} slice
 */
function addActivity(busy, { timeline, span, width, layerOfTrace }, slice) {
    const { time, weight, trace } = timeline.events;
    const bars = busy.length / LAYERS;
    const barsInNs = width / BAR_WIDTH / (span[1] - span[0]);
    let start = Infinity;
    for (let i = slice.last - 1; i >= slice.first && start > 0; i--) {
        const end = Math.min(start, (time[i] - span[0]) * barsInNs);
        const layer = layerOfTrace[trace[i]];
        start = end - weight[i] * barsInNs;
        for (let bar = Math.max(0, Math.floor(start)); bar < end && bar < bars; bar++)
            busy[bar * LAYERS + layer] += Math.min(end, bar + 1) - Math.max(start, bar);
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 * @param {Timeline["threads"]} threads The full height is as many as were ever busy at once.
 */
function paintActivity(context, plot, threads) {
    const bars = Math.ceil(plot.width / BAR_WIDTH);
    const busy = new Float32Array(bars * LAYERS);
    const addThread = page.unit === "ns" ? addActivity : addCounts;
    for (const { events } of threads) {
        if (events.last - events.first < busy.length) {
            addThread(busy, plot, events);
            continue;
        }
        const own = plot.measured.get(events) ?? new Float32Array(busy.length);
        if (!plot.measured.has(events))
            addThread(own, plot, events);
        plot.measured.set(events, own);
        own.forEach((share, i) => (busy[i] += share));
    }
    const sums = new Float32Array(bars);
    busy.forEach((share, i) => (sums[Math.floor(i / LAYERS)] += share));
    const full = Math.max(1, ...sums);
    const tops = new Float32Array(bars).fill(plot.height - 1);
    for (let layer = 0; layer < LAYERS; layer++) {
        context.fillStyle = themeValue(`part-${layer >> 1}`);
        context.globalAlpha = layer & 1 ? 0.25 : 1;
        for (let bar = 0; bar < bars; bar++) {
            const share = busy[bar * LAYERS + layer] / full;
            if (share === 0)
                continue;
            const height = Math.max(0.5, share * (plot.height - 4));
            tops[bar] -= height;
            context.fillRect(bar * BAR_WIDTH, tops[bar], BAR_WIDTH, height);
        }
    }
}

/**
 * The row of the first timing in a lane that ends after a moment; `lane.last` if there is none.
 * @param {Timeline} timeline
 * @param {Slice} lane
 * @param {number} moment
 */
function firstTimingAfter({ timings }, lane, moment) {
    return firstRowPast(lane, (row) => timings.start[row] + timings.duration[row] > moment);
}

/**
 * The row of the timing at a moment, or of the longest outlier that is drawn there; else negative.
 * @param {Timeline} timeline
 * @param {Slice} lane
 * @param {number} moment
 * @param {number} nsInPixel
 */
export function timingNear(timeline, lane, moment, nsInPixel) {
    const { start, duration } = timeline.timings;
    const reach = OUTLIER_WIDTH * nsInPixel;
    const [outlier] = outliersOf(timeline, lane)
        .filter((row) =>
            moment >= start[row] - reach && moment < start[row] + duration[row] + reach)
        .sort((a, b) => duration[b] - duration[a]);
    const row = firstTimingAfter(timeline, lane, moment);
    return outlier ?? (row < lane.last && start[row] <= moment + 2 * nsInPixel ? row : -1);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 * @param {Slice} lane
 */
function paintZones(context, { timeline, span, width, height }, lane) {
    const { start, duration } = timeline.timings;
    const nsInPixel = (span[1] - span[0]) / width;
    context.font = `11px ${themeValue("mono")}`;
    context.textBaseline = "middle";
    const letter = context.measureText("m").width;
    let row = firstTimingAfter(timeline, lane, span[0]);
    while (row < lane.last && start[row] < span[1]) {
        const name = timingName(timeline, row);
        const left = Math.max(0, (start[row] - span[0]) / nsInPixel);
        const right = Math.min(width, (start[row] + duration[row] - span[0]) / nsInPixel);
        const length = Math.max(1, right - left - 1);
        context.fillStyle = zoneColour(name);
        context.fillRect(left, 1, length, height - 2);
        const letters = Math.floor((length - 6) / letter);
        if (letters >= 4) {
            context.fillStyle = themeValue("text");
            const text = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
            context.fillText(text, left + 3, height / 2 + 1);
        }
        const painted = span[0] + (left + length) * nsInPixel;
        row = firstTimingAfter(timeline, { first: row + 1, last: lane.last }, painted);
    }
}

/**
 * Each is as tall as its share of its zone's longest timing, so that the worst is plain among many.
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 * @param {Slice} lane
 */
function paintOutliers(context, { timeline, span, width, height }, lane) {
    const { start, duration } = timeline.timings;
    const nsInPixel = (span[1] - span[0]) / width;
    context.fillStyle = themeValue("slower");
    for (const row of outliersOf(timeline, lane)) {
        const left = (start[row] - span[0]) / nsInPixel;
        const length = Math.max(OUTLIER_WIDTH, duration[row] / nsInPixel - 1);
        const share = duration[row] / (summaryOfZone.get(timingName(timeline, row))?.max || 1);
        const tall = length > ROOM_FOR_ZONE_NAME ? 3 : Math.max(2, share * height);
        context.fillRect(left, height - tall, length, tall);
    }
}

/**
 * The most that was live at any moment of a span.
 * @param {Timeline} timeline
 * @param {Span} span
 */
export function highestHeap({ heap: { time, bytes } }, [from, to]) {
    const next = firstRowPast({ first: 0, last: time.length }, (row) => time[row] > from);
    let highest = 0;
    for (let row = Math.max(0, next - 1); row < time.length && time[row] < to; row++)
        highest = Math.max(highest, bytes[row]);
    return highest;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 */
function paintHeap(context, { timeline, span, width, height }) {
    const nsInPixel = (span[1] - span[0]) / width;
    const full = highestHeap(timeline, timeline.whole) || 1;
    context.fillStyle = themeValue("heap");
    for (let x = 0; x < width; x++) {
        const from = span[0] + x * nsInPixel;
        const tall = (highestHeap(timeline, [from, from + nsInPixel]) / full) * (height - 2);
        context.fillRect(x, height - 1 - tall, 1, tall);
    }
}

/**
 * @param {Plot} plot
 * @param {Track} track
 */
export function paintTrack(plot, { kind, threads, lane }) {
    const canvas = element("canvas");
    const context = freshContext(canvas, plot.width, plot.height);
    if (lane) {
        paintZones(context, plot, lane);
        paintOutliers(context, plot, lane);
    } else if (kind === "heap") {
        paintHeap(context, plot);
    } else {
        paintActivity(context, plot, threads.map((thread) => plot.timeline.threads[thread]));
    }
    return canvas;
}
