// The columns of figures that the tree and the flat table share.

import { isComparison, page } from "../model/data.js";
import { settings } from "../model/settings.js";
import { AFTER, BEFORE, SAMPLES, WEIGHT } from "../model/tally.js";
import { countText, percentText, weightText } from "../widgets/figures.js";
import { changeLabel, growthOf, relativeChangeText, shareBar } from "./labels.js";

/**
 * @import { Amount, Cost } from "../model/tally.js"
 * @typedef {{cost: Cost, isNoise?: boolean}} CostRow
 * @typedef {import("../widgets/table.js").TableColumn<CostRow>} CostColumn
 */

const UNIT_TITLES = { ns: "Time", bytes: "Bytes", count: "Count" };
const COUNT_HINTS = {
    total: "Samples here or in anything called from here",
    self: "Samples in this very code",
    lib: "Samples in the library code that it calls",
};

/**
 * @param {string} title
 * @param {(row: CostRow) => number} size To sort by, largest first.
 * @param {CostColumn["cell"]} cell
 * @returns {CostColumn}
 */
function figureColumn(title, size, cell, style = "figure") {
    return { title, style, cell, compare: (a, b) => size(b) - size(a) };
}

/** @param {"total" | "self" | "lib"} field */
function countColumn(field) {
    const column = figureColumn(
        field[0].toUpperCase() + field.slice(1),
        ({ cost }) => cost[field][WEIGHT],
        ({ cost }) => cost[field][SAMPLES] > 0 && countText(cost[field][SAMPLES]),
    );
    return { ...column, style: "figure count", hint: COUNT_HINTS[field] };
}

/** @param {(cost: Cost) => Amount} amountOf */
function changeColumns(amountOf) {
    const sides = Object.entries({ Before: BEFORE, After: AFTER }).map(([title, side]) =>
        figureColumn(
            title,
            ({ cost }) => amountOf(cost)[side],
            ({ cost }) => amountOf(cost)[side] > 0 && weightText(amountOf(cost)[side]),
            "figure wide",
        ),
    );
    const growth = figureColumn(
        "Change",
        ({ cost }) => Math.abs(growthOf(amountOf(cost))),
        ({ cost, isNoise }) => changeLabel(amountOf(cost), isNoise),
        "figure wide",
    );
    /** @type {CostColumn["cell"]} */
    const relative = ({ cost, isNoise }) => relativeChangeText(amountOf(cost), isNoise);
    return [...sides, growth, { title: "", style: "figure wide quiet", cell: relative }];
}

/**
 * @param {string} title Of the leading figure.
 * @param {(cost: Cost) => Amount} amountOf The leading figure.
 * @param {Amount} whole
 * @returns {CostColumn[]}
 */
export function costColumns(title, amountOf, whole) {
    if (isComparison)
        return changeColumns(amountOf);
    /** @param {CostRow} row */
    const weightOf = ({ cost }) => amountOf(cost)[WEIGHT];
    /** @type {CostColumn["cell"]} */
    const share = (row) => [
        shareBar(amountOf(row.cost), whole),
        percentText(weightOf(row), whole[WEIGHT]),
    ];
    return [
        figureColumn(title, weightOf, share, "share"),
        {
            title: UNIT_TITLES[page.unit],
            style: "figure wide quiet",
            cell: (row) => weightText(weightOf(row)),
        },
        countColumn("total"),
        countColumn("self"),
        ...(settings.code === "all" ? [] : [countColumn("lib")]),
    ];
}
