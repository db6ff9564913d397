// What a profile holds beside its time: the heap, the kernel's part, tail calls, and how it ended.
import assert from "node:assert/strict";
import { join } from "node:path";

import { settled } from "./browser.mjs";
import { BUILD, check, click, compile, open, partsOf, pixelsIn, run, sprof } from "./support.mjs";
import { ROOT, suite, tableRows, textOf, textsOf, visit } from "./support.mjs";

function recordAll() {
    run(join(BUILD, "tests/unit/write_random_profile"), "heap.data", 3, 400, "heap");
    sprof("view", "-o", "heap.html", "heap.data");
    sprof("run", "-q", "-F", 1000, compile("touching.c", "touching"));
    sprof("view");
}

async function showMeasure(page, name, action) {
    await action();
    await page.waitForSelector(`#measures [aria-pressed="true"]:text-is("${name}")`);
    await settled(page);
}

suite("the page of more than time", recordAll, () => {
    check("switches between measures, each in its unit and with the terminal's error", async () => {
        const page = await open("heap.html", "tab=flat");
        for (const name of ["allocated", "allocations", "peak", "leaked"]) {
            await showMeasure(page, name, () => page.click(`#measures :text-is("${name}")`));
            const report = sprof("report", "heap.data", "--flat", "--measure", name);
            const [{ Own, Total, Error: error, place }] = await tableRows(page, "flat");
            const line = report.split("\n").find((text) => text.includes(place));
            assert.match(line, RegExp(` ${Own.slice(0, -1)} +${Total} +\\S+ +${error} `));
            assert.ok(report.includes(await textOf(page, "#details-title")));
        }
        await showMeasure(page, "peak", () => page.evaluate(() => history.back()));
    });

    check("starts with the measure that was asked for, and draws the live heap", async () => {
        sprof("view", "--measure", "leaked", "-o", "leaked.html", "heap.data");
        const page = await open("leaked.html", "time=0..0.01");
        assert.equal(await textOf(page, '#measures [aria-pressed="true"]'), "leaked");
        assert.deepEqual(await textsOf(page, ".chip"), []);
        assert.ok(await pixelsIn(page.locator(".is-heap canvas"), "heap") > 1000);
        await page.hover(".is-heap canvas");
        assert.match(await textOf(page, "#tooltip"), /^about [\d.]+ [KM]iB$/);
    });

    check("gives each line's part in the kernel as the terminal does", async () => {
        const page = await open("sprof.html");
        const hottest = sprof("report").split("Hottest lines")[1];
        const expected = [...hottest.matchAll(/% +(\S+:\d+) .*\[((?:page|system) .*?%)\]/g)];
        const lines = await page.locator(".hot").evaluateAll((all) => all.map((entry) => [
            entry.querySelector(".place").textContent,
            [...entry.querySelectorAll(".mode")].map((tag) => tag.textContent).join(", "),
        ]));
        assert.match(hottest, /page faults/);
        assert.match(hottest, /system calls/);
        for (const [, place, modes] of expected)
            assert.equal(new Map(lines).get(place), modes);
        await click(page, '.hot:has-text("memory[at]")');
        assert.match(await textOf(page, ".line.chosen .mode"), /^page faults/);
    });

    check("marks a tail call", async () => {
        const page = await open("sprof.html");
        await visit(page, "tab=tree&search=^count$");
        const rows = await partsOf(page, "#tree .row:not(.head)", ".name", ".tag");
        assert.deepEqual(rows.slice(0, 2), [["main", ""], ["hand_over", "tail call"]]);
    });

    check("says that the command failed, and which process was not sampled", async () => {
        run("gcc", "-static", join(ROOT, "tests/programs/hazards/nothing.c"), "-o", "alone");
        const script = "./alone; ./touching; exit 3";
        assert.throws(() => sprof("run", "-q", "-o", "failed.data", "sh", "-c", script));
        sprof("view", "-o", "failed.html", "failed.data");
        const page = await open("failed.html", "tab=programs");
        assert.match(await textOf(page, "#notes"), /ended with status 3/);
        assert.match(await textOf(page, "#processes .row:has(.tag)"), /alone.*not sampled.*static/);
    });
});
