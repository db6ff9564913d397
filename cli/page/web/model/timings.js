// The single timings of zones: the slowest, those that stand out, and the usual ones.

import { page } from "./data.js";
import { namesOfThread } from "./programs.js";
import { addEvents, firstRowPast, noCounts } from "./samples.js";

/**
 * @import { Slice, Span, Timeline, Traces } from "./samples.js"
 * @typedef {{row: number, name: string, thread: number, span: Span, duration: number}} Timing
 */

/** An outlier is in its zone's slowest hundredth, and takes this many times the median. */
const OUTLIER_FACTOR = 3;
/** A usual timing is within this factor of the median. */
const USUAL_FACTOR = 1.5;
/** Or longer by this much: a sample lengthens a short timing, and only those have any. */
const SAMPLE_COST_NS = 250000;

export const summaryOfZone = new Map(page.zoneSummaries.map((zone) => [zone.name, zone]));

/**
 * @param {Timeline} timeline
 * @param {number} row
 */
export function timingName({ timings }, row) {
    return page.zones[timings.zone[row]].name;
}

/**
 * @param {Timeline} timeline
 * @param {number} row
 * @returns {Timing}
 */
export function timingAt(timeline, row) {
    const { lanes, timings } = timeline;
    const lane = firstRowPast({ first: 0, last: lanes.length }, (i) => lanes[i].last > row);
    const [start, duration] = [timings.start[row], timings.duration[row]];
    /** @type {Span} */
    const span = [start, start + Math.max(1, duration)];
    return { row, name: timingName(timeline, row), thread: lanes[lane].thread, span, duration };
}

/**
 * The timing that one thread, under all of its names, has over exactly this span, if it has one.
 * @param {Timeline} timeline
 * @param {number[]} threads
 * @param {Span} span
 */
export function timingOver(timeline, threads, [from, to]) {
    if (String(threads) !== String(namesOfThread[threads[0]]))
        return null;
    const { start, duration } = timeline.timings;
    for (const lane of threads.flatMap((thread) => timeline.threads[thread].lanes)) {
        let row = firstRowPast(lane, (at) => start[at] >= from);
        for (; row < lane.last && start[row] === from; row++)
            if (from + Math.max(1, duration[row]) === to)
                return timingAt(timeline, row);
    }
    return null;
}

/**
 * Longest first.
 * @param {Timeline} timeline
 * @param {string} name Empty for every zone.
 * @param {number} count
 */
export function slowestTimings(timeline, name, count) {
    const { zone, start, duration } = timeline.timings;
    const wanted = page.zones.map((each) => name === "" || each.name === name);
    const least = duration.filter((_, row) => wanted[zone[row]]).sort().at(-count) ?? 0;
    const rows = [];
    for (let row = 0; row < zone.length; row++)
        if (duration[row] >= least && wanted[zone[row]])
            rows.push(row);
    rows.sort((a, b) => duration[b] - duration[a] || start[a] - start[b]);
    return rows.slice(0, count).map((row) => timingAt(timeline, row));
}

const outlierFloors = page.zones.map(({ name }) => {
    const { p50, p99 } = summaryOfZone.get(name) ?? {};
    return Math.max(OUTLIER_FACTOR * (p50 ?? Infinity), p99 ?? Infinity);
});
/** @type {Map<Slice, number[]>} */
const knownOutliers = new Map();

/**
 * The rows of a lane that took far longer than their zone usually does.
 * @param {Timeline} timeline
 * @param {Slice} lane
 */
export function outliersOf({ timings }, lane) {
    let rows = knownOutliers.get(lane);
    if (!rows) {
        knownOutliers.set(lane, (rows = []));
        for (let row = lane.first; row < lane.last; row++)
            if (timings.duration[row] >= outlierFloors[timings.zone[row]])
                rows.push(row);
    }
    return rows;
}

/**
 * The samples of all of a zone's timings that are near its median. One of those alone is often too
 * short to have any.
 * @param {Traces} traces
 * @param {Timeline} timeline
 * @param {string} name
 */
export function usualSamples(traces, timeline, name) {
    const { zone, start, duration } = timeline.timings;
    const median = summaryOfZone.get(name)?.p50 ?? 0;
    const least = median / USUAL_FACTOR;
    const most = Math.max(median * USUAL_FACTOR, median + SAMPLE_COST_NS);
    const usual = { ...noCounts(traces), timings: 0, duration: 0 };
    for (const { first, last, thread } of timeline.lanes) {
        for (let row = first; row < last; row++) {
            const isUsual = duration[row] >= least && duration[row] <= most;
            if (!isUsual || page.zones[zone[row]].name !== name)
                continue;
            for (const named of namesOfThread[thread])
                addEvents(usual, traces, timeline, named, [start[row], start[row] + duration[row]]);
            usual.timings++;
            usual.duration += duration[row];
        }
    }
    return usual;
}
