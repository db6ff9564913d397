// Contended locks: where threads waited for each, and where its holder was meanwhile.

import { page } from "../model/data.js";
import { change, settings } from "../model/settings.js";
import { button, byId, element, titled } from "../widgets/dom.js";
import { countText, durationText, percentText } from "../widgets/figures.js";
import { Table } from "../widgets/table.js";
import { lineText } from "./listing.js";

/**
 * @import { Lock, LockLine } from "../model/data.js"
 * @import { Scene } from "../model/scene.js"
 * @import { Func } from "../model/stacks.js"
 * @import { TableColumn } from "../widgets/table.js"
 *
 * Without a line, it heads the lock's rows.
 * @typedef {{lock: Lock, role: string, line?: LockLine}} LockRow
 */

const MOST_HOLDERS_BESIDE = 3;

/** @param {LockLine} line */
function openLockLine({ identity, line }, series = "") {
    change({ show: identity.toString(36), line: line ? String(line) : "" }, series);
}

/** @param {LockLine} line */
function lockLineLabel({ name, file, line, reason }) {
    const source = page.files[file - 1];
    return [
        titled(element("span", "name", name)),
        source && element("span", "place", `${source.shortPath}:${line}`),
        lineText({ file: source, line }),
        reason && titled(element("span", "callees", reason)),
    ];
}

/** @param {Lock} lock */
function lockLabel({ name, count, threads, holders }) {
    const others = count > 1 ? ` and ${countText(count - 1)} like it` : "";
    const waiting = `${countText(threads)} ${threads === 1 ? "thread" : "threads"} waited`;
    const unseen = holders.length === 0 ? "; no sample fell while it was held" : "";
    return [element("b", "", `${name}${others}`), element("span", "quiet", waiting + unseen)];
}

/** @type {TableColumn<LockRow>[]} */
const LOCK_COLUMNS = [
    {
        title: "Waited",
        style: "figure",
        cell: ({ lock, line }) => durationText(line?.weight ?? lock.waited),
    },
    {
        title: "Of lock",
        style: "figure",
        cell: ({ lock, line }) => line && percentText(line.weight, lock.waited),
    },
    {
        title: "Lock (whole run)",
        style: "label",
        cell: ({ lock, role, line }) =>
            line ? [element("span", "role quiet", role), ...lockLineLabel(line)] : lockLabel(lock),
    },
];

export class LockTable {
    /** @type {Table<LockRow>} */
    #table = new Table(byId("locks"));

    /** @param {Scene} scene */
    show({ locks }) {
        this.#table.show({
            rows: locks.flatMap((lock) => [
                { lock, role: "" },
                ...lock.waiters.map((line) => ({ lock, role: "waited at", line })),
                ...lock.holders.map((line) => ({ lock, role: "held at", line })),
            ]),
            columns: LOCK_COLUMNS,
            choose: ({ line }, how) => line && openLockLine(line, how === "move" ? "cursor" : ""),
        });
    }
}

/**
 * For the side panel: where the holders were of the worst lock that the open line waits for.
 * @param {Lock[]} locks
 * @param {Func} func
 */
export function holderEntries(locks, func) {
    /** @param {LockLine} waiter */
    const isOpen = ({ identity, line }) =>
        identity === func.identity && (settings.line === "" || settings.line === String(line));
    const lock = locks.find(({ waiters }) => waiters.some(isOpen));
    if (!lock?.holders.length)
        return [];
    return [
        element("h3", "", "While it waited, the lock's holder was at (whole run)"),
        ...lock.holders.slice(0, MOST_HOLDERS_BESIDE).map((line) => button(
            "caller holder",
            () => openLockLine(line),
            element("span", "amount", percentText(line.weight, lock.waited)),
            element("span", "label", ...lockLineLabel(line)),
        )),
    ];
}
