// Everything that decides what the page shows. It lives in the URL's fragment, so that a view can
// be linked to and reloaded, and Back undoes a step.

import { isComparison, page } from "./data.js";

const DEFAULTS = {
    measure: "",
    tab: "flame",
    code: "mine",
    by: "", // empty leaves it to the tab
    recursion: "", // likewise
    invert: "",
    search: "",
    zoom: "", // a branch's link
    row: "", // likewise, for the tree's cursor
    show: "", // the hash of the function whose source is open
    line: "",
    time: "", // FROM..TO, in seconds: the samples that count
    window: "", // the same: what the timeline spans
    threads: "", // indexes, with commas
    zone: "",
    part: "", // the one state that counts
    idle: "", // "1" counts the waits of idle pools
    sort: "",
    theme: "", // empty follows the system
    source: "",
    timeline: "",
    ...page.start,
};

/**
 * @import { Span } from "./samples.js"
 * @typedef {typeof DEFAULTS} Settings
 */

const hasLocks = page.views.some(({ locks }) => locks?.length);
export const TABS = [
    "flame",
    "tree",
    "flat",
    ...(page.zoneSummaries.length > 0 ? ["zones"] : []),
    ...(hasLocks ? ["locks"] : []),
    ...(page.processes.length > 1 ? ["programs"] : []),
];
if (!TABS.includes(DEFAULTS.tab))
    DEFAULTS.tab = TABS[0];

/** @type {Partial<Record<keyof Settings, string[]>>} Anything else in a URL means the default. */
const CHOICES = {
    measure: page.measures.map(({ name }) => name),
    tab: TABS,
    code: ["mine", "all"],
    by: ["line", "function"],
    recursion: ["fold", "keep"],
    part: isComparison ? [] : page.states,
    theme: ["light", "dark"],
    source: ["hidden"],
    timeline: ["hidden"],
};

const SETTING_NAMES = /** @type {(keyof Settings)[]} */ (Object.keys(DEFAULTS));
/** Browsers refuse changes of the URL that come as fast as a key repeats. */
const AMEND_DELAY_MS = 120;

export const settings = { ...DEFAULTS };
let announceChange = () => {};
let pendingWrite = 0;
let latestSeries = "";

/** @param {"pushState" | "replaceState"} how */
function writeUrl(how) {
    clearTimeout(pendingWrite);
    pendingWrite = 0;
    const changed = SETTING_NAMES.filter((name) => settings[name] !== DEFAULTS[name]);
    const fragment = `#${new URLSearchParams(changed.map((name) => [name, settings[name]]))}`;
    if (fragment !== (location.hash || "#"))
        history[how](null, "", fragment);
}

function showSettings() {
    if (settings.measure === page.name)
        announceChange();
    else
        location.reload();
}

function readUrl() {
    clearTimeout(pendingWrite);
    pendingWrite = 0;
    latestSeries = "";
    const fragment = new URLSearchParams(location.hash.slice(1));
    for (const name of SETTING_NAMES) {
        const value = fragment.get(name);
        const isKnown = value !== null && (CHOICES[name]?.includes(value) ?? true);
        settings[name] = isKnown ? value : DEFAULTS[name];
    }
    showSettings();
}

/** @param {() => void} listener Called now, and after each change. */
export function watchSettings(listener) {
    announceChange = listener;
    addEventListener("hashchange", readUrl);
    readUrl();
}

/**
 * Changes the latest step, so that Back undoes both at once.
 * @param {Partial<Settings>} changes
 */
export function amend(changes) {
    Object.assign(settings, changes);
    clearTimeout(pendingWrite);
    pendingWrite = setTimeout(() => writeUrl("replaceState"), AMEND_DELAY_MS);
    showSettings();
}

/**
 * @param {Partial<Settings>} changes
 * @param {string} series Changes of one series in a row, such as typed letters, are one step.
 */
export function change(changes, series = "") {
    if (series && series === latestSeries)
        return amend(changes);
    if (pendingWrite)
        writeUrl("replaceState");
    latestSeries = series;
    Object.assign(settings, changes);
    writeUrl("pushState");
    showSettings();
}

/**
 * @param {string} text
 * @returns {Span | null}
 */
export function parseSpan(text) {
    const [from, to] = text.split("..").map((seconds) => Math.round(Number(seconds) * 1e9));
    return from >= 0 && from < to && Number.isFinite(to) ? [from, to] : null;
}

/** @param {Span} span */
export function spellSpan(span) {
    return span.map((ns) => (ns / 1e9).toFixed(9).replace(/\.?0+$/, "")).join("..");
}

/** The heap's measures are totals, without times. */
export function chosenTime() {
    return page.events ? parseSpan(settings.time) : null;
}

export function chosenThreads() {
    const indexes = settings.threads.split(",").filter(Boolean).map(Number);
    return indexes.filter((index) => page.threads[index]);
}
