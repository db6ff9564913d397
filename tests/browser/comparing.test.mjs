// The page of `sprof diff --html`.
import assert from "node:assert/strict";

import { check, click, compile, numberIn, open, press } from "./support.mjs";
import { sprof, suite, tableRows, textOf, textsOf } from "./support.mjs";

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
        const [red, , blue] = canvas.getContext("2d", { willReadFrequently: true })
            .getImageData(inner.x - outer.x + 10, inner.y - outer.y + 10, 1, 1).data;
        return red - blue;
    });
}

suite("the differential page", recordBoth, () => {
    check("paints what got faster blue, what got slower red, and the rest grey", async () => {
        const page = await open("diff.html");
        assert.ok(await rednessOf(page, "parse") < -60);
        assert.ok(await rednessOf(page, "verify") > 60);
        assert.ok(Math.abs(await rednessOf(page, "store")) < 20);
        page.problems = page.problems.filter((text) => !text.includes("willReadFrequently"));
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
