// Every row of the page has the terminal's numbers, over seeded random profiles and selections.
import assert from "node:assert/strict";
import { join } from "node:path";

import { BUILD, check, countSamples, numberIn, open, press, run } from "./support.mjs";
import { click, partsOf, selectedSamples, shareOf, sprof, suite } from "./support.mjs";
import { tableRows, textOf, textsOf, visit } from "./support.mjs";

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

const SEARCHES = [
    "user_1", "^user_1$", "library_[0-3]$", "library_(9|10)", "file_1", "file_1.c", "file_1.c:12",
    "app/file_[02].c", "libc.so", "libz.so.1+0x1100", "\\<user_[[:digit:]]{2}", "USER",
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

/** The share and the place of each line of one section of a report. */
function section(title, ...options) {
    const lines = sprof("report", "--min-percent", 0, "--idle", ...options).split("\n");
    const top = lines.indexOf(title);
    return lines.slice(top + 1, lines.indexOf("", top))
        .filter((line) => /^ +[\d.]+%? /.test(line))
        .map((line) => `${/\d+\.\d\b/.exec(line)[0]}% ${lineIn(line)}`);
}

async function listed(page, selector) {
    const entries = await partsOf(page, selector, ".amount", ".place");
    return entries.map(([share, place]) => `${share} ${lineIn(place)}`);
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

    check("agree on what a search matches, in my code and in everything", async () => {
        const page = await open("2.html");
        for (const search of SEARCHES) {
            const matches = countSamples("2.data", "--focus", search) > 0;
            const expected = matches ? shareOf("2.data", "--focus", search) : "no match";
            for (const code of ["mine", "all"]) {
                await visit(page, new URLSearchParams({ search, code, idle: 1 }).toString());
                assert.equal(await textOf(page, "#matches"), expected, `${search} in ${code}`);
            }
        }
    });

    check("agree on the hottest lines", async () => {
        const page = await open("2.html");
        for (const [settings, ...options] of VIEWS.filter(([text]) => !text.includes("by="))) {
            await visit(page, `idle=1&${settings}`);
            const expected = section("Hottest lines", "2.data", ...options);
            const shown = await listed(page, ".hot");
            assert.equal(expected.length, 5);
            assert.deepEqual(shown.slice(0, 5).map(parseFloat), expected.map(parseFloat), settings);
            assert.deepEqual(expected.filter((line) => !shown.includes(line)), [], settings);
        }
    });

    check("agree on the callers of my functions and of libraries'", async () => {
        const page = await open("2.html", "", { viewport: { width: 900, height: 3000 } });
        for (const name of ["user_2", "user_9", "library_1", "library_10"])
            for (const code of ["mine", "all"]) {
                await visit(page, `search=^${name}$&code=${code}&idle=1&timeline=hidden`);
                await click(page, ".found");
                const expected =
                    section("Callers", "2.data", `--${code}`, "--callers", `^${name}$`);
                assert.ok(expected.length > 0);
                assert.deepEqual((await listed(page, "#callers .caller")).sort(), expected.sort(),
                    `${name} in ${code}`);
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
        assert.match(await textOf(page, ".narrowed"), /--thread .* --ignore 'user_3'/);
        await visit(page, "time=0.005..0.031");
        assert.equal(await selectedSamples(page), countSamples(...options, "--time", "5ms..31ms"));
    });
});
