// Every row of the page has the terminal's numbers, over seeded random profiles and selections.
import assert from "node:assert/strict";
import { join } from "node:path";

import { BUILD, check, countSamples, numberIn, open, press, run } from "./support.mjs";
import { selectedSamples, sprof, suite, tableRows, textsOf, visit } from "./support.mjs";

const PROFILES = [[1, "cpu"], [2, "wall"]];
const FUNCTION_NAME = /(?:user|library)_\d+|\S+\+0x[\da-f]+|\[(?:callers|frames) [a-z ]+\]/;

/** The page's settings, and the options that mean the same. */
const VIEWS = [
    ["code=mine", "--mine"],
    ["code=all", "--all"],
    ["code=mine&by=function", "--mine", "--granularity", "function"],
    ["code=all&recursion=keep", "--all", "--recursion", "keep"],
    ["code=mine&time=0.01234567..0.04", "--mine", "--time", "12345670ns..40ms"],
    ["code=all&time=0..0.0333", "--all", "--time", "..33300us"],
    ["code=mine&zone=zone_1", "--mine", "--zone", "^zone_1$"],
];

/** Rows as text that is equal when they agree. Those that only one side lists are left out. */
function comparable(rows, isFlat) {
    return rows
        .filter(({ name, self, lib }) => !isFlat || (self + lib > 0 && name))
        .map((row) => JSON.stringify(row))
        .sort();
}

function lineIn(text) {
    return /\S+\.c:\d+/.exec(text)?.[0] ?? "";
}

function terminalRows(...options) {
    const lines = sprof("report", "--min-percent", 0, "--idle", ...options).split("\n");
    const top = lines.findIndex((line) => /^ *(total|self) /.test(line));
    const headings = [...lines[top].matchAll(/ *(\S+)/g)];
    return lines.slice(top + 1, lines.indexOf("", top)).map((line) => {
        const cells = Object.fromEntries(headings.map(({ 0: spaced, 1: title, index }) =>
            [title, numberIn(line.slice(index, index + spaced.length))]));
        const [label] = line.slice(lines[top].length).split("→");
        const { total, self = 0, lib = 0, "%": percent } = cells;
        const name = FUNCTION_NAME.exec(label)?.[0];
        return { name, line: lineIn(label), total, self, lib, percent };
    });
}

async function pageRows(page, tab) {
    return (await tableRows(page, tab)).map((row) => ({
        name: row.name,
        line: lineIn(row.place),
        total: numberIn(row.Total),
        self: numberIn(row.Self),
        lib: numberIn(row.Lib ?? ""),
        percent: numberIn(row.Share ?? row.Own),
    }));
}

function writeProfiles() {
    for (const [seed, clock] of PROFILES) {
        run(join(BUILD, "tests/unit/write_random_profile"), `${seed}.data`, seed, 400, clock);
        sprof("view", "-o", `${seed}.html`, `${seed}.data`);
    }
}

suite("the page and the terminal", writeProfiles, () => {
    const layouts = [["tree"], ["tree&invert=1", "--inverted"], ["flat", "--flat"]];
    for (const [seed, clock] of PROFILES)
        check(`agree on every row of random ${clock} profile ${seed}`, async () => {
            const page = await open(`${seed}.html`);
            for (const [tabSettings, ...layout] of layouts)
                for (const [settings, ...options] of VIEWS) {
                    const tab = tabSettings.slice(0, 4);
                    await visit(page, `tab=${tabSettings}&idle=1&source=hidden&${settings}`);
                    await page.focus(`#${tab}`);
                    await press(page, "*");
                    const expected = terminalRows(`${seed}.data`, ...layout, ...options);
                    assert.ok(expected.length > 3);
                    assert.deepEqual(
                        comparable(await pageRows(page, tab), tab === "flat"),
                        comparable(expected, tab === "flat"),
                        `${tabSettings}&${settings}`,
                    );
                }
        });

    check("agree on the flame graph's outermost functions", async () => {
        const page = await open("1.html", "code=all");
        const options = ["--all", "--granularity", "function", "--recursion", "keep"];
        const roots = terminalRows("1.data", ...options, "--max-depth", 1)
            .filter(({ name, percent }) => name && percent > 5)
            .map(({ name, percent }) => `${name}, ${percent.toFixed(1)}%`);
        const boxes = await page.locator('.box[aria-level="2"]')
            .evaluateAll((all) => all.map((box) => box.ariaLabel));
        assert.ok(roots.length > 0);
        assert.deepEqual(boxes.slice(0, roots.length), roots);
    });

    check("agree on what the command line selects, and then on a time within it", async () => {
        const options = ["2.data", "--thread", "worker-[01]", "--ignore", "user_3", "--idle"];
        sprof("view", "-o", "some.html", ...options);
        const page = await open("some.html");
        options.pop();
        assert.equal(await selectedSamples(page), countSamples(...options));
        assert.ok(countSamples(...options) < countSamples("2.data"));
        assert.match((await textsOf(page, "#notes li"))[0], /selected by --thread/);
        await visit(page, "time=0.005..0.031");
        assert.equal(await selectedSamples(page), countSamples(...options, "--time", "5ms..31ms"));
    });
});
