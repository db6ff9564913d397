// Every line or function once, wherever it was called from.

import { isComparison } from "../model/data.js";
import { isByLine, remember } from "../model/scene.js";
import { change, settings } from "../model/settings.js";
import { hasAny, ownOf } from "../model/tally.js";
import { byId } from "../widgets/dom.js";
import { Table } from "../widgets/table.js";
import { costColumns } from "./columns.js";
import { openSource, rowLabel, sourceSettings } from "./labels.js";

/**
 * @import { Verdict } from "../model/data.js"
 * @import { Scene, Sums } from "../model/scene.js"
 * @import { Hits } from "../model/search.js"
 * @import { Frame, Grouping } from "../model/stacks.js"
 * @import { Amount, Cost } from "../model/tally.js"
 * @typedef {{frame: Frame, cost: Cost, own: Amount, verdict?: Verdict}} FlatRow
 */

/**
 * The rows that have samples.
 * @param {Sums} sums
 * @param {Grouping} grouping
 * @returns {FlatRow[]}
 */
export function flatRows({ costsBy }, grouping) {
    return costsBy(grouping).flatMap((cost, key) => {
        const frame = grouping.frames[key];
        return cost ? { frame, cost, own: ownOf(cost), verdict: frame.func.verdict } : [];
    });
}

/**
 * The frames that stand for rows with a match: their own, or one that is folded into them.
 * @param {Hits} hits
 * @param {Grouping} grouping
 */
function matchingRows({ tally, frames, hiddenIn }, grouping) {
    const { frame, host } = tally.stacks;
    const found = new Set();
    for (let node = 1; node < frame.length; node++)
        if (hiddenIn[node] > 0 || (frames[frame[node]] && hasAny(tally.total, node)))
            found.add(grouping.frames[grouping.keyOfFrame[frame[host[node]]]]);
    return found;
}

export class FlatTable {
    /** @type {Table<FlatRow>} */
    #table = new Table(byId("flat"));
    /** @type {(...order: unknown[]) => void} Starts from the top whenever its inputs change. */
    #rewindFor = remember(() => this.#table.rewind());

    /** @param {Scene} scene */
    show(scene) {
        const { stacks, tally, matches } = scene;
        const byLine = isByLine();
        const grouping = stacks.by[byLine ? "line" : "function"];
        const found = matches && matchingRows(matches.inLists(), grouping);
        const rows = flatRows(scene, grouping).filter(({ frame }) => found?.has(frame) ?? true);
        const owns = new Map(rows.map(({ cost, own }) => [cost, own]));
        const figures = costColumns("Own", (cost) => owns.get(cost) ?? cost.self, tally.sum);
        const known = figures.some(({ title }) => title === settings.sort);
        this.#rewindFor(tally, grouping, settings.search, settings.sort);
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
            isCurrent: ({ frame }) => {
                const { show, line } = sourceSettings(frame, byLine);
                return show === settings.show && (!byLine || line === settings.line);
            },
            choose: ({ frame }, how) => openSource(frame, byLine, how === "move" ? "cursor" : ""),
        });
    }
}
