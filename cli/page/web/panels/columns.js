// The columns of figures that the tree and the flat table share.

import { hasErrors, isComparison, page } from "../model/data.js";
import { settings } from "../model/settings.js";
import { AFTER, BEFORE, SAMPLES, WEIGHT } from "../model/tally.js";
import { countText, percentText, weightText } from "../widgets/figures.js";
import { changeLabel, errorText, growthOf, relativeChangeText, shareBar } from "./labels.js";

/**
 * @import { Verdict } from "../model/data.js"
 * @import { Amount, Cost } from "../model/tally.js"
 * @typedef {{cost: Cost, verdict?: Verdict}} CostRow
 * @typedef {import("../widgets/table.js").TableColumn<CostRow>} CostColumn
 */

const UNIT_STYLES = { ns: "count", bytes: "wide", count: "wider" };
const COUNT_HINTS = {
    total: "here or in anything called from here",
    self: "in this very code",
    lib: "in the library code that it calls",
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

/**
 * As in the terminal, time is in samples and any other measure in its own unit.
 * @param {"total" | "self" | "lib"} field
 */
function countColumn(field) {
    const isTime = page.unit === "ns";
    const column = figureColumn(
        field[0].toUpperCase() + field.slice(1),
        ({ cost }) => cost[field][WEIGHT],
        ({ cost: { [field]: amount } }) => amount[SAMPLES] > 0 &&
            (isTime ? countText(amount[SAMPLES]) : weightText(amount[WEIGHT])),
    );
    const hint = `${isTime ? "Samples" : "The amount"} ${COUNT_HINTS[field]}`;
    return { ...column, style: `figure ${UNIT_STYLES[page.unit]}`, hint };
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
        ({ cost, verdict }) => changeLabel(amountOf(cost), verdict),
        "figure wide",
    );
    /** @type {CostColumn["cell"]} */
    const relative = ({ cost, verdict }) => relativeChangeText(amountOf(cost), verdict);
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
    /** @type {CostColumn[]} */
    const [time, error] = [
        { title: "Time", style: "figure quiet", cell: (row) => weightText(weightOf(row)) },
        { title: "Error", style: "figure quiet", cell: ({ cost }) => errorText(amountOf(cost)) },
    ];
    return [
        figureColumn(title, weightOf, share, "share"),
        ...(page.unit === "ns" ? [time] : hasErrors ? [error] : []),
        countColumn("total"),
        countColumn("self"),
        ...(settings.code === "all" ? [] : [countColumn("lib")]),
    ];
}
