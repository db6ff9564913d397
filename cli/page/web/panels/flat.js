// Every line or function once, wherever it was called from.

import { isComparison } from "../model/data.js";
import { isByLine } from "../model/scene.js";
import { change, settings } from "../model/settings.js";
import { ownOf } from "../model/tally.js";
import { byId } from "../widgets/dom.js";
import { Table } from "../widgets/table.js";
import { costColumns } from "./columns.js";
import { calleesLabel, frameLabel, openSource } from "./labels.js";

/**
 * @import { Scene } from "../model/scene.js"
 * @import { Frame, Grouping } from "../model/stacks.js"
 * @import { Amount, Cost } from "../model/tally.js"
 * @typedef {{frame: Frame, cost: Cost, own: Amount, isNoise: boolean}} FlatRow
 */

/**
 * @param {Scene} scene
 * @param {Grouping} grouping
 * @returns {FlatRow[]}
 */
export function flatRows(scene, grouping) {
    return scene.costsBy(grouping).flatMap((cost, key) => {
        const frame = grouping.frames[key];
        const isNoise = frame.func.verdict === "noise";
        return cost ? { frame, cost, own: ownOf(cost), isNoise } : [];
    });
}

export class FlatTable {
    /** @type {Table<FlatRow>} */
    #table = new Table(byId("flat"));

    /** @param {Scene} scene */
    show(scene) {
        const { matches, stacks, tally } = scene;
        const byLine = isByLine();
        const rows = flatRows(scene, stacks.by[byLine ? "line" : "function"]);
        const owns = new Map(rows.map(({ cost, own }) => [cost, own]));
        const figures = costColumns("Own", (cost) => owns.get(cost) ?? cost.self, tally.sum);
        const known = figures.some(({ title }) => title === settings.sort);
        this.#table.show({
            rows: rows.filter(({ frame }) => matches?.functions.has(frame.func) ?? true),
            columns: [
                ...figures,
                {
                    title: isComparison ? "Own time of" : byLine ? "Line" : "Function",
                    style: "label",
                    cell: ({ frame, cost }) => [...frameLabel(frame, byLine), calleesLabel(cost)],
                },
            ],
            order: {
                title: known && settings.sort ? settings.sort : isComparison ? "Change" : "Own",
                choose: (sort) => change({ sort }),
            },
            choose: ({ frame }, how) => openSource(frame, byLine, how === "move"),
        });
    }
}
