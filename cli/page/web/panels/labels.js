// How a frame and an amount of time are described, wherever they appear.

import { hasErrors, isComparison, isWall, page } from "../model/data.js";
import { RUNNING } from "../model/samples.js";
import { change } from "../model/settings.js";
import { AFTER, BEFORE, MODES, SAMPLES, VARIANCE, WEIGHT, inState, ownOf } from "../model/tally.js";
import { element, titled } from "../widgets/dom.js";
import { changeText, countText, decimalText, percentText, weightText } from "../widgets/figures.js";

/**
 * @import { Verdict } from "../model/data.js"
 * @import { Frame, Func } from "../model/stacks.js"
 * @import { Amount, Callee, Cost } from "../model/tally.js"
 */

const MOST_CALLEES = 3;
const TELLING_SHARE = 0.2;
const LEAST_MODE_PERCENT = 10;
const LEAST_MODE_SAMPLES = 3;

/**
 * @param {Frame} frame
 * @param {boolean} withLine
 */
export function placeText({ file, line, func }, withLine) {
    const module = func.module.slice(func.module.lastIndexOf("/") + 1);
    if (!file)
        return func.name.startsWith(`${module}+`) ? "" : module;
    const number = withLine ? line : func.startLine;
    return number ? `${file.shortPath}:${number}` : file.shortPath;
}

/** @param {[Func, Callee]} entry */
function calleeText([{ name }, { weight, leaves }]) {
    const telling = [...leaves].filter(
        ([leaf, part]) => leaf.name !== name && part >= weight * TELLING_SHARE,
    );
    const causes = telling
        .sort((a, b) => b[1] - a[1])
        .map(([leaf, part]) => `${leaf.name} ${Math.round((100 * part) / weight)}%`);
    return causes.length > 0 ? `${name} (${causes.join(", ")})` : name;
}

/** @param {Cost} cost */
function calleesLabel({ callees }) {
    if (!callees)
        return null;
    const heaviest = [...callees].sort((a, b) => b[1].weight - a[1].weight).slice(0, MOST_CALLEES);
    const more = callees.size > MOST_CALLEES ? ", …" : "";
    return titled(element("span", "callees", `→ ${heaviest.map(calleeText).join(", ")}${more}`));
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
        withLine && frame.tailCall && !frame.inlined && element("span", "tag", "tail call"),
    ];
}

/**
 * A bar for a share of the whole, split by state in a wall-clock profile.
 * @param {Amount} amount
 * @param {Amount} whole
 */
export function shareBar(amount, whole) {
    const parts = isWall ? page.states.map((_, state) => inState(amount, state)) : [amount];
    const pieces = parts.map((part, state) => {
        const piece = element("i", `part-${state}`);
        piece.style.width = percentText(part[WEIGHT], whole[WEIGHT]);
        return piece;
    });
    return element("span", "bar", ...pieces);
}

/** @param {Amount} amount */
export function growthOf(amount) {
    return amount[AFTER] - amount[BEFORE];
}

/** @param {Verdict} [verdict] */
export function isChange(verdict) {
    return verdict === "faster" || verdict === "slower";
}

/**
 * Only a change that was judged to be more than noise has a colour.
 * @param {Amount} amount
 * @param {Verdict} [verdict]
 */
export function changeLabel(amount, verdict) {
    return element("span", verdict, changeText(growthOf(amount)));
}

/**
 * @param {Amount} amount
 * @param {Verdict} [verdict]
 */
export function relativeChangeText(amount, verdict) {
    if (amount[WEIGHT] === 0)
        return "";
    if (verdict && !isChange(verdict))
        return verdict;
    if (amount[BEFORE] === 0)
        return "new";
    const growth = growthOf(amount);
    return `${growth < 0 ? "−" : "+"}${percentText(Math.abs(growth), amount[BEFORE])}`;
}

/**
 * A share of the whole, or in a comparison the change.
 * @param {Amount} amount
 * @param {Amount} whole
 */
export function shareLabel(amount, whole) {
    return isComparison ? changeLabel(amount) : percentText(amount[WEIGHT], whole[WEIGHT]);
}

/** @param {Amount} amount */
export function sidesText(amount) {
    return `${weightText(amount[BEFORE])} → ${weightText(amount[AFTER])}`;
}

/**
 * What chance may add to an estimate or take from it, 19 times in 20.
 * @param {Amount} amount
 */
export function errorText(amount) {
    const percent = (200 * Math.sqrt(amount[VARIANCE])) / amount[WEIGHT];
    return percent >= 0.05 ? `±${decimalText(percent, Number(percent < 0.95))}%` : "";
}

/** @param {number} count */
export function samplesText(count) {
    return `${countText(count)} ${count === 1 ? "sample" : "samples"}`;
}

/**
 * One line of a small table of figures, as in the tooltip.
 * @param {Node | string} title
 * @param {Amount} amount
 * @param {Amount} whole
 * @param {Verdict} [verdict]
 */
export function amountLine(title, amount, whole, verdict) {
    const cells = isComparison
        ? [sidesText(amount), changeLabel(amount, verdict), relativeChangeText(amount, verdict)]
        : [
            element("b", "", percentText(amount[WEIGHT], whole[WEIGHT])),
            weightText(amount[WEIGHT]),
            hasErrors ? errorText(amount) : amount[SAMPLES] > 0 ? samplesText(amount[SAMPLES]) : "",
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

/** @param {number} state */
export function stateLabel(state) {
    return element("span", "state", element("i", `swatch part-${state}`), page.states[state]);
}

/**
 * Says how a row's own time was spent, if much of it was blocked.
 * @param {Cost} cost
 */
function blockedLabels(cost) {
    const own = ownOf(cost);
    return page.states.map((_, state) => {
        const ns = inState(own, state)[WEIGHT];
        if (state === RUNNING || ns === 0 || ns < own[WEIGHT] * TELLING_SHARE)
            return null;
        const share = ns < own[WEIGHT] && ` ${Math.round((100 * ns) / own[WEIGHT])}%`;
        return element("span", "tag", stateLabel(state), share);
    });
}

/**
 * The kernel's notable parts of a row's own time, by the rule of attribution_bracket: samples of
 * unknown mode are taken to be like the others.
 * @param {Cost} cost
 */
export function modeLabels(cost) {
    const { modes } = cost;
    if (!modes)
        return [];
    const own = ownOf(cost);
    const running = (isWall ? inState(own, RUNNING) : own)[WEIGHT];
    const unknown = modes[2 * MODES.unknown + WEIGHT];
    if (running <= 2 * unknown)
        return [];
    const scale = (100 * running) / (running - unknown) / own[WEIGHT];
    return Object.entries({ "system calls": MODES.syscall, "page faults": MODES.fault })
        .filter(([, mode]) => modes[2 * mode + SAMPLES] >= LEAST_MODE_SAMPLES)
        .map(([name, mode]) => ({ name, percent: scale * modes[2 * mode + WEIGHT] }))
        .filter(({ percent }) => percent >= LEAST_MODE_PERCENT)
        .sort((a, b) => b.percent - a.percent)
        .map(({ name, percent }) =>
            element("span", "tag mode", `${name} ${decimalText(percent, 0)}%`));
}

/**
 * Why a row's own time went there.
 * @param {Cost} cost
 */
export function reasonLabels(cost) {
    return [...blockedLabels(cost), ...modeLabels(cost), calleesLabel(cost)];
}

/**
 * A row's frame, and its reasons.
 * @param {Frame} frame
 * @param {boolean} withLine
 * @param {Cost} cost
 */
export function rowLabel(frame, withLine, cost) {
    return [...frameLabel(frame, withLine), ...reasonLabels(cost)];
}

/**
 * Lines for the states that a wall-clock amount was spent in.
 * @param {Amount} amount
 * @param {Amount} whole
 */
export function stateLines(amount, whole) {
    return page.states.map((_, state) => {
        const part = inState(amount, state);
        return part[WEIGHT] > 0 && amountLine(stateLabel(state), part, whole);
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
 * @param {string} series As for `change`.
 */
export function openSource(frame, atLine, series = "") {
    change(sourceSettings(frame, atLine), series);
}
