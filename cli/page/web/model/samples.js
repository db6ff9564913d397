// The samples: how many each trace has, in all or in a stretch of time, and when zones ran.

import { isWall, page, readColumns } from "./data.js";

/**
 * @typedef {[number, number]} Span In nanoseconds; it holds its start and not its end.
 * @typedef {{first: number, last: number}} Slice Of rows; `last` is not one of them.
 * @typedef {Slice & {thread: number, drawn: boolean}} Lane Of timings, in order of start.
 *
 * @typedef {object} Timeline
 * @property {Span} whole
 * @property {Record<"time" | "trace" | "samples" | "weight", Float64Array>} events
 * @property {Float64Array} reach For each event, the earliest moment that it or a later one of its
 * thread counts for.
 * @property {Record<"zone" | "start" | "duration", Float64Array>} timings
 * @property {Record<"time" | "bytes", Float64Array>} heap What is live from each time on.
 * @property {Lane[]} lanes
 * @property {{events: Slice, lanes: Lane[]}[]} threads
 *
 * @typedef {Record<"samples" | "weight", Float64Array>} Counts For each trace.
 * @typedef {Record<import("./data.js").TraceField, Float64Array>} Traces
 * @typedef {{traces: Traces, timeline: Timeline | null}} Samples
 *
 * @typedef {object} Filter
 * @property {Span | null} time
 * @property {number[]} threads Empty for all.
 * @property {string} zone Empty for all.
 * @property {number} state Negative for all.
 * @property {boolean} countsIdle
 *
 * `kept` flags the traces that pass, whatever their time. The last two have each thread's weight,
 * chosen or not, in the selected state or else running: outside an idle pool's waits, and in them.
 * @typedef {Counts & {kept: Uint8Array, ofThread: number[], idleOfThread: number[]}} Selection
 */

export const RUNNING = 0;

/**
 * The first row for which `isPast` holds, as it does for all later ones.
 * @param {Slice} slice
 * @param {(row: number) => boolean} isPast
 */
export function firstRowPast({ first, last }, isPast) {
    while (first < last) {
        const middle = (first + last) >>> 1;
        if (isPast(middle))
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}

/** @param {Record<"thread" | "count", Float64Array>} table */
function slicesOf({ thread, count }) {
    let last = 0;
    return Array.from(count, (rows, i) =>
        ({ thread: thread[i], first: last, last: (last += rows) }));
}

/** @returns {Promise<Timeline | null>} */
async function readTimeline() {
    if (!page.span)
        return null;
    const none = new Float64Array();
    const [tracks, events, laneTable, timings, heap] = await Promise.all([
        page.tracks && readColumns(page.tracks),
        page.events
            ? readColumns(page.events)
            : { time: none, trace: none, samples: none, weight: none },
        readColumns(page.lanes),
        readColumns(page.timings),
        readColumns(page.heap),
    ]);
    /** @type {Timeline["threads"]} */
    const threads = page.threads.map(() => ({ events: { first: 0, last: 0 }, lanes: [] }));
    const lanes = slicesOf(laneTable).map((lane, i) =>
        ({ ...lane, drawn: laneTable.drawn[i] > 0 }));
    for (const track of tracks ? slicesOf(tracks) : [])
        threads[track.thread].events = track;
    for (const lane of lanes)
        threads[lane.thread].lanes.push(lane);
    return { whole: page.span, events, reach: events.time, timings, heap, lanes, threads };
}

/**
 * @param {Traces} traces
 * @param {Timeline} timeline
 */
function reachOfWaits({ state }, { events: { time, weight, trace }, threads }) {
    const reach = new Float64Array(time.length);
    for (const { events: { first, last } } of threads)
        for (let i = last - 1, earliest = Infinity; i >= first; i--) {
            earliest = Math.min(earliest, time[i] - (state[trace[i]] === RUNNING ? 0 : weight[i]));
            reach[i] = earliest;
        }
    return reach;
}

/** @returns {Promise<Samples>} */
export async function readSamples() {
    const [traces, timeline] = await Promise.all([readColumns(page.traces), readTimeline()]);
    if (timeline && isWall)
        timeline.reach = reachOfWaits(traces, timeline);
    return { traces, timeline };
}

/**
 * @param {Traces} traces
 * @returns {Counts}
 */
export function noCounts({ samples: { length } }) {
    return { samples: new Float64Array(length), weight: new Float64Array(length) };
}

/**
 * Adds a thread's events as clip_event does for --time: a running sample is in or out by its
 * moment, and a blocked stretch is cut, with its samples spread evenly.
 * @param {Counts} counts
 * @param {Traces} traces
 * @param {Timeline} timeline
 * @param {number} thread
 * @param {Span} span
 */
export function addEvents({ samples, weight }, traces, timeline, thread, [from, to]) {
    const { events, reach } = timeline;
    const slice = timeline.threads[thread].events;
    const first = firstRowPast(slice, (row) => events.time[row] >= from);
    for (let i = first; i < slice.last && reach[i] < to; i++) {
        const time = events.time[i];
        const trace = events.trace[i];
        const count = events.samples[i];
        const length = events.weight[i];
        if (traces.state[trace] === RUNNING || length === 0) {
            samples[trace] += time < to ? count : 0;
            weight[trace] += time < to ? length : 0;
            continue;
        }
        const afterEnd = Math.max(0, time - to);
        const sinceStart = from ? Math.min(length, time - from) : length;
        if (time > from && sinceStart > afterEnd) {
            samples[trace] +=
                Math.round((count * sinceStart) / length) - Math.round((count * afterEnd) / length);
            weight[trace] += sinceStart - afterEnd;
        }
    }
}

/**
 * @param {Samples} samples
 * @param {Span | null} span
 * @returns {Counts}
 */
function countBetween({ traces, timeline }, span) {
    if (!span || !timeline)
        return traces;
    const counts = noCounts(traces);
    timeline.threads.forEach((_, thread) => addEvents(counts, traces, timeline, thread, span));
    return counts;
}

/**
 * For each zone, after an entry for none: whether it or one around it has this name.
 * @param {string} name
 */
function zonesInside(name) {
    const inside = [false];
    for (const zone of page.zones)
        inside.push(zone.name === name || inside[zone.parent]);
    return inside;
}

/**
 * @param {Samples} all
 * @param {Float64Array | undefined} idle Flags the waits of idle pools.
 * @param {Filter} filter
 * @returns {Selection}
 */
export function selectSamples(all, idle, filter) {
    const { traces } = all;
    const { samples, weight } = countBetween(all, filter.time);
    const threads = new Set(filter.threads);
    const inZone = zonesInside(filter.zone);
    const kept = new Uint8Array(samples.length);
    const [ofThread, idleOfThread] = [0, 0].map(() => page.threads.map(() => 0));
    for (let trace = 0; trace < kept.length; trace++) {
        const state = traces.state[trace];
        if ((filter.zone && !inZone[traces.zone[trace]]) ||
            (filter.state >= 0 && state !== filter.state))
            continue;
        if (ofThread.length > 0 && (filter.state >= 0 || state === RUNNING))
            (idle?.[trace] ? idleOfThread : ofThread)[traces.thread[trace]] += weight[trace];
        kept[trace] = Number(
            (filter.countsIdle || !idle?.[trace]) &&
                (threads.size === 0 || threads.has(traces.thread[trace])),
        );
    }
    return { samples, weight, kept, ofThread, idleOfThread };
}
