// Every line or function once, wherever it was called from.

import { isComparison } from "../model/data.js";
import { isByLine, rowMatches } from "../model/scene.js";
import { change, settings } from "../model/settings.js";
import { ownOf } from "../model/tally.js";
import { byId } from "../widgets/dom.js";
import { Table } from "../widgets/table.js";
import { costColumns } from "./columns.js";
import { openSource, rowLabel } from "./labels.js";

/**
 * @import { Scene } from "../model/scene.js"
 * @import { Frame, Grouping } from "../model/stacks.js"
 * @import { Amount, Cost } from "../model/tally.js"
 * @typedef {{frame: Frame, cost: Cost, own: Amount, isNoise: boolean}} FlatRow
 */

/**
 * The rows that have samples, and that match the search if there is one.
 * @param {Scene} scene
 * @param {Grouping} grouping
 * @returns {FlatRow[]}
 */
export function flatRows(scene, grouping) {
    return scene.costsBy(grouping).flatMap((cost, key) => {
        const frame = grouping.frames[key];
        const isNoise = frame.func.verdict === "noise";
        const isListed = cost && (!scene.matches || rowMatches(scene.matches, frame.func, cost));
        return isListed ? { frame, cost, own: ownOf(cost), isNoise } : [];
    });
}

export class FlatTable {
    /** @type {Table<FlatRow>} */
    #table = new Table(byId("flat"));

    /** @param {Scene} scene */
    show(scene) {
        const { stacks, tally } = scene;
        const byLine = isByLine();
        const rows = flatRows(scene, stacks.by[byLine ? "line" : "function"]);
        const owns = new Map(rows.map(({ cost, own }) => [cost, own]));
        const figures = costColumns("Own", (cost) => owns.get(cost) ?? cost.self, tally.sum);
        const known = figures.some(({ title }) => title === settings.sort);
        this.#table.show({
            rows,
            columns: [
                ...figures,
                {
                    title: isComparison ? "Own time of" : byLine ? "Line" : "Function",
                    style: "label",
                    cell: ({ frame, cost }) => rowLabel(frame, byLine, cost),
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
