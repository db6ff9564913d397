// The page of a real program, used with the mouse and with the keyboard.
import assert from "node:assert/strict";

import { settled } from "./browser.mjs";
import { check, click, compile, countSamples, numberIn, open, press } from "./support.mjs";
import { selectedSamples, sprof, suite, tableRows, textOf, textsOf } from "./support.mjs";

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
    return `${((100 * timeOf(through)) / timeOf(all)).toFixed(1)}%`;
}

async function setting(page, name) {
    const handle = await page.waitForFunction(
        (key) => new URLSearchParams(location.hash.slice(1)).get(key), name);
    return handle.jsonValue();
}

async function timeOption(page) {
    return ["--time", (await setting(page, "time")).replace("..", "s..") + "s"];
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
        await page.fill("#search", "^(trace|shade)$");
        await settled(page);
        const share = shareThrough(({ name }) => name === "trace" || name === "shade");
        assert.equal(await textOf(page, "#matches"), share);
        const found = new Set(await textsOf(page, ".box.match span"));
        assert.ok(found.has("trace") && [...found].every((name) => /^(trace|shade)$/.test(name)));
        await page.fill("#search", "snprintf");
        await click(page, "#tab-flat");
        assert.deepEqual((await tableRows(page, "flat")).map(({ name }) => name), ["encode_frame"]);
        await click(page, "#tab-tree");
        assert.deepEqual(await textsOf(page, "#tree .name"), ["main", "encode_frame"]);
        await page.fill("#search", "operator[(");
        await settled(page);
        assert.equal(await textOf(page, "#matches"), "not in my code");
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
        const lane = await page.locator(".lane canvas").first().boundingBox();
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
        assert.ok(await brightness() < 50);
        await click(page, '[data-action="theme"]');
        assert.ok(await brightness() > 200);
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
