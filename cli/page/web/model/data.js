// The page's data, as cli/page/*.c writes it. Every string is already safe to show as text.

/**
 * Whole numbers as varints, deflated, in base64. With `differences`, each is the zigzagged step
 * from the one before.
 * @typedef {{count: number, differences: boolean, bytes: string}} Column
 *
 * @typedef {object} FunctionData
 * @property {string} name
 * @property {string} fullName
 * @property {string} module
 * @property {boolean} user
 * @property {boolean} folded Library code whose time belongs to the line that called it.
 * @property {"faster" | "slower" | "noise"} [verdict] On its own time, in a comparison.
 * @property {number} [noise] In nanoseconds, in a comparison.
 *
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {string} shortPath
 * @property {string} side "before" or "after" in a comparison, else empty.
 * @property {string} note Why its text may be missing or wrong, or empty.
 * @property {Record<number, string>} lines The sampled lines and those around them.
 *
 * Nodes are in depth-first order. Indexes that may be absent are stored plus one, with 0 for none.
 * @typedef {Record<"depth" | "frame" | "nodeOfTrace", Column>} TreeData
 *
 * @typedef {object} ViewData
 * @property {"mine" | "all"} code
 * @property {FunctionData[]} functions
 * @property {Record<"func" | "file" | "line" | "inlined", Column>} frames
 * @property {TreeData} tree
 * @property {TreeData} [treeWithoutRecursion] Absent if nothing recurses.
 * @property {Column} [idle] Flags the traces in which a pool's threads wait for work.
 *
 * @typedef {{name: string, tid: number, pid: number, process: string}} Thread
 * @typedef {{name: string, parent: number}} Zone
 * @typedef {{name: string} & Record<ZoneFigure, number | null>} ZoneSummary
 * @typedef {"count" | "sum" | "self" | "mean" | "std" | "min" | "p50" | "p99" | "max"} ZoneFigure
 *
 * @typedef {object} TimelineData
 * @property {number} start
 * @property {number} end
 * @property {Thread[]} threads
 * @property {Zone[]} zones
 * @property {Column} eventsOfThread
 * @property {Record<"time" | "trace" | "samples" | "weight", Column>} events Thread by thread.
 * @property {Record<"thread" | "count", Column>} lanes One for each depth of a thread's zones.
 * @property {Record<"zone" | "start" | "duration", Column>} timings Lane by lane.
 *
 * @typedef {object} PageData
 * @property {"cpu" | "wall" | "comparison"} kind
 * @property {string} title
 * @property {string[]} facts
 * @property {string[]} notes
 * @property {string[]} parts What time is split into: the states of a thread, or the two sides.
 * @property {Record<string, string>} start The settings that the command line chose.
 * @property {Record<"thread" | "zone" | "part" | "samples" | "weight", Column>} traces
 * @property {ViewData[]} views
 * @property {SourceFile[]} files
 * @property {ZoneSummary[]} zoneSummaries
 * @property {TimelineData | null} timeline
 */

/** @type {PageData} */
export const page = JSON.parse(document.getElementById("data")?.textContent ?? "");
export const isComparison = page.kind === "comparison";

/** @param {string} base64 */
async function inflate(base64) {
    const text = atob(base64);
    const packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++)
        packed[i] = text.charCodeAt(i);
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Multiplies where one would shift, because times do not fit in 32 bits.
 * @param {Column} column
 */
export async function readColumn({ count, differences, bytes }) {
    const varints = await inflate(bytes);
    const values = new Float64Array(count);
    let previous = 0;
    for (let i = 0, at = 0; i < count; i++) {
        const negative = varints[at] & 1;
        let value = 0;
        let scale = 1;
        for (; varints[at] & 0x80; scale *= 0x80)
            value += (varints[at++] & 0x7f) * scale;
        value += varints[at++] * scale;
        if (differences)
            value = previous += negative ? -(value + 1) / 2 : value / 2;
        values[i] = value;
    }
    return values;
}

/**
 * @template {string} Name
 * @param {Record<Name, Column>} table
 * @returns {Promise<Record<Name, Float64Array>>}
 */
export async function readColumns(table) {
    const entries = Object.entries(table).map(async ([name, column]) => [
        name,
        await readColumn(column),
    ]);
    return Object.fromEntries(await Promise.all(entries));
}
