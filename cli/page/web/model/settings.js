// Everything that decides what the page shows. It lives in the URL's fragment, so that a view can
// be linked to and reloaded, and Back undoes a step.

import { page } from "./data.js";

const DEFAULTS = {
    tab: "flame",
    code: "mine",
    by: "", // empty leaves it to the tab
    recursion: "", // likewise
    invert: "",
    search: "",
    zoom: "", // a branch's link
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

const hasZones = page.zoneSummaries.length > 0 || DEFAULTS.tab === "zones";
export const TABS = ["flame", "tree", "flat", ...(hasZones ? ["zones"] : [])];

/** @type {Partial<Record<keyof Settings, string[]>>} Anything else in a URL means the default. */
const CHOICES = {
    tab: TABS,
    code: ["mine", "all"],
    by: ["line", "function"],
    recursion: ["fold", "keep"],
    part: page.kind === "wall" ? page.parts : [],
    theme: ["light", "dark"],
    source: ["hidden"],
    timeline: ["hidden"],
};

const SETTING_NAMES = /** @type {(keyof Settings)[]} */ (Object.keys(DEFAULTS));
/** Browsers refuse changes of the URL that come as fast as a key repeats. */
const MINOR_WRITE_DELAY_MS = 120;

export const settings = { ...DEFAULTS };
let announceChange = () => {};
let pendingWrite = 0;

/** @param {"pushState" | "replaceState"} how */
function writeUrl(how) {
    const changed = SETTING_NAMES.filter((name) => settings[name] !== DEFAULTS[name]);
    const fragment = `#${new URLSearchParams(changed.map((name) => [name, settings[name]]))}`;
    if (fragment !== (location.hash || "#"))
        history[how](null, "", fragment);
}

function readUrl() {
    clearTimeout(pendingWrite);
    const fragment = new URLSearchParams(location.hash.slice(1));
    for (const name of SETTING_NAMES) {
        const value = fragment.get(name);
        const isKnown = value !== null && (CHOICES[name]?.includes(value) ?? true);
        settings[name] = isKnown ? value : DEFAULTS[name];
    }
    announceChange();
}

/** @param {() => void} listener Called now, and after each change. */
export function watchSettings(listener) {
    announceChange = listener;
    addEventListener("hashchange", readUrl);
    readUrl();
}

/**
 * @param {Partial<Settings>} changes
 * @param {{minor?: boolean}} options A minor change, such as a typed letter, is no step for Back.
 */
export function change(changes, { minor = false } = {}) {
    Object.assign(settings, changes);
    announceChange();
    clearTimeout(pendingWrite);
    if (minor)
        pendingWrite = setTimeout(() => writeUrl("replaceState"), MINOR_WRITE_DELAY_MS);
    else
        writeUrl("pushState");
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

export function chosenThreads() {
    const indexes = settings.threads.split(",").filter(Boolean).map(Number);
    return indexes.filter((index) => page.timeline?.threads[index]);
}
