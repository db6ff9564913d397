// The page's data, as cli/page/*.c writes it. Every string is already safe to show as text.

/**
 * Whole numbers as varints, deflated, in base64. With `differences`, each is the zigzagged step
 * from the one before.
 * @typedef {{count: number, differences: boolean, bytes: string}} Column
 *
 * @typedef {object} FunctionData
 * @property {number} identity A hash that is the same in every view.
 * @property {string} name
 * @property {string} [shortName] What patterns go by, if that is not `name`.
 * @property {string} fullName
 * @property {string} module
 * @property {boolean} user
 * @property {boolean} folded Library code whose time belongs to the line that called it.
 * @property {boolean} [kernel]
 * @property {number} [startLine] If another function in its file has its name.
 * @property {boolean} [isLabel] It stands for no code, but for a thread or a gap.
 * @property {Verdict} [verdict] On its own time, in a comparison.
 * @property {number} [noise] In a comparison.
 * @property {{file: number, line: number}} [survivor] Where it is later, if it has no samples then.
 *
 * @typedef {"faster" | "slower" | "noise" | "unsure"} Verdict
 *
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {string} shortPath
 * @property {string} side "before" or "after" in a comparison, else empty.
 * @property {string} note Why its text may be missing or wrong, or empty.
 * @property {boolean} mayNotMatch It was edited after the build.
 * @property {Record<number, string>} lines The sampled lines and those around them.
 *
 * Nodes are in depth-first order. Indexes that may be absent are stored plus one, with 0 for none.
 * A comparison also lists the branches that changed by more than noise: see cli/page/verdicts.h.
 * @typedef {Record<"depth" | "frame" | "nodeOfTrace" | "changed" | "changedInverted", Column>}
 * TreeData
 *
 * @typedef {object} ViewData
 * @property {"mine" | "all"} code
 * @property {FunctionData[]} functions
 * @property {Record<"func" | "file" | "line" | "inlined" | "tailCall", Column>} frames
 * @property {TreeData} tree
 * @property {TreeData} [treeWithoutRecursion] Absent if nothing recurses.
 * @property {Column} [idle] Flags the traces in which a pool's threads wait for work.
 * @property {Lock[]} [locks]
 *
 * `count` locks that are alike. The holders share out the time that was waited.
 * @typedef {{name: string, count: number, threads: number, waited: number} &
 *     Record<"waiters" | "holders", LockLine[]>} Lock
 * @typedef {Record<"weight" | "identity" | "file" | "line", number> &
 *     Record<"name" | "reason", string>} LockLine
 *
 * @typedef {{name: string, tid: number, process: number}} Thread
 * @typedef {object} ProcessData
 * @property {string} name
 * @property {string} command
 * @property {number} pid
 * @property {number | null} rank
 * @property {string} [obstacle] Why it was not sampled; it follows "it".
 *
 * @typedef {{name: string, parent: number}} Zone
 * @typedef {{name: string} & Record<ZoneFigure, number | null>} ZoneSummary
 * @typedef {"count" | "sum" | "self" | "mean" | "std" | "min" | "p50" | "p99" | "max"} ZoneFigure
 *
 * A comparison has sides, and no threads or zones. Only time has modes. Only estimates of the heap
 * have a standard deviation, in thousandths.
 * @typedef {"thread" | "zone" | "state" | "mode" | "side" | "samples" | "weight" | "deviation"}
 * TraceField
 *
 * @typedef {object} MeasureData
 * @property {string} name
 * @property {"ns" | "bytes" | "count"} unit Of every weight.
 * @property {string} phrase What follows an amount, such as "of CPU".
 * @property {string} filters The options that narrowed the samples, or empty.
 * @property {string[]} facts
 * @property {string[]} notes
 * @property {string[]} states What wall time is split into; empty for any other measure.
 * @property {Verdict[]} [stateVerdicts]
 * @property {string} [listTitle] What its heaviest lines are called, unless "hottest".
 * @property {Record<TraceField, Column>} traces
 * @property {ViewData[]} views
 * @property {[number, number]} [span] Of the timeline, which a comparison lacks.
 * @property {Record<"thread" | "count", Column>} [tracks] Absent if samples have no times.
 * @property {Record<"time" | "trace" | "samples" | "weight", Column>} [events] Track by track.
 *
 * @typedef {object} FileData
 * @property {string} title
 * @property {boolean} [compares]
 * @property {Record<string, string>} start The settings that the command line chose.
 * @property {MeasureData[]} measures
 * @property {SourceFile[]} files
 * @property {Thread[]} threads
 * @property {ProcessData[]} processes
 * @property {Zone[]} zones
 * @property {ZoneSummary[]} zoneSummaries
 * @property {Record<"thread" | "count" | "drawn", Column>} lanes
 * @property {Record<"zone" | "start" | "duration", Column>} timings Lane by lane.
 * @property {Record<"time" | "bytes", Column>} heap
 */

/** @type {FileData} */
const fileData = {
    ...{ threads: [], processes: [], zones: [], zoneSummaries: [] },
    ...JSON.parse(document.getElementById("data")?.textContent ?? ""),
};

/** @param {string | null} wanted */
function measureNamed(wanted) {
    return fileData.measures.find(({ name }) => name === wanted);
}

/** The file, with one of its measures. Showing another reloads the page. */
export const page = {
    ...fileData,
    ...(measureNamed(new URLSearchParams(location.hash.slice(1)).get("measure")) ??
        measureNamed(fileData.start.measure) ?? fileData.measures[0]),
};
export const isComparison = Boolean(page.compares);
export const hasErrors = page.traces.deviation.count > 0;
export const isWall = page.states.length > 0;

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
