// Numbers, written as the terminal writes them.

import { page } from "../model/data.js";

/** @type {[number, string][]} */
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const grouped = new Intl.NumberFormat("en-US");

/** @param {number} count */
export function countText(count) {
    return grouped.format(count);
}

/**
 * As printf does, this rounds an exact half to the even digit.
 * @param {number} value
 * @param {number} digits
 */
export function decimalText(value, digits) {
    const scale = 10 ** digits;
    const isHalf = (value * 2 ** (digits + 1)) % 2 === 1;
    return (isHalf ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(digits);
}

/** @param {number} value Below 1,000. */
function threeDigits(value) {
    return decimalText(value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

/** @param {number} ns */
export function durationText(ns) {
    const [scale, unit] = TIME_UNITS.find(([size]) => ns >= size * 0.9995) ?? [1, "ns"];
    const value = ns / scale;
    if (value >= 99.95 || Number.isInteger(ns) && scale === 1)
        return `${countText(Number(decimalText(value, 0)))} ${unit}`;
    return `${threeDigits(value)} ${unit}`;
}

/** @param {number} bytes */
export function bytesText(bytes) {
    const power = BYTE_UNITS.findIndex((_, i) => bytes / 1024 ** i < 999.5);
    const value = bytes / 1024 ** power;
    return `${power === 0 ? Math.round(value) : threeDigits(value)} ${BYTE_UNITS[power]}`;
}

/**
 * In the unit of the page's measure.
 * @param {number} weight
 */
export function weightText(weight) {
    if (page.unit === "count")
        return countText(Math.round(weight));
    return page.unit === "bytes" ? bytesText(weight) : durationText(weight);
}

/** @param {number} growth */
export function changeText(growth) {
    return growth === 0 ? "0" : `${growth > 0 ? "+" : "−"}${weightText(Math.abs(growth))}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percentText(part, whole) {
    return `${decimalText(whole ? (100 * part) / whole : 0, 1)}%`;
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
