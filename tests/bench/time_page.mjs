// Prints, as JSON, the milliseconds that a page takes to open and to answer. See bench_page.py.
//
//     node time_page.mjs PAGE [FOLDED_STACKS_FOR_SPEEDSCOPE]
import { launchBrowser, openPage, settled } from "../browser/browser.mjs";

const SPEEDSCOPE = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
const ROUNDS = 3;
const ZOOMS = 5;
/** Before each input, as a quick user would take. */
const PAUSE_MS = 300;
const [file, folded] = process.argv.slice(2);
const times = {};

function record(name, milliseconds) {
    (times[name] ??= []).push(milliseconds);
}

/** From the last input event that `action` causes to the frame that shows its result. */
async function timeInput(page, name, action) {
    await page.waitForTimeout(PAUSE_MS);
    await page.evaluate(() => {
        const stamp = (event) => {
            globalThis.shown = (async () => {
                do
                    await new Promise(requestAnimationFrame);
                while (document.getElementById("app").ariaBusy === "true");
                await new Promise((resolve) => setTimeout(resolve));
                return performance.now() - event.timeStamp;
            })();
        };
        for (const type of ["pointerup", "keydown"])
            addEventListener(type, stamp, { capture: true, once: true });
    });
    await action();
    record(name, await page.evaluate(() => globalThis.shown));
}

async function timeZooms(page, name) {
    for (let zoom = 0; zoom < ZOOMS; zoom++) {
        const points = await page.locator(".box").evaluateAll((boxes) => boxes
            .map((box) => box.getBoundingClientRect())
            .filter(({ bottom }) => bottom < innerHeight)
            .map(({ x, y }) => [x + 5, y + 5]));
        const point = points[Math.floor((points.length * (zoom + 1)) / (ZOOMS + 1))];
        await timeInput(page, name, () => page.mouse.click(...point));
        await page.keyboard.press("Escape");
        await settled(page);
    }
}

async function timePage(browser) {
    const page = await openPage(browser, file);
    record("open", await page.evaluate(() => performance.now()));
    await timeZooms(page, "zoom");
    const { x, y, width } = await page.locator("#axis").boundingBox();
    await page.mouse.move(x + width * 0.2, y + 5);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.9, y + 5);
    await timeInput(page, "select a time", () => page.mouse.up());
    await page.keyboard.press("Escape");
    await timeInput(page, "invert", () => page.keyboard.press("i"));
    await timeZooms(page, "zoom, inverted");
    await page.keyboard.press("i");
    await page.keyboard.press("/");
    await timeInput(page, "search", () => page.keyboard.press("g"));
    await page.keyboard.press("Escape");
    await timeInput(page, "show everything", () => page.keyboard.press("m"));
    await timeInput(page, "show the tree", () => page.keyboard.press("2"));
    await timeInput(page, "show the flat table", () => page.keyboard.press("3"));
    if (page.problems.length > 0)
        throw new Error(page.problems.join("\n"));
    await page.close();
}

async function timeSpeedscope(browser) {
    const page = await browser.newPage({ offline: true });
    await page.goto(SPEEDSCOPE.href);
    const start = performance.now();
    await page.setInputFiles("input[type=file]", folded);
    await page.waitForFunction(() => document.title !== "speedscope", null, { timeout: 600000 });
    record("speedscope", performance.now() - start);
    await page.close();
}

const browser = await launchBrowser();
for (let round = 0; round < ROUNDS; round++)
    await timePage(browser);
if (folded)
    await timeSpeedscope(browser);
await browser.close();
console.log(JSON.stringify(times));
