// The page of `sprof diff --html`.
import assert from "node:assert/strict";
import { join } from "node:path";

import { BUILD, check, click, compile, numberIn, open, partsOf, press, run } from "./support.mjs";
import { sprof, suite, tableRows, textOf, textsOf, visit } from "./support.mjs";

const OPTIONS = ["--hide", "^spin$"];

function recordBoth() {
    sprof("run", "-q", "-F", 1000, compile("changing.c", "app"));
    sprof("run", "-q", "-F", 1000, "--repeat", 2, compile("changing.c", "app", "-DFIXED"));
    sprof("diff", "--html", "-o", "diff.html", ...OPTIONS);
}

/** How much more red than blue a box is painted. */
function rednessOf(page, name) {
    return page.locator(`.box:has(span:text-is("${name}"))`).evaluate((box) => {
        const canvas = document.getElementById("flame-canvas");
        const [inner, outer] = [box, canvas].map((element) => element.getBoundingClientRect());
        const context = new OffscreenCanvas(1, 1).getContext("2d");
        context.drawImage(canvas, outer.x - inner.x - 10, outer.y - inner.y - 10);
        const [red, , blue] = context.getImageData(0, 0, 1, 1).data;
        return red - blue;
    });
}

suite("the differential page", recordBoth, () => {
    check("paints what got faster blue, what got slower red, and the rest grey", async () => {
        const page = await open("diff.html");
        assert.ok(await rednessOf(page, "parse") < -60);
        assert.ok(await rednessOf(page, "verify") > 60);
        assert.ok(Math.abs(await rednessOf(page, "store")) < 20);
    });

    check("gives the terminal's verdict, and times for one run", async () => {
        const page = await open("diff.html", "tab=flat");
        assert.ok(sprof("diff", ...OPTIONS).includes(await textOf(page, "#facts")));
        const rows = await tableRows(page, "flat");
        const [parse, verify, store] =
            ["parse", "verify", "store"].map((wanted) => rows.find(({ name }) => name === wanted));
        assert.deepEqual(rows.slice(0, 2), [parse, verify]);
        assert.ok(Math.abs(numberIn(parse.Before) - 400) < 20, parse.Before);
        assert.ok(Math.abs(numberIn(parse.After) - 100) < 20, parse.After);
        assert.deepEqual([verify.Before, verify[""], store[""]], ["", "new", "noise"]);
    });

    check("colours only what is more than noise in its tree, either way up", async () => {
        const page = await open("diff.html");
        for (const invert of ["", "1"]) {
            await visit(page, `tab=tree&invert=${invert}`);
            const rows = await partsOf(page, "#tree .row", ".name", ".faster", ".slower");
            const coloured = (tone) => rows.filter((row) => row[tone]).map(([name]) => name);
            assert.deepEqual(new Set(coloured(1)), new Set(["main", "parse", "sort"]));
            assert.deepEqual(coloured(2).filter((name) => name !== "main"), ["verify"]);
        }
        await visit(page, "tab=tree&code=all&search=^store$");
        assert.equal(await textOf(page, "#tree .row.match .quiet"), "noise");
    });

    check("shows the later source of a function that has no samples left", async () => {
        const page = await open("diff.html");
        await click(page, '.hot:has(.name:text-is("sort"))');
        assert.match(await textOf(page, "#summary"), /−100\.0%.*still in the source/);
        await click(page, '.file:has-text("after")');
        assert.match(await textOf(page, ".line.chosen code"), /^STEP sort\(int/);
    });

    check("says what it was narrowed to, and what the whole did", async () => {
        sprof("diff", "--html", "-o", "narrow.html", "--root", "^(verify|store)$");
        const page = await open("narrow.html");
        assert.match(await textOf(page, "#facts"), /^Only --root '\^\(verify\|store\)\$'Slower/);
        const [, before, after] = /whole program went from (\d+) ms to (\d+) ms/
            .exec(await textOf(page, "#notes"));
        assert.ok(after < before * 0.8);
    });

    check("of wall time has the states", async () => {
        for (const seed of [1, 2])
            run(join(BUILD, "tests/unit/write_random_profile"), `${seed}.data`, seed, 400, "wall");
        sprof("diff", "--html", "-o", "wall.html", "1.data", "2.data");
        const page = await open("wall.html");
        const [, before, after] =
            /(\S+ m?s) +(\S+ m?s) .* lock$/m.exec(sprof("diff", "1.data", "2.data"));
        assert.equal(await page.getAttribute('#legend > :has-text("lock")', "title"),
            `${before} → ${after}`);
        await page.hover(".box");
        assert.match(await textOf(page, "#tooltip"), new RegExp(`lock${before} → ${after}`));
    });

    check("shows a function's source on both sides, and everything too", async () => {
        const page = await open("diff.html");
        await click(page, '.box:has(span:text-is("parse"))');
        assert.match(await textOf(page, "#summary"), /fell by more than noise/);
        assert.match(await textOf(page, ".line.chosen code"), /spin\(400\)/);
        await click(page, '.file:has-text("after")');
        assert.match(await textOf(page, ".line.chosen code"), /spin\(100\)/);
        await press(page, "m");
        assert.ok((await textsOf(page, ".box span")).includes("_start"));
    });
});
