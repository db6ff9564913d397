// Whatever a program calls things stays text, and the page's policy would stop it if it did not.
import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join, resolve } from "node:path";

import { ROOT, check, click, compile, open, press, sprof, suite, textOf } from "./support.mjs";
import { textsOf } from "./support.mjs";

const FUNCTION = "f</script><img src=x onerror=alert(1)>&amp;<!--<script>";
const ZONE = "<svg onload=alert(2)>\\x1b[31m\\xff\\u202e";
const FILE = "<img src=x onerror=alert(4)>.c";
const ARGUMENT = "</title><script>alert(5)</script>";

function recordHostile() {
    copyFileSync(join(ROOT, "tests/programs/page/hostile.c"), FILE);
    sprof("run", "-q", "-o", "names.data", compile(resolve(FILE), "names", "-g0"), ARGUMENT);
    sprof("run", "-q", "-o", "lines.data", compile(resolve(FILE), "lines"));
    sprof("view", "--full-names", "-o", "names.html", "names.data");
    sprof("view", "-o", "tree.html", "names.data", "lines.data");
    sprof("view", "-o", "lines.html", "lines.data");
    sprof("diff", "--full-names", "--html", "-o", "diff.html", "lines.data", "names.data");
}

async function assertOnlyText(page) {
    assert.equal(await page.locator("img, [onload], [onerror], b:text('bold')").count(), 0);
    assert.equal(await page.locator("script").count(), 2);
}

suite("hostile names", recordHostile, () => {
    for (const file of ["names.html", "diff.html"])
        check(`of functions stay text in every panel of ${file}`, async () => {
            const page = await open(file);
            const box = page.locator(".box", { hasText: "onerror" });
            await box.hover();
            assert.equal(await box.locator("span").textContent(), FUNCTION);
            assert.equal(await textOf(page, "#tooltip .name"), FUNCTION);
            await click(page, ".box:has-text('onerror')");
            assert.equal(await textOf(page, "#details-title"), FUNCTION);
            for (const [key, tab] of [["2", "#tree"], ["3", "#flat"]]) {
                await press(page, key);
                assert.ok((await textOf(page, tab)).includes(FUNCTION));
            }
            await assertOnlyText(page);
        });

    check("of the command, a thread and a zone stay text", async () => {
        const page = await open("names.html", "tab=zones");
        assert.ok((await page.title()).includes(ARGUMENT));
        assert.ok((await textOf(page, "#title")).includes(ARGUMENT));
        // A sample from before the renaming would have a track of its own.
        assert.ok((await textsOf(page, ".track .thread span")).includes("<b>bold</b>"));
        await click(page, "#zones .name");
        assert.equal(await textOf(page, ".chip"), `zone ${ZONE}`);
        await assertOnlyText(page);
    });

    check("of a file, its text and the URL stay text", async () => {
        const pattern = FILE.replace(/[()]/g, "\\$&");
        const page = await open("lines.html", `search=${encodeURIComponent(pattern)}`);
        await click(page, ".hot");
        assert.equal(await textOf(page, ".file"), FILE);
        assert.match(await textOf(page, ".line.chosen code"), /<\/script><img src=x onerror/);
        await assertOnlyText(page);
    });

    check("of a process's command line stay text", async () => {
        const page = await open("tree.html", "tab=programs");
        assert.ok((await textOf(page, "#processes")).includes(ARGUMENT));
        await assertOnlyText(page);
    });

    check("could not become markup, run or load anything", async () => {
        const page = await open("names.html");
        const outcomes = await page.evaluate(async () => {
            const attempt = (action) => action().then(() => "allowed", () => "refused");
            const violation = new Promise((tell) => addEventListener(
                "securitypolicyviolation",
                ({ effectiveDirective }) => effectiveDirective === "connect-src" && tell("told"),
            ));
            return [
                await attempt(async () => (document.body.innerHTML = "<i>markup</i>")),
                await attempt(async () => (document.createElement("script").text = "1")),
                await attempt(() => fetch("data:,text")),
                await violation,
            ];
        });
        assert.deepEqual(outcomes, ["refused", "refused", "refused", "told"]);
        page.problems.length = 0;
    });
});
