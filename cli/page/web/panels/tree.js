// The call tree as a table. What matters starts open, and a search opens the way to its matches.

import { remember } from "../model/scene.js";
import { change, settings } from "../model/settings.js";
import { WEIGHT, noCost } from "../model/tally.js";
import { byId, element, onKeys } from "../widgets/dom.js";
import { countText } from "../widgets/figures.js";
import { Table } from "../widgets/table.js";
import { costColumns } from "./columns.js";
import { rowLabel, sourceSettings } from "./labels.js";

/**
 * @import { Branch } from "../model/branches.js"
 * @import { Scene } from "../model/scene.js"
 * @import { Cost } from "../model/tally.js"
 *
 * @typedef {object} TreeRow
 * @property {Branch} branch
 * @property {Cost} cost
 * @property {Branch["verdict"]} [verdict]
 * @property {number} indent In pixels.
 * @property {number} rest If not 0, the row stands for so many minor children of the branch.
 * @property {boolean} inMatch It or a row above it matches the search, with all of its samples.
 */

const OPEN_SHARE = 0.03;
const MINOR_SHARE = 0.01;
/** Of children that are all minor. */
const FEW_LISTED = 5;
const MOST_OPENED_AT_ONCE = 50000;
const FORK_INDENT = 16;
const CHAIN_INDENT = 5;
/** Deeper than this, the rows in sight shift left together, so that any depth stays readable. */
const DEEPEST_INDENT = 64;

/** @param {Branch[]} branches */
function sumOfBranches(branches) {
    const sum = noCost();
    for (const { cost } of branches)
        sum.total = sum.total.map((value, i) => value + cost.total[i]);
    return sum;
}

export class TreeTable {
    /** @type {Table<TreeRow>} */
    #table = new Table(byId("tree"));
    /** @type {TreeRow[]} */
    #rows = [];
    /** The user's choices last while the tree and the search stay the same. */
    #choicesFor = remember((/** @type {Branch} */ root, /** @type {string} */ search) => {
        this.#table.rewind();
        /** @type {Map<Branch, boolean>} */
        const open = new Map();
        /** @type {Set<Branch>} Those whose minor children are listed too. */
        const whole = new Set();
        return { root, search, open, whole, pointedAt: "" };
    });
    #scene;

    /** @param {Scene} scene */
    constructor(scene) {
        this.#scene = scene;
        onKeys(this.#table.grid, {
            ArrowRight: () => this.#stepIn(),
            ArrowLeft: () => this.#stepOut(),
            "*": () => this.#openAll(),
        });
    }

    get #choices() {
        return this.#choicesFor(this.#scene.tree(), settings.search);
    }

    /** @param {Scene} scene */
    show(scene = this.#scene) {
        this.#scene = scene;
        const linked = this.#openWayToLink();
        this.#rows = this.#listRows();
        this.#table.show({
            rows: this.#rows,
            columns: [
                ...costColumns("Share", ({ total }) => total, scene.tally.sum),
                {
                    title: settings.invert ? "Where the time went, then its callers" : "Calls",
                    style: "label",
                    cell: (row, inSight) => this.#label(row, inSight),
                },
            ],
            decorate: (row, made) => {
                made.ariaLevel = String(row.branch.depth + Math.sign(row.rest));
                if (!row.rest && this.#weightOfHits(row.branch) > 0)
                    made.classList.add("match");
                if (row.rest || row.branch.children().length > 0)
                    made.ariaExpanded = String(this.#isOpen(row));
            },
            choose: (row, how, target) => {
                if (how === "enter" || target?.matches(".twisty") || (how === "click" && row.rest))
                    this.#setOpen(row, !this.#isOpen(row));
                else if (!row.rest)
                    this.#choose(row.branch, how === "move" ? "cursor" : "");
            },
        });
        if (linked)
            this.#table.point(this.#rows.findIndex((row) => row.branch === linked && !row.rest));
    }

    /**
     * @param {Branch} branch
     * @param {string} series
     */
    #choose(branch, series) {
        const row = (this.#choices.pointedAt = branch.link());
        change({ row, ...sourceSettings(branch.frame, branch.shape.byLine) }, series);
    }

    /** The branch that the settings put the cursor on, if that is elsewhere, as after a reload. */
    #openWayToLink() {
        const choices = this.#choices;
        if (choices.pointedAt === settings.row)
            return undefined;
        choices.pointedAt = settings.row;
        const linked = choices.root.follow(settings.row);
        const least = this.#scene.tally.sum[WEIGHT] * MINOR_SHARE;
        for (const { parent, cost } of linked.path()) {
            if (parent)
                choices.open.set(parent, true);
            if (parent && cost.total[WEIGHT] < least)
                choices.whole.add(parent);
        }
        return linked;
    }

    /** @param {Branch} branch */
    #weightOfHits(branch) {
        const { matches } = this.#scene;
        return matches ? branch.weightOfHits(matches.inTree()) : 0;
    }

    /** @param {TreeRow} row */
    #isOpen({ branch, rest, inMatch }) {
        const { matches, tally } = this.#scene;
        const isLarge = branch.children()[0]?.cost.total[WEIGHT] >= tally.sum[WEIGHT] * OPEN_SHARE;
        const opensItself = matches ? !inMatch && (isLarge || this.#leadsSearch(branch)) : isLarge;
        return !rest && (this.#choices.open.get(branch) ?? opensItself);
    }

    /**
     * Of the small branches that lead to a match, only the heaviest of its siblings opens.
     * @param {Branch} branch
     */
    #leadsSearch(branch) {
        return branch.parent?.children().find((sibling) => this.#leadsToMatch(sibling)) === branch;
    }

    /** @param {Branch} branch */
    #leadsToMatch(branch) {
        const { matches } = this.#scene;
        return !matches || branch.weightOfMatches(matches.inTree()) > 0;
    }

    /**
     * @param {TreeRow} row
     * @returns {TreeRow[]}
     */
    #rowsBelow({ branch, indent: above, inMatch }) {
        const children = branch.children().filter((child) => inMatch || this.#leadsToMatch(child));
        const least = this.#scene.tally.sum[WEIGHT] * MINOR_SHARE;
        const major = children.filter(({ cost }) => cost.total[WEIGHT] >= least).length;
        const minor = children.slice(major || FEW_LISTED);
        const lumps = minor.length > 1 && !this.#choices.whole.has(branch);
        const listed = children.slice(0, lumps ? -minor.length : undefined);
        const forks = major > 1 || major === 0;
        const indent = branch.parent ? above + (forks ? FORK_INDENT : CHAIN_INDENT) : 0;
        /** @type {TreeRow[]} */
        const rows = listed.map((child) => ({
            branch: child,
            cost: child.cost,
            verdict: child.verdict,
            indent,
            rest: 0,
            inMatch: inMatch || this.#weightOfHits(child) >= (child.cost.total[WEIGHT] || 1),
        }));
        if (lumps)
            rows.push({ branch, cost: sumOfBranches(minor), indent, rest: minor.length, inMatch });
        return rows;
    }

    #listRows() {
        const branch = this.#choices.root;
        const root = { branch, cost: branch.cost, indent: 0, rest: 0, inMatch: false };
        const pending = this.#rowsBelow(root).reverse();
        const rows = [];
        for (let row = pending.pop(); row; row = pending.pop()) {
            rows.push(row);
            row.branch.children();
            for (const below of this.#isOpen(row) ? this.#rowsBelow(row).reverse() : [])
                pending.push(below);
        }
        return rows;
    }

    /**
     * @param {TreeRow} row
     * @param {TreeRow[]} inSight
     */
    #label({ branch, cost, indent, rest }, inSight) {
        const shift = Math.max(0, Math.min(...inSight.map((row) => row.indent)) - DEEPEST_INDENT);
        const twisty = element("span", "twisty");
        twisty.style.marginLeft = `${indent - shift}px`;
        if (rest || !branch.frame)
            return [twisty, element("span", "quiet", `${countText(rest)} more`)];
        return [twisty, ...rowLabel(branch.frame, branch.shape.byLine, cost)];
    }

    /**
     * @param {TreeRow} row
     * @param {boolean} open
     */
    #setOpen({ branch, rest }, open) {
        if (rest)
            this.#choices.whole.add(branch);
        else
            this.#choices.open.set(branch, open);
        this.show();
    }

    #openAll() {
        const { root, open, whole } = this.#choices;
        const branches = new Set([root]);
        for (const branch of branches) {
            if (branches.size > MOST_OPENED_AT_ONCE)
                break;
            open.set(branch, true);
            whole.add(branch);
            branch.children().forEach((child) => branches.add(child));
        }
        this.show();
    }

    #stepIn() {
        const row = this.#rows[this.#table.cursor];
        if (row && !this.#isOpen(row))
            this.#setOpen(row, true);
        else
            this.#table.moveTo(this.#table.cursor + 1);
    }

    #stepOut() {
        const row = this.#rows[this.#table.cursor];
        const above = row?.rest ? row.branch : row?.branch.parent;
        if (row && this.#isOpen(row) && row.branch.children().length > 0)
            this.#setOpen(row, false);
        else if (above?.parent)
            this.#table.moveTo(this.#rows.findIndex(({ branch }) => branch === above));
    }
}
