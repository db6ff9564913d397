// A thousand threads and a thousand frames: only what is in sight is built, and all can be reached.
import assert from "node:assert/strict";

import { check, click, compile, numberIn, open, partsOf, press } from "./support.mjs";
import { search, selectedSamples, sprof, suite, textOf, textsOf } from "./support.mjs";

const MOST_ELEMENTS = 2000;

function recordCrowd() {
    sprof("run", "-q", "-F", 4000, compile("crowd.c", "crowd"));
    sprof("view");
}

suite("a large page", recordCrowd, () => {
    check("scrolls to the last of its threads, which can be chosen", async () => {
        const page = await open("sprof.html");
        const tracks = page.locator("#tracks");
        assert.ok(await tracks.evaluate(({ scrollHeight }) => scrollHeight) > 900 * 18);
        await tracks.evaluate((element) => (element.scrollTop = element.scrollHeight));
        await page.waitForSelector(".is-all", { state: "hidden" });
        const [[name, tid]] = await partsOf(page, ".track:last-child", "span", ".detail");
        const { threads } = JSON.parse(sprof("export", "--format", "json"));
        const { samples } = threads.find((each) => each.name === name && each.tid === Number(tid));
        await click(page, ".track:last-child .thread");
        assert.equal(await selectedSamples(page), samples);
        assert.ok(await page.locator("*").count() < MOST_ELEMENTS);
    });

    check("reaches the bottom of a deep flame graph, and comes back there by its URL", async () => {
        const page = await open("sprof.html");
        await press(page, "1", "End", "Enter");
        const again = await open("sprof.html", new URL(page.url()).hash.slice(1));
        assert.ok(numberIn(await again.getAttribute("#flame-cursor", "aria-level")) > 1000);
        assert.ok((await textsOf(again, ".box span")).includes("spin"));
        assert.ok(await again.locator("*").count() < MOST_ELEMENTS);
        await press(again, "r");
        assert.ok(await again.locator('.box span:text-is("descend")').count() <= 2);
    });

    check("leads a search to its match, however deep", async () => {
        const page = await open("sprof.html");
        await search(page, "^bottom$");
        const [match, graph] = await Promise.all(
            [".box.match", "#flame"].map((part) => page.locator(part).first().boundingBox()));
        assert.ok(numberIn(await page.getAttribute(".box.match", "aria-level")) > 1000);
        assert.ok(match.y >= graph.y && match.y + match.height <= graph.y + graph.height);
        assert.deepEqual(await textsOf(page, ".found .name"), ["bottom"]);
        assert.equal(await textOf(page, ".hot .name"), "spin");
    });

    check("keeps the names of a deep tree in sight", async () => {
        const page = await open("sprof.html", "tab=tree&recursion=keep&search=^spin$");
        await page.focus("#tree");
        await press(page, "End", "PageUp", "PageUp");
        const row = page.locator('#tree [aria-selected="true"]');
        const name = await row.locator(".name").boundingBox();
        const { x, width } = await page.locator("#tree").boundingBox();
        assert.ok(numberIn(await row.getAttribute("aria-level")) > 900);
        assert.ok(name.width > 40 && name.x + name.width < x + width);
    });
});
