// What the page's tests share: a folder to work in, sprof, one browser, and reading the screen.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { after, before, describe, it } from "node:test";
import { fileURLToPath } from "node:url";

import { BROWSERS, launchBrowser, openPage, settled } from "./browser.mjs";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = resolve(process.env.SPROF_BUILD ?? join(ROOT, "build"));
const TIME_LIMIT_MS = 180000;

// Not in /tmp, which Ubuntu's confined Chromium cannot see.
const folder = mkdtempSync(join(BUILD, "browser-"));
process.chdir(folder);
process.on("exit", () => rmSync(folder, { recursive: true }));

export function run(command, ...words) {
    const env = { PATH: process.env.PATH, LANG: "C.UTF-8" };
    const options = { env, encoding: "utf8", stdio: "pipe", timeout: TIME_LIMIT_MS };
    return execFileSync(command, words.map(String), { ...options, maxBuffer: Infinity });
}

export function sprof(...words) {
    return run(join(BUILD, "sprof"), ...words);
}

/** Compiles a source file, by default of tests/programs/page, with zones. */
export function compile(source, output, ...flags) {
    const path = resolve(ROOT, "tests/programs/page", source);
    const zones = ["-DSPROF_ENABLE_ZONES", `-I${ROOT}/include`, `-L${BUILD}`, "-lsampler"];
    run(source.endsWith(".cpp") ? "g++" : "gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", path,
        ...zones, `-Wl,-rpath,${BUILD}`, ...flags, "-o", output);
    return `./${output}`;
}

let browser;
const opened = [];

/** Runs `prepare` once, and then in each browser the tests that `define` adds with `check`. */
export function suite(name, prepare, define) {
    describe(name, () => {
        before(prepare);
        for (const browserName of BROWSERS)
            describe(`in ${browserName}`, () => {
                before(async () => (browser = await launchBrowser(browserName)));
                after(() => browser?.close());
                define();
            });
    });
}

/** A test that also fails if one of its pages throws, logs, opens a dialog or loads anything. */
export function check(name, body) {
    it(name, { timeout: TIME_LIMIT_MS }, async () => {
        try {
            await body();
            assert.deepEqual(opened.flatMap((page) => page.problems), []);
        } finally {
            await Promise.all(opened.splice(0).map((page) => page.close()));
        }
    });
}

export async function open(file, fragment, options) {
    const page = await openPage(browser, file, fragment, options);
    opened.push(page);
    return page;
}

/** Changes the URL's fragment, as following a link does. */
export async function visit(page, fragment) {
    await page.evaluate((text) => new Promise((arrived) => {
        addEventListener("hashchange", () => arrived(), { once: true });
        location.hash = text;
    }), fragment);
    await settled(page);
}

export async function press(page, ...keys) {
    for (const key of keys) {
        await page.keyboard.press(key);
        await settled(page);
    }
}

export async function click(page, selector) {
    await page.locator(selector).first().click();
    await settled(page);
}

export async function search(page, text) {
    await page.fill("#search", text);
    await settled(page);
}

/** A setting in the URL, once it is there. */
export async function setting(page, name) {
    const read = () => page.evaluate(
        (key) => new URLSearchParams(location.hash.slice(1)).get(key), name);
    while (!(await read()))
        await page.waitForTimeout(50);
    return read();
}

/** For each element that a selector finds, the text of these parts of it. */
export function partsOf(page, selector, ...parts) {
    return page.locator(selector).evaluateAll((all, wanted) => all.map(
        (each) => wanted.map((part) => each.querySelector(part)?.textContent ?? "")), parts);
}

/** How many of a canvas's pixels are painted in exactly this colour of the theme. */
export function pixelsIn(canvas, colour) {
    return canvas.evaluate((shown, name) => {
        const { width, height } = shown;
        const context = new OffscreenCanvas(width + 1, height).getContext("2d");
        context.drawImage(shown, 1, 0);
        context.fillStyle = getComputedStyle(shown).getPropertyValue(`--${name}`);
        context.fillRect(0, 0, 1, 1);
        const { data } = context.getImageData(0, 0, width + 1, height);
        const [wanted, ...all] = new Uint32Array(data.buffer);
        return all.filter((pixel) => pixel === wanted).length;
    }, colour);
}

export function textOf(page, selector) {
    return page.locator(selector).first().textContent();
}

export function textsOf(page, selector) {
    return page.locator(selector).allTextContents();
}

export function numberIn(text) {
    return parseFloat(text.replaceAll(",", "")) || 0;
}

export async function selectedSamples(page) {
    return numberIn(await textOf(page, "#selection"));
}

/** The samples that sprof itself selects with these options. */
export function countSamples(...options) {
    return JSON.parse(sprof("export", "--format", "json", ...options)).samples;
}

/** By C's printf, which rounds halves otherwise than JavaScript does. */
export function percent(part, whole) {
    return run("awk", `BEGIN { printf "%.1f%%", 100 * ${part} / ${whole} }`);
}

/** The share of all the time that these options select, as the page writes one. */
export function shareOf(file, ...options) {
    const timeOf = (...words) => JSON.parse(sprof("export", "--format", "json", ...words)).weight;
    return percent(timeOf(file, ...options), timeOf(file));
}

/** Every row of a table, by scrolling through it: its cells by heading, its name and its place. */
export function tableRows(page, id) {
    return page.evaluate(async (table) => {
        const textsIn = (row) => [...row.children].map((cell) => cell.textContent);
        const headings = textsIn(document.querySelector(`${table} .head`));
        const scroller = document.querySelector(`${table} .scroller`);
        const rows = new Map();
        for (let top = 0; top < scroller.scrollHeight; top += scroller.clientHeight) {
            scroller.scrollTop = top;
            scroller.dispatchEvent(new Event("scroll"));
            for (const row of scroller.querySelectorAll(".row"))
                rows.set(row.ariaRowIndex, {
                    ...Object.fromEntries(textsIn(row).map((text, i) => [headings[i], text])),
                    name: row.querySelector(".name")?.textContent,
                    place: row.querySelector(".place")?.textContent,
                });
        }
        return [...rows.values()];
    }, `#${id}`);
}
