// Numbers, written as the terminal writes them.

/** @type {[number, string][]} */
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
const grouped = new Intl.NumberFormat("en-US");

/** @param {number} count */
export function countText(count) {
    return grouped.format(count);
}

/** @param {number} ns */
export function durationText(ns) {
    const [scale, unit] = TIME_UNITS.find(([size]) => ns >= size * 0.9995) ?? [1, "ns"];
    const value = ns / scale;
    if (value >= 99.95 || Number.isInteger(ns) && scale === 1)
        return `${countText(Math.round(value))} ${unit}`;
    return `${value.toPrecision(3)} ${unit}`;
}

/** @param {number} ns */
export function changeText(ns) {
    return ns === 0 ? "0" : `${ns > 0 ? "+" : "−"}${durationText(Math.abs(ns))}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percentText(part, whole) {
    return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/**
 * A moment on the timeline, with the digits that tell it from one `step` later.
 * @param {number} ns
 * @param {number} step
 */
export function momentText(ns, step) {
    const digits = Math.min(9, Math.max(0, Math.ceil(9 - Math.log10(step) - 1e-9)));
    return `${(ns / 1e9).toFixed(digits)} s`;
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that reaches `size`.
 * @param {number} size
 */
export function roundStep(size) {
    const power = 10 ** Math.floor(Math.log10(Math.max(1, size)));
    return power * ([1, 2, 5].find((factor) => factor * power >= size) ?? 10);
}
