// How a frame and an amount of time are described, wherever they appear.

import { isComparison, page } from "../model/data.js";
import { RUNNING } from "../model/samples.js";
import { change } from "../model/settings.js";
import { AFTER, BEFORE, FIRST_PART, SAMPLES, WEIGHT, ownOf } from "../model/tally.js";
import { element } from "../widgets/dom.js";
import { changeText, countText, durationText, percentText } from "../widgets/figures.js";

/**
 * @import { Frame, Func } from "../model/stacks.js"
 * @import { Amount, Callee, Cost } from "../model/tally.js"
 */

const MOST_CALLEES = 3;
const TELLING_SHARE = 0.2;

/**
 * @param {Frame} frame
 * @param {boolean} withLine
 */
export function placeText({ file, line, func }, withLine) {
    const module = func.module.slice(func.module.lastIndexOf("/") + 1);
    if (!file)
        return func.name.startsWith(`${module}+`) ? "" : module;
    return withLine && line ? `${file.shortPath}:${line}` : file.shortPath;
}

/** @param {[Func, Callee]} entry */
function calleeText([{ name }, { ns, leaves }]) {
    const telling = [...leaves].filter(
        ([leaf, leafNs]) => leaf.name !== name && leafNs >= ns * TELLING_SHARE,
    );
    const causes = telling
        .sort((a, b) => b[1] - a[1])
        .map(([leaf, leafNs]) => `${leaf.name} ${Math.round((100 * leafNs) / ns)}%`);
    return causes.length > 0 ? `${name} (${causes.join(", ")})` : name;
}

/** @param {Cost} cost */
export function calleesLabel({ callees }) {
    if (!callees)
        return null;
    const heaviest = [...callees].sort((a, b) => b[1].ns - a[1].ns).slice(0, MOST_CALLEES);
    const more = callees.size > MOST_CALLEES ? ", …" : "";
    const label = element("span", "callees", `→ ${heaviest.map(calleeText).join(", ")}${more}`);
    label.title = label.textContent;
    return label;
}

/**
 * @param {Frame} frame
 * @param {boolean} withLine
 */
export function frameLabel(frame, withLine) {
    const name = element("span", frame.func.user ? "name" : "name library", frame.func.name);
    name.title = frame.func.fullName;
    return [
        name,
        element("span", "place", placeText(frame, withLine)),
        withLine && frame.inlined && element("span", "tag", "inlined"),
    ];
}

/**
 * A bar for a share of the whole, split by state in a wall-clock profile.
 * @param {Amount} amount
 * @param {Amount} whole
 */
export function shareBar(amount, whole) {
    const parts = page.parts.length > 0 ? amount.slice(FIRST_PART) : [amount[WEIGHT]];
    const pieces = parts.map((ns, part) => {
        const piece = element("i", `part-${part}`);
        piece.style.width = percentText(ns, whole[WEIGHT]);
        return piece;
    });
    return element("span", "bar", ...pieces);
}

/** @param {Amount} amount */
export function growthOf(amount) {
    return amount[AFTER] - amount[BEFORE];
}

/**
 * @param {Amount} amount
 * @param {boolean} isNoise
 */
export function changeLabel(amount, isNoise = false) {
    const growth = growthOf(amount);
    const tone = isNoise || growth === 0 ? "noise" : growth > 0 ? "slower" : "faster";
    return element("span", tone, changeText(growth));
}

/** @param {Amount} amount */
export function relativeChangeText(amount) {
    if (!amount[BEFORE] || !amount[AFTER])
        return amount[BEFORE] ? "gone" : amount[AFTER] ? "new" : "";
    const growth = growthOf(amount);
    return `${growth < 0 ? "−" : "+"}${percentText(Math.abs(growth), amount[BEFORE])}`;
}

/**
 * One line of a small table of figures, as in the tooltip.
 * @param {string} title
 * @param {Amount} amount
 * @param {Amount} whole
 */
export function amountLine(title, amount, whole) {
    const cells = isComparison
        ? [
            `${durationText(amount[BEFORE])} → ${durationText(amount[AFTER])}`,
            changeLabel(amount),
            relativeChangeText(amount),
        ]
        : [
            element("b", "", percentText(amount[WEIGHT], whole[WEIGHT])),
            durationText(amount[WEIGHT]),
            `${countText(amount[SAMPLES])} ${amount[SAMPLES] === 1 ? "sample" : "samples"}`,
        ];
    return figureLine(title, ...cells);
}

/**
 * @param {Node | string} title
 * @param {(Node | string)[]} cells
 */
function figureLine(title, ...cells) {
    const figures = cells.map((cell) => element("td", "", cell));
    return element("tr", "", element("th", "", title), ...figures);
}

/** @param {number} part */
export function stateLabel(part) {
    return element("span", "state", element("i", `swatch part-${part}`), page.parts[part]);
}

/**
 * Says how a row's own time was spent, if much of it was blocked.
 * @param {Cost} cost
 */
function blockedLabels(cost) {
    const own = ownOf(cost);
    return (page.kind === "wall" ? own.slice(FIRST_PART) : []).map((ns, part) => {
        if (part === RUNNING || ns === 0 || ns < own[WEIGHT] * TELLING_SHARE)
            return null;
        const share = ns < own[WEIGHT] && ` ${Math.round((100 * ns) / own[WEIGHT])}%`;
        return element("span", "tag", stateLabel(part), share);
    });
}

/**
 * A row's frame, and why its own time went there.
 * @param {Frame} frame
 * @param {boolean} withLine
 * @param {Cost} cost
 */
export function rowLabel(frame, withLine, cost) {
    return [...frameLabel(frame, withLine), ...blockedLabels(cost), calleesLabel(cost)];
}

/**
 * Lines for the states that a wall-clock amount was spent in.
 * @param {Amount} amount
 * @param {Amount} whole
 */
export function stateLines(amount, whole) {
    return (page.kind === "wall" ? amount.slice(FIRST_PART) : []).map((ns, part) => {
        const share = percentText(ns, whole[WEIGHT]);
        return ns > 0 && figureLine(stateLabel(part), share, durationText(ns));
    });
}

/**
 * The settings that open a function's source: at a line, or else at its hottest.
 * @param {Frame | null} frame
 * @param {boolean} atLine
 */
export function sourceSettings(frame, atLine) {
    return {
        show: frame?.func.hash.toString(36) ?? "",
        line: atLine && frame?.line ? String(frame.line) : "",
    };
}

/**
 * @param {Frame | null} frame
 * @param {boolean} atLine
 * @param {boolean} passing The cursor is only passing by, which is no step for Back.
 */
export function openSource(frame, atLine, passing = false) {
    change(sourceSettings(frame, atLine), { minor: passing });
}
