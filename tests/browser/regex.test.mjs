// The page's regular expressions mean what grep -E's do, over seeded random patterns.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { it } from "node:test";

const source = readFileSync(new URL("../../cli/page/web/model/regex.js", import.meta.url));
const { compileRegex } = await import(`data:text/javascript;base64,${source.toString("base64")}`);

const ATOMS = ["a", "b", "_", ":", ".", "\\.", "\\(", "\\w", "\\W", "[ab]", "[^a]", "[]a]",
    "[a-c_]", "[[:digit:]:]", "[a-]", "[\\w]"];
const ANCHORS = ["^", "$", "\\b", "\\<", "\\>"];
const REPEATS = ["", "", "", "*", "+", "?", "{2}", "{1,2}", "{2,}"];

let seed = 1;
function below(limit) {
    seed = (seed * 48271) % 0x7fffffff;
    return seed % limit;
}

const pick = (choices) => choices[below(choices.length)];
const several = (most, make) => Array.from({ length: 1 + below(most) }, make);

function randomPattern(depth) {
    const atom = () =>
        (depth < 2 && below(4) === 0 ? `(${randomPattern(depth + 1)})` : pick(ATOMS));
    const term = () => (depth === 0 && below(6) === 0 ? pick(ANCHORS) : atom() + pick(REPEATS));
    return several(2, () => several(4, term).join("")).join("|");
}

it("matches what grep does", () => {
    const texts =
        Array.from({ length: 60 }, () => several(7, () => pick("aab_:.(1 ]-w\\")).join(""));
    for (let round = 0; round < 300; round++) {
        const pattern = randomPattern(0);
        const { stdout, stderr } =
            spawnSync("grep", ["-Ee", pattern], { input: texts.join("\n"), encoding: "utf8" });
        assert.equal(stderr, "");
        assert.deepEqual(texts.filter(compileRegex(pattern)),
            stdout.split("\n").slice(0, -1), pattern);
    }
});

it("refuses what is no pattern, and what would not fit in memory", () => {
    for (const pattern of ["a[", "operator[]", "(a", "*a", "a{2,1}", "a\\", "((a{99}){99}){99}"])
        assert.throws(() => compileRegex(pattern), SyntaxError, pattern);
});

it("does not backtrack", () => {
    assert.ok(!compileRegex("(\\w+_?)+Zq")("a_".repeat(5000)));
});
