// The samples: how many each trace has, in all or in a stretch of time, and when zones ran.

import { page, readColumn, readColumns } from "./data.js";

/**
 * @import { TimelineData } from "./data.js"
 *
 * @typedef {[number, number]} Span In nanoseconds; it holds its start and not its end.
 * @typedef {{first: number, last: number}} Slice Of rows; `last` is not one of them.
 *
 * @typedef {object} Timeline
 * @property {Span} whole
 * @property {Record<"time" | "trace" | "samples" | "weight", Float64Array>} events
 * @property {Record<"zone" | "start" | "duration", Float64Array>} timings
 * @property {{events: Slice, lanes: Slice[]}[]} threads
 *
 * @typedef {Record<"samples" | "weight", Float64Array>} Counts For each trace.
 * @typedef {Counts & Record<"thread" | "zone" | "part", Float64Array>} Traces
 * @typedef {{traces: Traces, timeline: Timeline | null}} Samples
 *
 * @typedef {object} Filter
 * @property {Span | null} time
 * @property {number[]} threads Empty for all.
 * @property {string} zone Empty for all.
 * @property {number} part Negative for all.
 * @property {Float64Array | undefined} dropped Flags traces to leave out.
 */

export const RUNNING = 0;

/** @param {Float64Array} counts */
function slicesOf(counts) {
    let last = 0;
    return Array.from(counts, (count) => ({ first: last, last: (last += count) }));
}

/**
 * @param {TimelineData} data
 * @returns {Promise<Timeline>}
 */
async function readTimeline(data) {
    const [counts, events, lanes, timings] = await Promise.all([
        readColumn(data.eventsOfThread),
        readColumns(data.events),
        readColumns(data.lanes),
        readColumns(data.timings),
    ]);
    /** @type {Timeline["threads"]} */
    const threads = slicesOf(counts).map((slice) => ({ events: slice, lanes: [] }));
    slicesOf(lanes.count).forEach((lane, i) => threads[lanes.thread[i]].lanes.push(lane));
    return { whole: [data.start, data.end], events, timings, threads };
}

/** @returns {Promise<Samples>} */
export async function readSamples() {
    const [traces, timeline] = await Promise.all([
        readColumns(page.traces),
        page.timeline && readTimeline(page.timeline),
    ]);
    return { traces, timeline };
}

/**
 * Counts as clip_event does for --time: a running sample is in or out by its moment, and a blocked
 * stretch is cut, with its samples spread evenly.
 * @param {Traces} traces
 * @param {Timeline} timeline
 * @param {Span} span
 * @returns {Counts}
 */
function countBetween(traces, { events }, [from, to]) {
    const samples = new Float64Array(traces.samples.length);
    const weight = new Float64Array(traces.samples.length);
    for (let i = 0; i < events.time.length; i++) {
        const time = events.time[i];
        const trace = events.trace[i];
        const count = events.samples[i];
        const length = events.weight[i];
        if (traces.part[trace] === RUNNING || length === 0) {
            if (time >= from && time < to) {
                samples[trace] += count;
                weight[trace] += length;
            }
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
    return { samples, weight };
}

/**
 * For each zone, after an entry for none: whether it or one around it has this name.
 * @param {string} name
 */
function zonesInside(name) {
    const inside = [false];
    for (const zone of page.timeline?.zones ?? [])
        inside.push(zone.name === name || inside[zone.parent]);
    return inside;
}

/**
 * @param {Samples} samples
 * @param {Filter} filter
 * @returns {Counts & {kept: Uint8Array}} `kept` flags the traces that pass, whatever their time.
 */
export function selectSamples({ traces, timeline }, filter) {
    const { samples, weight } =
        filter.time && timeline ? countBetween(traces, timeline, filter.time) : traces;
    const threads = new Set(filter.threads);
    const inZone = zonesInside(filter.zone);
    const kept = new Uint8Array(samples.length);
    for (let trace = 0; trace < kept.length; trace++)
        kept[trace] = Number(
            !filter.dropped?.[trace] &&
                (threads.size === 0 || threads.has(traces.thread[trace])) &&
                (filter.zone === "" || inZone[traces.zone[trace]]) &&
                (filter.part < 0 || traces.part[trace] === filter.part),
        );
    return { samples, weight, kept };
}
