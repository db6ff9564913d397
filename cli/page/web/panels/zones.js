// The table of timed zones. Choosing one keeps only the samples that were taken inside it.

import { page } from "../model/data.js";
import { change, settings } from "../model/settings.js";
import { hashOf } from "../model/stacks.js";
import { byId, element, themeValue } from "../widgets/dom.js";
import { countText, durationText } from "../widgets/figures.js";
import { Table } from "../widgets/table.js";

/**
 * @import { ZoneFigure, ZoneSummary } from "../model/data.js"
 * @import { TableColumn } from "../widgets/table.js"
 */

/** @type {ZoneFigure[]} */
const ZONE_FIGURES = ["count", "sum", "self", "mean", "std", "min", "p50", "p99", "max"];
const ZONE_COLOURS = 6;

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
        style: figure === "count" ? "figure wide" : "figure",
        cell: (zone) => (zone[figure] === null ? "N/A" : spell(zone[figure])),
        compare: (a, b) => (b[figure] ?? 0) - (a[figure] ?? 0),
    };
}

/** @param {ZoneSummary} zone */
function zoneLabel({ name }) {
    const swatch = element("i", "swatch");
    swatch.style.background = zoneColour(name);
    return [swatch, element("span", "name", name)];
}

export class ZoneTable {
    /** @type {Table<ZoneSummary>} */
    #table = new Table(byId("zones"));

    show() {
        /** @type {TableColumn<ZoneSummary>} */
        const names = { title: "Zone (whole run)", style: "label", cell: zoneLabel };
        this.#table.show({
            rows: [...page.zoneSummaries],
            columns: [names, ...ZONE_FIGURES.map(zoneColumn)],
            order: { title: settings.sort || "Sum", choose: (sort) => change({ sort }) },
            decorate: ({ name }, made) => made.classList.toggle("match", name === settings.zone),
            choose: ({ name }, how) => {
                if (how !== "move")
                    change({ zone: name === settings.zone ? "" : name, show: "", line: "" });
            },
        });
    }
}
