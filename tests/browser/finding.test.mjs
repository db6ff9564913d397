// Whole jobs on real programs: the slow request, who calls malloc, who waits, what was compiled.
import assert from "node:assert/strict";
import { join } from "node:path";

import { settled } from "./browser.mjs";
import { ROOT, check, click, compile, countSamples, numberIn, open, partsOf } from "./support.mjs";
import { pixelsIn, search, selectedSamples, setting, shareOf, sprof, suite } from "./support.mjs";
import { tableRows, textOf, textsOf, visit } from "./support.mjs";

const REQUEST = "request from a client with a long name";
const SOURCES = ["crowd.c", "queues.c", "changing.c"];

function record(name, ...words) {
    sprof("run", "-q", "-o", `${name}.data`, ...words);
    sprof("view", "-o", `${name}.html`, `${name}.data`);
}

function recordAll() {
    const paths = SOURCES.map((name) => join(ROOT, "tests/programs/page", name));
    record("serving", "-F", 4000, compile("serving.cpp", "serving"));
    record("queues", "--clock", "wall", compile("queues.c", "queues"));
    record("build", "-F", 2000, "gcc", "-O2", "-D_GNU_SOURCE", "-c", ...paths);
}

function slowest(count, ...options) {
    return sprof("zones", "--csv", "--slowest", count, ...options, "serving.data").trim()
        .split(/\r?\n/).slice(1).map((line) => line.split(","))
        .map(([name, start, duration]) => ({ name, start: +start, duration: +duration }));
}

const track = (name) => `.track:has(.thread span:text-is("${name}"))`;

suite("the page finds", recordAll, () => {
    check("the slowest timings, and the lines that made one slow", async () => {
        const page = await open("serving.html", "tab=zones");
        assert.deepEqual(
            (await tableRows(page, "slowest")).map(({ name, Start }) => [name, Start]),
            slowest(100).map(({ name, start }) => [name, `${(start / 1e9).toFixed(6)} s`]));
        const name = page.locator("#zones .name").first();
        assert.equal(await name.getAttribute("title"), REQUEST);
        assert.ok((await name.boundingBox()).width > 20 * 7);

        const max = "#zones .row:not(.head) .max";
        await click(page, max);
        const [{ start, duration }] = slowest(1, "--zone", "request");
        const time = `${start}ns..${start + duration}ns`;
        assert.equal(await selectedSamples(page), countSamples("serving.data", "--time", time));
        assert.equal(await textOf(page, ".chip"), `${await textOf(page, max)} in ${REQUEST}`);
        const rows = await partsOf(page, "button.hot", ".name", ".amount", ".usual");
        assert.deepEqual([rows[0][0], rows[0][2]], ["rebuild_index", "–"]);
        assert.ok(rows.some(([func, , usual]) => func === "parse" && /^[\d.]+ [nµ]s$/.test(usual)));
    });

    check("an outlier on the timeline, and overlapping zones in lanes of their own", async () => {
        const page = await open("serving.html");
        const [{ start, duration }] = slowest(1, "--zone", "request");
        // So far out that the slow request is thinner than the pointer is exact.
        await visit(page, `window=0..${(1000 * duration) / 1e9}`);
        const lanes = page.locator(".is-lane canvas");
        const { x, y, width, height } = await lanes.first().boundingBox();
        assert.ok(await pixelsIn(lanes.first(), "slower") >= 2 * height);
        await page.mouse.click(x + (width * start) / (1000 * duration) + 2, y + height / 2);
        await settled(page);
        assert.equal(Math.round(parseFloat(await setting(page, "time")) * 1e9), start);

        const [close] = slowest(1, "--zone", "^close$");
        await visit(page, `window=${close.start / 1e9}..${(close.start + 1000) / 1e9}`);
        for (const [lane, name] of ["flush", "close"].entries()) {
            await lanes.nth(lane).hover();
            assert.equal(await textOf(page, "#tooltip .name"), name);
        }
    });

    check("what --focus finds, without freezing", async () => {
        const page = await open("serving.html");
        const place = await textOf(page, ".hot .place");
        for (const pattern of ["malloc", "libc.so", place, "total<int>", "std::.*string"]) {
            await search(page, pattern);
            assert.equal(await textOf(page, "#matches"),
                shareOf("serving.data", "--focus", pattern));
        }
        await search(page, "(\\w+_?)+Zq");
        assert.equal(await textOf(page, "#matches"), "no match");
    });

    check("a template's line once, and every line that calls malloc", async () => {
        const page = await open("serving.html");
        const lines = await partsOf(page, ".hot", ".amount", ".name", ".place");
        const [[share, , place], ...others] = lines.filter(([, name]) => name === "total");
        assert.deepEqual(others.filter((line) => line[2] === place), []);
        assert.equal(share, shareOf("serving.data", "--focus", place));

        await click(page, '.box:has(span:text-is("parse"))');
        await click(page, '.box:has(span:text-is("malloc"))');
        const report = sprof("report", "serving.data", "--callers", "^malloc$", "--min-percent", 0);
        const expected = [...report.split(/Callers|Callees/)[1].matchAll(/([\d.]+) +(\S+:\d+)/g)]
            .map(([, part, line]) => `${part}%,${line}`);
        const callers = await partsOf(page, "button.caller:visible", ".amount", ".place");
        assert.ok(expected.length > 4);
        assert.deepEqual(callers.map(String).sort(), expected.sort());
    });

    check("the threads that wait for a lock, and which of them wait on one line", async () => {
        const page = await open("queues.html", "idle=1");
        const top = async () => (await partsOf(page, ".is-thread", "span", ".time")).slice(0, 2);
        assert.equal(await textOf(page, "#figure-title"), "running time");
        assert.ok(!(await top()).some(([name]) => name === "reader"));
        await click(page, '#legend button:has-text("lock")');
        assert.equal(await textOf(page, "#figure-title"), "lock time");
        assert.ok((await textsOf(page, ".is-thread span")).slice(0, 3).includes("writer"));

        await click(page, '.hot:has-text("&input")');
        const marked = (name) => pixelsIn(page.locator(`${track(name)} canvas`), "part-1");
        while (await marked("writer") > 0)
            await page.waitForTimeout(50);
        assert.ok(await marked("reader") > 100);

        await visit(page, "idle=1&part=lock&time=0.1..0.3");
        const { stacks } = JSON.parse(sprof("export", "--format", "json", "queues.data",
            "--thread", "reader", "--time", "100ms..300ms"));
        const locked = stacks.flatMap((stack) => stack.parts ?? stack)
            .reduce((sum, { state, weight }) => sum + (state === "lock" ? weight : 0), 0);
        const figure = await textOf(page, `${track("reader")} .time`);
        assert.ok(Math.abs(numberIn(figure) - locked / 1e6) <= 0.5, figure);
    });

    check("the threads that wait for a core", async () => {
        const page = await open("queues.html", "idle=1");
        await click(page, '#legend button:has-text("runnable")');
        const { stacks } = JSON.parse(sprof("export", "--format", "json", "queues.data"));
        const ready = stacks.flatMap((stack) => stack.parts ?? stack)
            .reduce((sum, { state, samples }) => sum + (state === "runnable" ? samples : 0), 0);
        assert.equal(await selectedSamples(page), ready);
        assert.equal(await textOf(page, "#figure-title"), "runnable time");
        assert.ok(await pixelsIn(page.locator(".is-thread canvas").first(), "part-4") > 0);
    });

    check("where a lock's holder was, as the terminal does", async () => {
        const page = await open("queues.html", "tab=locks");
        const report = sprof("report", "--locks", "queues.data");
        const expected = [...report.matchAll(/^ +([\d.]+%) +(\S+:\d+)/gm)]
            .map((row) => row.slice(1));
        const lines = (await tableRows(page, "locks")).filter(({ place }) => place);
        assert.ok(expected.length >= 5);
        assert.deepEqual(lines.map((row) => [row["Of lock"], row.place]), expected);
        await click(page, '#locks .row:has-text("&output")');
        assert.match(await textOf(page, ".line.chosen code"), /lock\(&output\)/);
        await click(page, ".holder");
        assert.match(await textOf(page, ".line.chosen code"), /usleep/);
    });

    check("which file each compiler was given, and the total of each program", async () => {
        const page = await open("build.html", "tab=programs");
        const processes = await partsOf(page, ".is-process", "span", ".detail");
        const files = processes.filter(([name]) => name === "cc1").map(([, words]) => words);
        assert.deepEqual(files.map((words) => words.split(" ")[0]).sort(), SOURCES.toSorted());
        const compiler = (await tableRows(page, "programs")).find(({ name }) => name === "cc1");
        assert.deepEqual([compiler.Processes, compiler.Share],
            ["3", shareOf("build.data", "--thread", "^cc1$")]);
        await click(page, '#processes .row:has(.name:text-is("cc1")):has-text("queues.c")');
        const [, pid] = /^cc1, pid (\d+)$/.exec(await textOf(page, ".chip"));
        assert.equal(await selectedSamples(page), countSamples("build.data", "--pid", pid));
    });
});
