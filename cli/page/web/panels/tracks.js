// Paints the timeline's rows: how busy a thread was, and the zones that it was in.

import { page } from "../model/data.js";
import { element, freshContext, themeValue } from "../widgets/dom.js";
import { zoneColour } from "./zones.js";

/**
 * @import { Slice, Span, Timeline } from "../model/samples.js"
 *
 * @typedef {object} Plot
 * @property {Timeline} timeline
 * @property {Span} span
 * @property {number} width
 * @property {number} height
 * @property {Uint8Array} layerOfTrace Twice its state, plus one if it is outside the selection.
 * @property {Map<Slice, Float32Array>} measured Long threads, which two rows need.
 */

const BAR_WIDTH = 3;
const LAYERS = 2 * Math.max(1, page.parts.length);

/**
 * The first row for which `isPast` holds, as it does for all later ones.
 * @param {Slice} slice
 * @param {(row: number) => boolean} isPast
 */
function firstRowPast({ first, last }, isPast) {
    while (first < last) {
        const middle = (first + last) >>> 1;
        if (isPast(middle))
            last = middle;
        else
            first = middle + 1;
    }
    return first;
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
    for (const { events } of threads) {
        if (events.last - events.first < busy.length) {
            addActivity(busy, plot, events);
            continue;
        }
        const own = plot.measured.get(events) ?? new Float32Array(busy.length);
        if (!plot.measured.has(events))
            addActivity(own, plot, events);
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
export function firstTimingAfter({ timings }, lane, moment) {
    return firstRowPast(lane, (row) => timings.start[row] + timings.duration[row] > moment);
}

/**
 * @param {Timeline} timeline
 * @param {number} row
 */
export function timingName({ timings }, row) {
    return page.timeline?.zones[timings.zone[row]].name ?? "";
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
 * @param {Plot} plot
 * @param {number} thread Negative for all.
 * @param {Slice | undefined} lane Without one, the thread's samples are painted.
 */
export function paintTrack(plot, thread, lane) {
    const canvas = element("canvas");
    const context = freshContext(canvas, plot.width, plot.height);
    const { threads } = plot.timeline;
    if (lane)
        paintZones(context, plot, lane);
    else
        paintActivity(context, plot, thread < 0 ? threads : [threads[thread]]);
    return canvas;
}
