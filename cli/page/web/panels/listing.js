// A source file, with the share of each line beside it.

import { isComparison } from "../model/data.js";
import { change } from "../model/settings.js";
import { AFTER, BEFORE, WEIGHT, ownOf } from "../model/tally.js";
import { byId, element, titled } from "../widgets/dom.js";
import { percentText, weightText } from "../widgets/figures.js";
import { Rows } from "../widgets/rows.js";
import { reasonLabels, sourceSettings } from "./labels.js";

/**
 * @import { SourceFile } from "../model/data.js"
 * @import { Sums } from "../model/scene.js"
 * @import { Frame } from "../model/stacks.js"
 * @import { Cost } from "../model/tally.js"
 */

const LISTING_ROW_HEIGHT = 19;
const KEYWORDS =
    "auto|break|call|case|class|const|continue|do|else|enum|fn|for|func|function|if|impl|let|" +
    "loop|match|mut|namespace|pub|return|static|struct|subroutine|switch|template|typedef|while";
/** A rough cut for the languages that are profiled, one line at a time. Odd pieces are tokens. */
const TOKENS = new RegExp(
    String.raw`(//.*|/\*.*?(?:\*/|$)|^\s+\*(?:[ /].*|$)|"(?:\\.|[^"\\])*"|\b(?:${KEYWORDS})\b)`,
);

/** @param {string} text */
function codeLabel(text) {
    const pieces = text.split(TOKENS).map((piece, i) => {
        const kind = piece.startsWith('"') ? "string" : /^\w/.test(piece) ? "keyword" : "comment";
        return i % 2 ? element("span", kind, piece) : piece;
    });
    return element("code", "", ...pieces);
}

/**
 * One line, for a list. As in the terminal, text that may not be what ran is not shown there.
 * @param {{file?: SourceFile, line: number}} place
 */
export function lineText({ file, line }) {
    const text = !isComparison && !file?.mayNotMatch && file?.lines[line]?.trim();
    return text && titled(codeLabel(text));
}

/**
 * @param {Sums} sums
 * @param {SourceFile} file
 */
function costsOfLines({ tally, costsBy }, file) {
    const { place } = tally.stacks.by;
    /** @type {Map<number, {cost: Cost, frame: Frame}>} */
    const costs = new Map();
    costsBy(place).forEach((cost, key) => {
        const frame = place.frames[key];
        if (cost && frame.file === file && frame.line)
            costs.set(frame.line, { cost, frame });
    });
    return costs;
}

/**
 * Every line that has text or samples, with 0 where text is left out.
 * @param {SourceFile} file
 * @param {Map<number, unknown>} costs
 */
function lineNumbers(file, costs) {
    const numbers = [...new Set([...Object.keys(file.lines).map(Number), ...costs.keys()])];
    numbers.sort((a, b) => a - b);
    return numbers.flatMap((number, i) =>
        number > numbers[i - 1] + 1 && number in file.lines ? [0, number] : number);
}

/** @param {{file?: SourceFile, line: number}} place */
export function lineSetting({ file, line }) {
    return file?.side ? `${line}-${file.side}` : String(line);
}

export class Listing {
    #rows = new Rows(byId("listing"), LISTING_ROW_HEIGHT);
    /** @type {{file?: SourceFile, line?: number}} */
    #centred = {};

    /**
     * @param {Sums} sums
     * @param {SourceFile} file
     * @param {number} line
     */
    show(sums, file, line) {
        const costs = costsOfLines(sums, file);
        const numbers = lineNumbers(file, costs);
        const side = file.side === "before" ? BEFORE : AFTER;
        const whole = sums.tally.sum[isComparison ? side : WEIGHT];
        /** @param {number} part */
        const figure = (part) =>
            part > 0 && (isComparison ? weightText(part) : percentText(part, whole));
        const moves = this.#centred.file !== file || this.#centred.line !== line;
        this.#rows.show(numbers.length, (index) => {
            const number = numbers[index];
            const { cost, frame } = costs.get(number) ?? {};
            const own = cost ? ownOf(cost)[WEIGHT] : 0;
            const row = element(
                "div",
                number === line ? "line chosen" : "line",
                element("span", "total", figure(cost?.total[WEIGHT] ?? 0)),
                element("span", "own", figure(own)),
                element("span", "number", number ? String(number) : "⋮"),
                number in file.lines
                    ? codeLabel(file.lines[number])
                    : element("i", "quiet", frame?.func.name),
                ...(cost ? reasonLabels(cost) : []),
            );
            const heat = Math.min(1, 2 * Math.sqrt(own / whole)) || 0;
            row.style.setProperty("--heat", percentText(heat, 1));
            if (frame)
                row.addEventListener("click", () => this.#choose(frame));
            return row;
        }, moves ? numbers.indexOf(line) : undefined);
        this.#centred = { file, line };
    }

    /**
     * A click that ends a selection of text chooses nothing, and a chosen line stays where it is.
     * @param {Frame} frame
     */
    #choose(frame) {
        if (!getSelection()?.isCollapsed)
            return;
        this.#centred.line = frame.line;
        change({ ...sourceSettings(frame, true), line: lineSetting(frame) });
    }

    /** The next `show` scrolls to its line. */
    forget() {
        this.#centred = {};
    }
}
