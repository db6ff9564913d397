// The table of timed zones, and below it their slowest timings. Choosing either keeps only the
// samples that were taken inside it.

import { page } from "../model/data.js";
import { namesOfThread } from "../model/programs.js";
import { remember } from "../model/scene.js";
import { change, settings, spellSpan } from "../model/settings.js";
import { hashOf } from "../model/stacks.js";
import { slowestTimings, summaryOfZone } from "../model/timings.js";
import { byId, element, themeValue, titled } from "../widgets/dom.js";
import { countText, durationText, momentText } from "../widgets/figures.js";
import { Table } from "../widgets/table.js";

/**
 * @import { ZoneFigure, ZoneSummary } from "../model/data.js"
 * @import { Timeline } from "../model/samples.js"
 * @import { Scene } from "../model/scene.js"
 * @import { Timing } from "../model/timings.js"
 * @import { TableColumn } from "../widgets/table.js"
 */

/** @type {ZoneFigure[]} */
const ZONE_FIGURES = ["count", "sum", "self", "mean", "std", "min", "p50", "p99", "max"];
const ZONE_COLOURS = 6;
/** As many as a recording keeps of each zone, however long it is. */
const SLOWEST_LISTED = 100;
/** In letters. The table scrolls sideways before it gives names less. */
const ROOM_FOR_NAMES = 22;

/** @type {Map<string, number>} The largest zones get different colours; the rest go by chance. */
const zoneRanks = new Map(page.zoneSummaries.map(({ name }, rank) => [name, rank]));

/** @param {string} name */
export function zoneColour(name) {
    return themeValue(`zone-${(zoneRanks.get(name) ?? hashOf(name)) % ZONE_COLOURS}`);
}

/**
 * @param {ZoneFigure} figure
 * @returns {TableColumn<ZoneSummary>}
 */
function zoneColumn(figure) {
    const spell = figure === "count" ? countText : durationText;
    return {
        title: figure.startsWith("p") ? figure : figure[0].toUpperCase() + figure.slice(1),
        style: figure === "count" ? "figure wide" : `figure ${figure}`,
        hint: figure === "max" ? "Click one to see that timing" : "",
        cell: (zone) => (zone[figure] === null ? "N/A" : spell(zone[figure])),
        compare: (a, b) => (b[figure] ?? 0) - (a[figure] ?? 0),
    };
}

/** @param {{name: string}} zone */
function zoneLabel({ name }) {
    const swatch = element("i", "swatch");
    swatch.style.background = zoneColour(name);
    return [swatch, titled(element("span", "name", name))];
}

/** @param {Timing} timing */
export function timesMedianText({ name, duration }) {
    const ratio = duration / (summaryOfZone.get(name)?.p50 || 1);
    return `${ratio < 9.95 ? ratio.toFixed(1) : countText(Math.round(ratio))}×`;
}

/**
 * @param {Timing} timing
 * @param {string} series As for `change`.
 */
export function chooseTiming({ name, thread, span }, series = "") {
    const zone = settings.zone === name ? name : "";
    const time = spellSpan(span);
    const threads = namesOfThread[thread].join(",");
    change({ time, threads, zone, search: "", show: "", line: "" }, series);
}

/** @type {TableColumn<Timing>[]} */
const TIMING_COLUMNS = [
    { title: "Slowest timings", style: "label wide", cell: zoneLabel },
    { title: "Duration", style: "figure wide", cell: ({ duration }) => durationText(duration) },
    { title: "Of median", style: "figure wide", cell: timesMedianText },
    { title: "Start", style: "figure wider quiet", cell: ({ span }) => momentText(span[0], 1000) },
    {
        title: "Thread",
        style: "label quiet",
        cell: ({ thread }) => `${page.threads[thread].name} ${page.threads[thread].tid}`,
    },
];

export class ZoneTables {
    /** @type {Table<ZoneSummary>} */
    #zones = new Table(byId("zones"));
    /** @type {Table<Timing>} */
    #timings = new Table(byId("slowest"));
    #slowestOf = remember((/** @type {Timeline} */ timeline, /** @type {string} */ name) => {
        this.#timings.rewind();
        return slowestTimings(timeline, name, SLOWEST_LISTED);
    });

    constructor() {
        const longest =
            page.zoneSummaries.reduce((most, { name }) => Math.max(most, name.length), 0);
        byId("zones").style.setProperty("--name", `${Math.min(longest, ROOM_FOR_NAMES)}ch`);
        byId("zones").style.setProperty("--rows", String(page.zoneSummaries.length));
    }

    /** @param {Scene} scene */
    show({ timeline, timing }) {
        if (!timeline)
            return;
        /** @type {TableColumn<ZoneSummary>} */
        const names = { title: "Zone (whole run)", style: "label", cell: zoneLabel };
        this.#zones.show({
            rows: [...page.zoneSummaries],
            columns: [names, ...ZONE_FIGURES.map(zoneColumn)],
            order: { title: settings.sort || "Sum", choose: (sort) => change({ sort }) },
            decorate: ({ name }, made) => made.classList.toggle("match", name === settings.zone),
            choose: ({ name, max }, how, target) => {
                const [slowest] = target?.closest(".max") ? slowestTimings(timeline, name, 1) : [];
                const zone = name === settings.zone ? "" : name;
                if (slowest?.duration === max)
                    chooseTiming(slowest);
                else if (how !== "move")
                    change({ zone, show: "", line: "", ...(timing && { time: "", threads: "" }) });
            },
        });
        this.#timings.show({
            rows: this.#slowestOf(timeline, settings.zone),
            columns: TIMING_COLUMNS,
            isCurrent: ({ row }) => row === timing?.row,
            choose: (row, how) => chooseTiming(row, how === "move" ? "cursor" : ""),
        });
    }
}
