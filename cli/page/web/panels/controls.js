// The header, the toolbar, the line of active filters, and the keys that work everywhere.

import { hasErrors, isComparison, isWall, page } from "../model/data.js";
import { threadsText } from "../model/programs.js";
import { countsIdle, foldsRecursion, isByLine } from "../model/scene.js";
import { TABS, change, chosenThreads, chosenTime, settings } from "../model/settings.js";
import { SAMPLES, WEIGHT, inState } from "../model/tally.js";
import { button, byId, element, fill, onKeys, titled } from "../widgets/dom.js";
import { countText, percentText, weightText } from "../widgets/figures.js";
import { timingTitle } from "./hot_lines.js";
import { changeLabel, errorText, samplesText, shareLabel, sidesText } from "./labels.js";
import { stateLabel } from "./labels.js";

/**
 * @import { Scene } from "../model/scene.js"
 * @import { Settings } from "../model/settings.js"
 * @import { Amount } from "../model/tally.js"
 */

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function currentTheme() {
    return settings.theme || (prefersDark.matches ? "dark" : "light");
}

/** A path in one tree is void in another. */
const NO_PATH = { zoom: "", row: "" };
/** Each is a button's `data-action`. */
const ACTIONS = {
    mine: () => change({ code: "mine", ...NO_PATH }),
    all: () => change({ code: "all", ...NO_PATH }),
    function: () => change({ by: "function", ...NO_PATH }),
    line: () => change({ by: "line", ...NO_PATH }),
    invert: () => change({ invert: settings.invert ? "" : "1", ...NO_PATH }),
    recursion: () => change({ recursion: foldsRecursion() ? "keep" : "fold", ...NO_PATH }),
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
        ["zoom", "row", "show", "line"],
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
        /^((?:\d[\d.,]*(?: (?:\S?s|min|h|\w*B)\b)? ?)+|[\w ]+:)(.*)/.exec(fact) ?? [];
    const verdict = /^(?:faster|slower)/.exec(fact.toLowerCase())?.[0];
    return element("li", "", element("b", verdict, lead), rest);
}

/** @param {{name: string}} measure */
function measureButton({ name }) {
    const made = button("", () => change({ measure: name, ...NO_PATH }), name);
    made.ariaPressed = String(name === page.name);
    return made;
}

/** @param {() => void} redraw */
export function startControls(redraw) {
    byId("title").textContent = byId("title").title = page.title;
    const facts = page.facts.flatMap((sentence) =>
        isComparison ? sentence : sentence.replace(/^Heap: |;.*/, "").split(", "));
    const narrowing = page.filters && titled(element("li", "narrowed", `Only ${page.filters}`));
    fill(byId("facts"), narrowing, ...facts.map(factLabel));
    fill(byId("measures"), ...page.measures.map(measureButton)).hidden = page.measures.length < 2;
    fill(byId("notes"), ...page.notes.map((note) => element("li", "", note)));
    byId("app").classList.toggle("comparison", isComparison);
    byId("app").dataset.unit = page.unit;
    byId("granularity").hidden = byId("timeline-switch").hidden = isComparison;
    for (const tab of TABS) {
        byId(`tab-${tab}`).hidden = false;
        byId(`tab-${tab}`).addEventListener("click", () => change({ tab, sort: "" }));
    }
    for (const [name, action] of Object.entries(ACTIONS))
        document.querySelector(`[data-action=${name}]`)?.addEventListener("click", action);
    searchBox.addEventListener("input", () =>
        change({ search: searchBox.value, row: "", show: "", line: "" }, "search"));
    prefersDark.addEventListener("change", redraw);
    watchKeys();
}

/**
 * @param {string} text
 * @param {Partial<Settings>} undo
 */
function chip(text, undo) {
    const made = button("chip", () => goTo(settings.tab, undo), text);
    return titled(made, `Remove this filter: ${text}`);
}

/** @param {Scene} scene */
function filterChips({ hasIdle, timing }) {
    const time = chosenTime();
    const threads = chosenThreads();
    const one = timing && timingTitle(timing);
    return [
        one && chip(one, { time: "", threads: "" }),
        time && !one && chip(`${time[0] / 1e9} s to ${time[1] / 1e9} s`, { time: "" }),
        threads.length > 0 && chip(threadsText(threads), { threads: "" }),
        settings.zone && chip(`zone ${settings.zone}`, { zone: "" }),
        hasIdle && !countsIdle() && chip("without idle threads", { idle: "1" }),
        settings.zoom && settings.tab === "flame" && chip("zoomed", { zoom: "" }),
    ];
}

/** @param {Scene} scene */
function selectionText({ tally: { sum } }) {
    if (isComparison)
        return `For one run: ${sidesText(sum)}`;
    const phrase = page.unit === "count" ? ` ${page.phrase}` : "";
    if (hasErrors)
        return `${weightText(sum[WEIGHT])}${phrase} ${errorText(sum)}`;
    return `${samplesText(sum[SAMPLES])}, ${weightText(sum[WEIGHT])}${phrase}`;
}

/** @param {Scene} scene */
function matchesLabel({ matches, tally }) {
    if (!matches?.tally.sum.some(Boolean))
        return matches && "no match";
    return shareLabel(matches.tally.sum, tally.sum);
}

/**
 * @param {number} state
 * @param {Amount} sum
 */
function stateEntry(state, sum) {
    const name = page.states[state];
    const part = inState(sum, state);
    if (isComparison) {
        const growth = changeLabel(part, page.stateVerdicts?.[state]);
        const entry = element("span", "", stateLabel(state), " ", growth);
        return part[WEIGHT] > 0 && titled(entry, sidesText(part));
    }
    const toggle = () => goTo(settings.tab, { part: settings.part === name ? "" : name });
    const share = element("small", "", percentText(part[WEIGHT], sum[WEIGHT]));
    const made = titled(button("", toggle, stateLabel(state), share), "Keep only this state");
    made.ariaPressed = String(settings.part === name);
    return (part[WEIGHT] > 0 || settings.part === name) && made;
}

/** @param {Scene} scene */
function legendEntries({ tally }) {
    if (isWall)
        return page.states.map((_, state) => stateEntry(state, tally.sum));
    const isTime = page.unit === "ns";
    const hasKernel = tally.stacks.functions.some(({ kernel }) => kernel);
    const entries = isComparison
        ? { faster: isTime ? "faster" : "less", slower: isTime ? "slower" : "more" }
        : { user: "my code", library: "libraries", ...(hasKernel && { kernel: "kernel" }) };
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
        for (const part of document.querySelectorAll(`[data-tab-of=${other}]`))
            part.toggleAttribute("hidden", other !== tab);
    }
    for (const [name, is] of Object.entries(pressed))
        document.querySelector(`[data-action=${name}]`)?.setAttribute("aria-pressed", String(is));
    if (searchBox.value !== settings.search)
        searchBox.value = settings.search;
    fill(byId("matches"), matchesLabel(scene));
    fill(byId("selection"), selectionText(scene));
    fill(byId("filters"), ...filterChips(scene));
    fill(byId("legend"), ...legendEntries(scene));
    byId("empty").hidden =
        scene.tally.sum.some(Boolean) || !["flame", "tree", "flat"].includes(tab);
}
