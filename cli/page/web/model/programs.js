// The threads by process, and the processes by program.

import { page } from "./data.js";

/**
 * @import { ProcessData } from "./data.js"
 *
 * @typedef {ProcessData & {threads: number[], telling: string}} Process `telling` has the words of
 * its command line that set it apart from the program's other processes.
 * @typedef {{name: string, processes: Process[], threads: number[]}} Program
 */

/**
 * An operand, such as a source file, says more than a temporary file or an option.
 * @param {string} word
 */
function rankOfWord(word) {
    return word.startsWith("-") ? 2 : Number(/^\/tmp\/[^/]*$/.test(word));
}

/**
 * A word tells a process apart if at most half of its program's have it. Of a path, as few of the
 * last parts are kept as do that.
 * @param {Process[]} siblings
 */
function findTellingWords(siblings) {
    /** @param {string} word */
    const endings = (word) => word.split("/").map((_, i, parts) => parts.slice(-i - 1).join("/"));
    const words = siblings.map(({ command }) =>
        command.split(" ").slice(1).sort((a, b) => rankOfWord(a) - rankOfWord(b)));
    /** @type {Map<string, number>} */
    const uses = new Map();
    for (const ending of words.flatMap((own) => [...new Set(own.flatMap(endings))]))
        uses.set(ending, (uses.get(ending) ?? 0) + 1);
    /** @param {string} ending */
    const isRare = (ending) => (uses.get(ending) ?? 0) <= siblings.length / 2;
    siblings.forEach((process, i) => {
        const rare = words[i].flatMap((word) => endings(word).find(isRare) ?? []);
        const chosen = rare.length > 0 ? new Set(rare) : process.command.split(" ").slice(1);
        const rank = process.rank === null ? [] : [`rank ${process.rank}`];
        process.telling = [...rank, ...chosen].join(" ");
    });
}

function groupPrograms() {
    /** @type {Process[]} */
    const processes = page.processes.map((process) => ({ ...process, threads: [], telling: "" }));
    page.threads.forEach(({ process }, thread) => processes[process].threads.push(thread));
    /** @type {Map<string, Process[]>} */
    const byName = new Map(processes.map(({ name }) => [name, []]));
    for (const process of processes)
        byName.get(process.name)?.push(process);
    return Array.from(byName, ([name, siblings]) => {
        findTellingWords(siblings);
        return { name, processes: siblings, threads: siblings.flatMap(({ threads }) => threads) };
    });
}

/** @type {Program[]} */
export const programs = groupPrograms();
export const hasProcesses = page.processes.length > 1;

/** @type {Map<string, number[]>} */
const rowsOfTask = new Map();
/** For each thread, the rows of all the names that it has had. */
export const namesOfThread = page.threads.map(({ process, tid }, thread) => {
    const rows = rowsOfTask.get(`${process} ${tid}`) ?? [];
    rowsOfTask.set(`${process} ${tid}`, rows);
    rows.push(thread);
    return rows;
});

/**
 * Names what a choice of threads comes to: a program, a process, a thread or just so many.
 * @param {number[]} threads
 */
export function threadsText(threads) {
    const chosen = new Set(threads);
    /** @param {{threads: number[]}} group */
    const isChosen = (group) =>
        hasProcesses && group.threads.length === chosen.size &&
        group.threads.every((thread) => chosen.has(thread));
    const process = programs.flatMap(({ processes }) => processes).find(isChosen);
    const program = programs.find(isChosen);
    if (process)
        return `${process.name}, pid ${process.pid}`;
    if (program)
        return `every ${program.name}`;
    const { name, tid } = page.threads[threads[0]];
    if (threads.length === 1)
        return tid ? `${name} ${tid}` : name;
    const isOne = threads.every((thread) => namesOfThread[threads[0]].includes(thread));
    return isOne ? `thread ${tid}` : `${threads.length} threads`;
}
