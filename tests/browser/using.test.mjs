// The page of a real program, used with the mouse and with the keyboard.
import assert from "node:assert/strict";

import { settled } from "./browser.mjs";
import { check, click, compile, countSamples, numberIn, open, press } from "./support.mjs";
import { search, selectedSamples, setting, sprof, suite, tableRows } from "./support.mjs";
import { percent, textOf, textsOf, visit } from "./support.mjs";

const box = (name) => `.box:has(span:text-is("${name}"))`;
const widthOf = async (page, name) => (await page.locator(box(name)).first().boundingBox()).width;

function stacksOf(...options) {
    const { frames, stacks } = JSON.parse(sprof("export", "--format", "json", ...options));
    return stacks.map((stack) => ({ ...stack, frames: stack.frames.map((i) => frames[i]) }));
}

function shareThrough(isWanted, ...options) {
    const timeOf = (stacks) => stacks.reduce((sum, stack) => sum + stack.weight_ns, 0);
    const all = stacksOf(...options);
    const through = all.filter(({ frames }) => frames.some(isWanted));
    return percent(timeOf(through), timeOf(all));
}

async function timeOption(page) {
    return ["--time", (await setting(page, "time")).replace("..", "s..") + "s"];
}

/** By WCAG's formula, of any kind of text on a line that has all of the time. Runs in the page. */
function leastContrast(line) {
    const luminance = (...colours) => {
        const context = new OffscreenCanvas(1, 1).getContext("2d");
        for (context.fillStyle of colours)
            context.fillRect(0, 0, 1, 1);
        const [red, green, blue] = [...context.getImageData(0, 0, 1, 1).data]
            .map((value) => value / 255)
            .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    line.style.setProperty("--heat", "100%");
    const behind = luminance(...[line.closest("#listing"), line]
        .map((each) => getComputedStyle(each).backgroundColor));
    const text = line.querySelector(".number");
    return Math.min(...["total", "own", "keyword", "string", "comment", "callees"].map((kind) => {
        text.className = kind;
        const ratio = luminance(getComputedStyle(text).color) / behind;
        return Math.max(ratio, 1 / ratio);
    }));
}

function recordRenderer() {
    sprof("run", "-q", "-F", 2000, compile("render.cpp", "render"), 8);
    sprof("run", "-q", "--clock", "wall", "-o", "wall.data", "./render", 8);
    sprof("view");
    sprof("view", "-o", "wall.html", "wall.data");
}

suite("the page", recordRenderer, () => {
    check("zooms on a click, and Back undoes it", async () => {
        const page = await open("sprof.html");
        const whole = await widthOf(page, "All samples");
        const before = await widthOf(page, "encode_frame");
        assert.ok(before < whole * 0.9);
        await click(page, box("encode_frame"));
        assert.equal(await widthOf(page, "encode_frame"), whole);
        assert.equal(await page.locator(box("render_tile")).count(), 0);
        await page.goBack();
        await page.waitForSelector(box("render_tile"));
        assert.equal(await widthOf(page, "encode_frame"), before);
    });

    check("shows the source of what is clicked, with each line's share", async () => {
        const page = await open("sprof.html");
        await click(page, box("encode_frame"));
        assert.match(await textOf(page, ".line.chosen code"), /std::snprintf\(number/);
        const line = numberIn(await textOf(page, ".line.chosen .number"));
        const share = shareThrough((frame) => frame.name === "encode_frame" && frame.line === line);
        assert.equal(await textOf(page, ".line.chosen .total"), share);
        assert.equal(await textOf(page, ".line.chosen .own"), share);
        assert.match(await textOf(page, ".line.chosen .callees"), /snprintf/);
        await click(page, ".caller");
        assert.match(await textOf(page, ".line.chosen code"), /encode_frame\(renderer.image\)/);
    });

    check("searches, and counts each sample once", async () => {
        const page = await open("sprof.html");
        await search(page, "^(trace|shade)$");
        const share = shareThrough(({ name }) => name === "trace" || name === "shade");
        assert.equal(await textOf(page, "#matches"), share);
        const found = new Set(await textsOf(page, ".box.match span"));
        assert.ok(found.has("trace") && [...found].every((name) => /^(trace|shade)$/.test(name)));
        await search(page, "snprintf");
        await click(page, "#tab-flat");
        assert.deepEqual((await tableRows(page, "flat")).map(({ name }) => name), ["encode_frame"]);
        await click(page, "#tab-tree");
        assert.deepEqual(await textsOf(page, "#tree .name"), ["main", "encode_frame"]);
        await search(page, "operator[(");
        assert.equal(await textOf(page, "#matches"), "no match");
    });

    check("switches between my code and everything, and inverts", async () => {
        const page = await open("sprof.html");
        const outermost = () => textsOf(page, '.box[aria-level="2"] span');
        assert.ok((await outermost()).includes("main"));
        await click(page, 'button:text-is("Everything")');
        assert.ok((await outermost()).includes("_start"));
        await click(page, 'button:text-is("My code")');
        await click(page, 'button:text-is("Invert")');
        assert.ok((await outermost()).includes("encode_frame"));
        assert.ok(!(await outermost()).includes("main"));
    });

    check("selects a time by dragging, and a thread by its name", async () => {
        const page = await open("sprof.html");
        const { x, y, width } = await page.locator("#axis").boundingBox();
        await page.mouse.move(x + width * 0.8, y + 35);
        await page.mouse.down();
        await page.mouse.move(x + width * 0.3, y + 35, { steps: 3 });
        await page.mouse.up();
        await settled(page);
        const time = await timeOption(page);
        const inTime = await selectedSamples(page);
        assert.ok(inTime > 0 && inTime < countSamples());
        assert.equal(inTime, countSamples(...time));
        await click(page, '.thread span:text-is("render")');
        assert.equal(await selectedSamples(page), countSamples(...time, "--thread", "^render$"));
        await click(page, ".chip");
        await click(page, ".chip");
        assert.equal(await selectedSamples(page), countSamples());
    });

    check("lists zones as the terminal does, and keeps the samples of one", async () => {
        const page = await open("sprof.html", "tab=zones");
        const expected = sprof("zones", "--csv").trim().split(/\r?\n/).slice(1)
            .map((line) => line.split(",").slice(0, 2));
        assert.deepEqual((await tableRows(page, "zones")).map((row) => [row.name, row.Count]),
            expected);
        await click(page, '#zones .name:text-is("encode")');
        assert.equal(await selectedSamples(page), countSamples("--zone", "^encode$"));
    });

    check("selects one timing of a zone on the timeline", async () => {
        const page = await open("sprof.html");
        const lane = await page.locator(".is-lane canvas").first().boundingBox();
        for (let x = lane.x; !(await textOf(page, "#tooltip")).startsWith("encode"); x += 3) {
            assert.ok(x < lane.x + lane.width);
            await page.mouse.move(x, lane.y + lane.height / 2);
        }
        await page.mouse.down();
        await page.mouse.up();
        await settled(page);
        const samples = countSamples(...await timeOption(page), "--thread", "^render$");
        assert.equal(await selectedSamples(page), samples);
        assert.equal(await textOf(page, ".hot .name"), "encode_frame");
    });

    check("zooms and pans the timeline without changing what counts", async () => {
        const page = await open("sprof.html");
        const windowOf = async () => (await setting(page, "window")).split("..").map(Number);
        await page.hover("#axis");
        await page.keyboard.down("Control");
        await page.mouse.wheel(0, -100);
        await page.keyboard.up("Control");
        const [from, to] = await windowOf();
        assert.ok(Math.abs(to / from - 3) < 0.1, "the middle half");
        const before = page.url();
        await page.mouse.wheel(100, 0);
        await page.waitForURL((url) => url.href !== before);
        const [panFrom, panTo] = await windowOf();
        assert.ok(panFrom > from && Math.abs(panTo - panFrom - (to - from)) < 1e-6);
        assert.equal(await selectedSamples(page), countSamples());
    });

    check("is usable without a mouse", async () => {
        const page = await open("sprof.html");
        const whole = await widthOf(page, "All samples");
        await press(page, "1", "ArrowDown", "ArrowRight");
        const name = await textOf(page, "#flame-cursor span");
        assert.equal(await textOf(page, "#details-title"), name);
        await press(page, "Enter");
        assert.equal(await widthOf(page, name), whole);
        await press(page, "Backspace");
        assert.ok(await widthOf(page, name) < whole);

        await press(page, "2", "ArrowDown");
        const expanded = () => page.getAttribute('#tree [aria-selected="true"]', "aria-expanded");
        await press(page, "ArrowLeft");
        assert.equal(await expanded(), "false");
        await press(page, "ArrowRight");
        assert.equal(await expanded(), "true");

        await press(page, "t", "ArrowRight", "ArrowDown", "Enter");
        const samples = countSamples(...await timeOption(page), "--thread", "^render$");
        assert.equal(await selectedSamples(page), samples);
        await press(page, "/", "m", "Enter");
        assert.equal(await setting(page, "search"), "m");
        await press(page, "Escape", "Escape", "Escape");
        assert.equal(await selectedSamples(page), countSamples());
        await press(page, "?");
        assert.ok(await page.isVisible("#help"));
    });

    check("ignores keys while its help is open", async () => {
        const page = await open("sprof.html", "search=shade");
        await press(page, "?", "2", "m", "Escape");
        assert.ok(!(await page.isVisible("#help")));
        assert.deepEqual(await textsOf(page, 'nav [aria-selected="true"], #matches'),
            ["Flame graph", shareThrough(({ name }) => name === "shade")]);
        assert.equal(await page.getAttribute('[data-action="mine"]', "aria-pressed"), "true");
    });

    check("makes one step of many arrow keys, and keeps the tree's row on a reload", async () => {
        const page = await open("sprof.html");
        const cursor = () => textOf(page, '#tree [aria-selected="true"]');
        await press(page, "2", "*", "End", "ArrowUp");
        const row = await cursor();
        // The page's own timers run in order, so this one follows the one that writes the URL.
        await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 300)));
        await page.reload();
        await settled(page);
        assert.equal(await cursor(), row);
        await page.evaluate(() => history.back());
        await page.waitForSelector("#hot:visible");
        assert.equal(await textOf(page, 'nav [aria-selected="true"]'), "Tree");
    });

    check("starts the flat table anew after a sort or a search", async () => {
        const page = await open("sprof.html", "code=all");
        const scrolled = () => page.locator("#flat .scroller").evaluate((each) => each.scrollTop);
        const marked = () => textsOf(page, '#flat [aria-selected="true"] .label');
        await press(page, "3", "End");
        const last = await marked();
        assert.ok(await scrolled() > 0);
        await click(page, '#flat .head button:text-is("Total")');
        assert.equal(await scrolled(), 0);
        assert.ok((await marked()).every((label) => label === last[0]));
        await page.focus("#flat");
        await press(page, "End");
        await search(page, "e");
        assert.deepEqual([await scrolled(), await marked()], [0, []]);
    });

    check("shows the source in a small window, and lets the timeline grow", async () => {
        const heightOf = async (page, id) => (await page.locator(id).boundingBox()).height;
        for (const viewport of [{ width: 800, height: 600 }, { width: 1280, height: 800 }]) {
            const page = await open("sprof.html", "", { viewport });
            await click(page, ".hot");
            assert.ok(await heightOf(page, "#listing") >= 9 * 19);
        }
        const page = await open("sprof.html", "", { viewport: { width: 1280, height: 500 } });
        const whole = await heightOf(page, "#tracks .sheet");
        assert.ok(await heightOf(page, "#tracks") < whole);
        await page.hover("#timeline-edge");
        await page.mouse.down();
        await page.mouse.move(400, 420);
        await page.mouse.up();
        assert.equal(await heightOf(page, "#tracks"), whole);
    });

    check("keeps every colour of text readable on the hottest line", async () => {
        const page = await open("sprof.html");
        for (const theme of ["light", "dark"]) {
            await visit(page, `theme=${theme}`);
            await click(page, ".hot");
            assert.ok(await page.locator(".line.chosen").evaluate(leastContrast) >= 4.5, theme);
        }
    });

    check("comes back the same from its URL", async () => {
        const page = await open("sprof.html", "time=0.01..99");
        await press(page, "m", "l", "d", "1", "ArrowDown", "ArrowDown", "Enter");
        const again = await open("sprof.html", new URL(page.url()).hash.slice(1));
        assert.ok(await setting(again, "zoom"));
        assert.equal(await again.innerText("#app"), await page.innerText("#app"));
        assert.equal(await again.getAttribute("html", "data-theme"), "dark");
    });

    check("survives a URL that makes no sense", async () => {
        const page = await open("sprof.html", "tab=constructor&code=x&zoom=1.2&show=0&time=9..1" +
            "&window=a..b&threads=99,-1,x,0.5&part=lock&sort=x&theme=x&line=x");
        assert.equal(await selectedSamples(page), countSamples());
        assert.ok(await page.isVisible(box("main")));
    });

    check("follows the system's theme", async () => {
        const page = await open("sprof.html", "", { colorScheme: "dark" });
        const brightness = () => page.evaluate(
            () => parseInt(getComputedStyle(document.body).backgroundColor.slice("rgb(".length)));
        // Firefox cannot be told the scheme, so there the page is seen to follow a light one.
        const isDark =
            await page.evaluate(() => matchMedia("(prefers-color-scheme: dark)").matches);
        const first = await brightness();
        await click(page, '[data-action="theme"]');
        const [dark, light] = isDark ? [first, await brightness()] : [await brightness(), first];
        assert.ok(dark < 50 && light > 200);
    });

    check("of a comparison leaves out the same idle waits as the terminal", async () => {
        for (const options of [[], ["--idle"]]) {
            const profiles = ["wall.data", "wall.data", ...options];
            sprof("diff", "--html", "-o", "diff.html", ...profiles);
            for (const code of ["mine", "all"]) {
                const page = await open("diff.html", `code=${code}`);
                const terminal = sprof("diff", `--${code}`, ...profiles);
                const [, time] = / from (\S+ m?s) to /.exec(terminal);
                assert.ok((await textOf(page, "#selection")).endsWith(`: ${time} → ${time}`), time);
            }
        }
    });

    check("splits wall time by state, and sets idle threads aside like the terminal", async () => {
        const page = await open("wall.html", "tab=flat");
        const all = countSamples("wall.data");
        const idle = /left out[^:]*: ([\d,]+)/.exec(sprof("report", "wall.data"))?.[1] ?? "0";
        assert.equal(await selectedSamples(page), all - numberIn(idle));
        if (idle !== "0")
            await click(page, '.chip:text("idle")');
        await click(page, '#legend button:has-text("lock")');
        const parts = stacksOf("wall.data").flatMap((stack) => stack.parts ?? stack);
        const locked = parts.filter(({ state }) => state === "lock");
        assert.equal(await selectedSamples(page), locked.reduce((sum, s) => sum + s.samples, 0));
        assert.equal(await textOf(page, "#flat .tag .state"), "lock");
    });
});
