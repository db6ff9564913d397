// Which rows the timeline has, in what order, and what stands beside each.

import { isWall, page } from "../model/data.js";
import { hasProcesses, programs } from "../model/programs.js";
import { change, chosenThreads, settings } from "../model/settings.js";
import { element, titled } from "../widgets/dom.js";
import { countText, weightText } from "../widgets/figures.js";

/**
 * @import { Process, Program } from "../model/programs.js"
 * @import { Lane, Selection, Timeline } from "../model/samples.js"
 *
 * @typedef {object} Track
 * @property {"heap" | "all" | "program" | "process" | "thread" | "lane"} kind
 * @property {number[]} threads
 * @property {Lane} [lane]
 * @property {string} [name]
 * @property {string} [detail]
 * @property {string} [hint]
 * @property {number} [weight]
 */

/** What the figure beside a thread is. */
export function figureTitle() {
    if (isWall)
        return `${settings.part || page.states[0]} time`;
    return page.unit === "ns" ? "CPU time" : page.name;
}

/**
 * A thread's idle waits count once it is chosen, but it does not move for that.
 * @param {Selection} selection
 */
export function threadWeights({ ofThread, idleOfThread }) {
    const chosen = new Set(chosenThreads());
    const allIdle = settings.idle !== "" || settings.zone !== "";
    /** @type {(threads: number[], isIdleCounted: (thread: number) => boolean) => number} */
    const sumOf = (threads, isIdleCounted) => threads
        .map((thread) => ofThread[thread] + (isIdleCounted(thread) ? idleOfThread[thread] : 0))
        .reduce((a, b) => a + b, 0);
    return {
        /** @param {number[]} threads */
        of: (threads) => sumOf(threads, (thread) => allIdle || chosen.has(thread)),
        /**
         * @template {{threads: number[]}} Group
         * @param {Group[]} groups
         */
        heaviestFirst: (groups) => groups
            .map((group) => ({ group, weight: sumOf(group.threads, () => allIdle) }))
            .sort((a, b) => b.weight - a.weight)
            .map(({ group }) => group),
    };
}

/**
 * Programs, their processes, their threads and the threads' zones. A level of one is left out.
 * @param {Timeline} timeline
 * @param {Selection} selection
 * @returns {Track[]}
 */
export function listTracks(timeline, selection) {
    const weights = threadWeights(selection);
    /** @param {number} thread */
    const isShown = (thread) => {
        const { events, lanes } = timeline.threads[thread];
        const hasSamples = page.events ? events.last > events.first : weights.of([thread]) > 0;
        return hasSamples || lanes.length > 0;
    };

    /** @type {(thread: number, isAlone: boolean) => Track[]} */
    const ofThread = (thread, isAlone) => {
        const { name, tid } = page.threads[thread];
        const threads = [thread];
        /** @type {Track[]} */
        const lanes = timeline.threads[thread].lanes
            .flatMap((lane) => (lane.drawn ? { kind: "lane", threads, lane } : []));
        const detail = tid ? String(tid) : "";
        return isAlone ? lanes : [{ kind: "thread", threads, name, detail }, ...lanes];
    };

    /** @type {(process: Process) => Track[]} */
    const ofProcess = ({ name, pid, command, telling, threads }) => {
        const shown = threads.filter(isShown).map((thread) => ({ threads: [thread] }));
        const below = weights.heaviestFirst(shown)
            .flatMap((each) => ofThread(each.threads[0], hasProcesses && shown.length === 1));
        const hint = `Process ${pid}: ${command}`;
        return hasProcesses && shown.length > 0
            ? [{ kind: "process", threads, name, detail: telling || `pid ${pid}`, hint }, ...below]
            : below;
    };

    /** @type {(program: Program) => Track[]} */
    const ofProgram = ({ name, processes, threads }) => {
        const below = weights.heaviestFirst(processes).flatMap(ofProcess);
        const detail = `${countText(processes.length)} processes`;
        return programs.length > 1 && processes.length > 1 && below.length > 0
            ? [{ kind: "program", threads, name, detail }, ...below]
            : below;
    };

    const tracks = weights.heaviestFirst(programs).flatMap(ofProgram);
    const everyThread = [...page.threads.keys()];
    const name = hasProcesses ? "All processes" : "All threads";
    if (everyThread.filter(isShown).length > 1)
        tracks.unshift({ kind: "all", threads: everyThread, name });
    for (const track of tracks)
        track.weight = weights.of(track.threads);
    if (timeline.heap.time.length > 0)
        tracks.unshift({ kind: "heap", threads: [], name: "Live heap", detail: "estimated" });
    return tracks;
}

/** @param {Track} track */
export function trackLabel({ kind, name, detail, hint, weight = 0 }) {
    if (kind === "lane")
        return element("div", "thread");
    const label = element(
        "div",
        "thread",
        element("span", "", name),
        detail && element("small", "detail", detail),
        element("small", "time", weight > 0 && weightText(weight)),
    );
    return titled(label, hint ?? `${name} ${detail ?? ""}`);
}

/**
 * Keeps these threads, or lets them go if they are what is kept.
 * @param {number[]} threads
 * @param {boolean} adds To those already chosen.
 */
export function chooseThreads(threads, adds) {
    const chosen = new Set(chosenThreads());
    const wereChosen = threads.every((thread) => chosen.has(thread));
    threads.forEach((thread) => chosen.delete(thread));
    const letsGo = wereChosen && (adds || chosen.size === 0);
    const kept = [...(adds ? chosen : []), ...(letsGo ? [] : threads)];
    const isAll = kept.length === page.threads.length && kept.length > 1;
    change({ threads: isAll ? "" : kept.join(",") });
}
