// The header, the toolbar, the line of active filters, and the keys that work everywhere.

import { isComparison, page } from "../model/data.js";
import { countsIdle, foldsRecursion, isByLine } from "../model/scene.js";
import { TABS, change, chosenThreads, parseSpan, settings } from "../model/settings.js";
import { AFTER, BEFORE, FIRST_PART, SAMPLES, WEIGHT, totalOf } from "../model/tally.js";
import { button, byId, element, fill, onKeys } from "../widgets/dom.js";
import { countText, durationText, percentText } from "../widgets/figures.js";
import { changeLabel, stateLabel } from "./labels.js";
import { threadText } from "./timeline.js";

/**
 * @import { Scene } from "../model/scene.js"
 * @import { Settings } from "../model/settings.js"
 */

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function currentTheme() {
    return settings.theme || (prefersDark.matches ? "dark" : "light");
}

/** Each is a button's `data-action`. A zoom is a path in one tree, and void in another. */
const ACTIONS = {
    mine: () => change({ code: "mine", zoom: "" }),
    all: () => change({ code: "all", zoom: "" }),
    function: () => change({ by: "function", zoom: "" }),
    line: () => change({ by: "line", zoom: "" }),
    invert: () => change({ invert: settings.invert ? "" : "1", zoom: "" }),
    recursion: () => change({ recursion: foldsRecursion() ? "keep" : "fold", zoom: "" }),
    theme: () => change({ theme: currentTheme() === "dark" ? "light" : "dark" }),
    source: () => change({ source: settings.source ? "" : "hidden" }),
    timeline: () => change({ timeline: settings.timeline ? "" : "hidden" }),
    back: () => change({ show: "", line: "" }),
    help: () => /** @type {HTMLDialogElement} */ (byId("help")).showModal(),
};

/** Undoes one kind of narrowing, the lightest first. */
function widenView() {
    /** @type {(keyof Settings)[][]} */
    const steps = [
        ["search"],
        ["zoom", "show", "line"],
        ["time", "threads", "zone", "part", "idle", "window"],
    ];
    const step = steps.find((names) => names.some((name) => settings[name])) ?? [];
    change(Object.fromEntries(step.map((name) => [name, ""])));
}

/** The element that takes the focus, once the next drawing has made it visible. */
let awaitedFocus = "";

/**
 * @param {string} id
 * @param {Partial<Settings>} changes
 */
function goTo(id, changes) {
    awaitedFocus = id;
    change(changes);
}

export function settleFocus() {
    if (awaitedFocus)
        byId(awaitedFocus).focus();
    awaitedFocus = "";
}

function watchKeys() {
    onKeys(document, {
        ...Object.fromEntries(TABS.map((tab, i) => [i + 1, () => goTo(tab, { tab, sort: "" })])),
        "/": () => searchBox.select(),
        "?": ACTIONS.help,
        m: () => ACTIONS[settings.code === "all" ? "mine" : "all"](),
        l: () => ACTIONS[isByLine() ? "function" : "line"](),
        i: ACTIONS.invert,
        r: ACTIONS.recursion,
        s: ACTIONS.source,
        d: ACTIONS.theme,
        t: () => goTo("tracks", { timeline: "" }),
        Escape: widenView,
    });
    onKeys(byId("help"), { Escape: () => /** @type {HTMLDialogElement} */ (byId("help")).close() });
    onKeys(searchBox, {
        Enter: () => byId(settings.tab).focus(),
        Escape: () => goTo(settings.tab, { search: "" }),
    });
}

/**
 * Makes a phrase's leading figure stand out, or a comparison's verdict.
 * @param {string} fact
 */
function factLabel(fact) {
    const [, lead = "", rest = fact] =
        /^((?:\d[\d.,]*(?: (?:\S?s|min|h)\b)? ?)+|[\w ]+:)(.*)/.exec(fact) ?? [];
    const verdict = /^(?:faster|slower)/.exec(fact.toLowerCase())?.[0];
    return element("li", "", element("b", verdict, lead), rest);
}

/** @param {() => void} redraw */
export function startControls(redraw) {
    byId("title").textContent = byId("title").title = page.title;
    const facts = page.facts.flatMap((sentence) =>
        isComparison ? sentence : sentence.split(";")[0].split(", "));
    fill(byId("facts"), ...facts.map(factLabel));
    fill(byId("notes"), ...page.notes.map((note) => element("li", "", note)));
    byId("app").dataset.kind = page.kind;
    byId("tab-zones").hidden = !TABS.includes("zones");
    byId("granularity").hidden = byId("timeline-switch").hidden = isComparison;
    for (const tab of TABS)
        byId(`tab-${tab}`).addEventListener("click", () => change({ tab, sort: "" }));
    for (const [name, action] of Object.entries(ACTIONS))
        document.querySelector(`[data-action=${name}]`)?.addEventListener("click", action);
    searchBox.addEventListener("input", () =>
        change({ search: searchBox.value }, { minor: settings.search !== "" }));
    prefersDark.addEventListener("change", redraw);
    watchKeys();
}

/**
 * @param {string} text
 * @param {Partial<Settings>} undo
 */
function chip(text, undo) {
    const made = button("chip", () => goTo(settings.tab, undo), text);
    made.title = "Remove this filter";
    return made;
}

/** @param {Scene} scene */
function filterChips({ hasIdle }) {
    const time = parseSpan(settings.time);
    const threads = chosenThreads();
    const several = `${threads.length} threads`;
    return [
        time && chip(`${time[0] / 1e9} s to ${time[1] / 1e9} s`, { time: "" }),
        threads.length > 0 &&
            chip(threads.length > 1 ? several : threadText(threads[0]), { threads: "" }),
        settings.zone && chip(`zone ${settings.zone}`, { zone: "" }),
        hasIdle && !countsIdle() && chip("without idle threads", { idle: "1" }),
        settings.zoom && settings.tab === "flame" && chip("zoomed", { zoom: "" }),
    ];
}

/** @param {Scene} scene */
function selectionText({ tally }) {
    const { sum } = tally;
    if (isComparison)
        return `Time for one run: ${durationText(sum[BEFORE])} → ${durationText(sum[AFTER])}`;
    return `${countText(sum[SAMPLES])} samples, ${durationText(sum[WEIGHT])}`;
}

/** @param {Scene} scene */
function matchesLabel({ matches, tally }) {
    if (!matches || matches.functions.size === 0)
        return matches && (settings.code === "all" ? "no match" : "not in my code");
    const amount = totalOf(tally, matches.nodes);
    return isComparison ? changeLabel(amount) : percentText(amount[WEIGHT], tally.sum[WEIGHT]);
}

/** @param {Scene} scene */
function legendEntries({ tally }) {
    if (page.kind === "wall")
        return page.parts.map((name, part) => {
            const share = percentText(tally.sum[FIRST_PART + part], tally.sum[WEIGHT]);
            const toggle = () => goTo(settings.tab, { part: settings.part === name ? "" : name });
            const made = button("", toggle, stateLabel(part), element("small", "", share));
            made.ariaPressed = String(settings.part === name);
            made.hidden = tally.sum[FIRST_PART + part] === 0 && settings.part !== name;
            made.title = "Keep only the samples in this state";
            return made;
        });
    const entries = isComparison
        ? { faster: "faster", slower: "slower" }
        : { user: "my code", library: "libraries" };
    return Object.entries(settings.tab === "flame" ? entries : {}).map(([name, text]) =>
        element("span", "state", element("i", `swatch of-${name}`), text));
}

/** @param {Scene} scene */
export function showControls(scene) {
    const { tab } = settings;
    const pressed = {
        mine: settings.code !== "all",
        all: settings.code === "all",
        function: !isByLine(),
        line: isByLine(),
        invert: settings.invert !== "",
        recursion: foldsRecursion(),
        source: settings.source === "",
        timeline: settings.timeline === "",
    };
    document.documentElement.dataset.theme = currentTheme();
    byId("app").dataset.tab = tab;
    byId("app").style.setProperty("--digits", `${countText(scene.tally.sum[SAMPLES]).length}ch`);
    byId("recursion").hidden = !scene.recurses;
    for (const other of TABS) {
        byId(`tab-${other}`).ariaSelected = String(other === tab);
        byId(other).hidden = other !== tab;
    }
    for (const [name, is] of Object.entries(pressed))
        document.querySelector(`[data-action=${name}]`)?.setAttribute("aria-pressed", String(is));
    if (searchBox.value !== settings.search)
        searchBox.value = settings.search;
    fill(byId("matches"), matchesLabel(scene));
    fill(byId("selection"), selectionText(scene));
    fill(byId("filters"), ...filterChips(scene));
    fill(byId("legend"), ...legendEntries(scene));
    byId("empty").hidden = scene.tally.sum.some(Boolean) || tab === "zones";
}
