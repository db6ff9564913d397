// A table of any length, with a cursor that the mouse and the keyboard move.

import { button, clamp, element, fill, onKeys } from "./dom.js";
import { Rows } from "./rows.js";

/** @import { Content } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {string} style Class names.
 * @property {string} [hint]
 * @property {(row: Row, inSight: Row[]) => Content | Content[]} cell
 * @property {(a: Row, b: Row) => number} [compare] Makes it one to sort by.
 */

/**
 * @template Row
 * @typedef {object} TableContents
 * @property {TableColumn<Row>[]} columns
 * @property {Row[]} rows
 * @property {(row: Row, how: "click" | "move" | "enter", target?: Element) => void} choose
 * @property {(row: Row, made: HTMLElement) => void} [decorate]
 * @property {(row: Row) => boolean} [isCurrent] Says where the cursor is, however rows move.
 * @property {{title: string, choose: (title: string) => void}} [order] The column sorted by.
 */

const TABLE_ROW_HEIGHT = 26;

/** @template Row */
export class Table {
    /** @type {TableContents<Row>} */
    #contents = { columns: [], rows: [], choose: () => {} };
    #head = element("div", "row head");
    #rows;
    cursor = -1;

    /** @param {HTMLElement} grid */
    constructor(grid) {
        const body = element("div", "scroller");
        this.grid = fill(grid, this.#head, body);
        this.#head.role = "row";
        body.role = "rowgroup";
        body.tabIndex = -1;
        this.#rows = new Rows(body, TABLE_ROW_HEIGHT);
        body.addEventListener("click", ({ clientY, target }) => {
            grid.focus();
            const index = this.#rows.indexAt(clientY);
            if (index < this.#rows.count)
                this.moveTo(index, "click", /** @type {Element} */ (target));
        });
        const screenful = () => Math.floor(body.clientHeight / TABLE_ROW_HEIGHT);
        onKeys(grid, {
            ArrowDown: () => this.moveTo(this.cursor + 1),
            ArrowUp: () => this.moveTo(this.cursor - 1),
            PageDown: () => this.moveTo(this.cursor + screenful()),
            PageUp: () => this.moveTo(this.cursor - screenful()),
            Home: () => this.moveTo(0),
            End: () => this.moveTo(Infinity),
            Enter: () => this.moveTo(this.cursor, "enter"),
        });
    }

    /** @param {TableContents<Row>} contents */
    show(contents) {
        const { columns, rows, order, isCurrent } = contents;
        const compare = columns.find(({ title }) => title === order?.title)?.compare;
        const headings = columns.map((column) => this.#heading(column, order));
        const focused = [...this.#head.querySelectorAll("button")].findIndex(
            (heading) => heading === document.activeElement,
        );
        if (compare)
            rows.sort(compare);
        this.#contents = contents;
        this.cursor = Math.min(this.cursor, rows.length - 1);
        if (isCurrent && !(this.cursor >= 0 && isCurrent(rows[this.cursor])))
            this.cursor = rows.findIndex(isCurrent);
        this.grid.ariaRowCount = String(rows.length + 1);
        fill(this.#head, ...headings).querySelectorAll("button")[focused]?.focus();
        this.#rows.show(rows.length, (index, first, last) => this.#row(index, first, last));
    }

    /** Forgets the cursor and the scrolling, for rows that have nothing to do with the last. */
    rewind() {
        this.cursor = -1;
        this.#rows.scroller.scrollTop = 0;
    }

    /**
     * Puts the cursor on a row and brings that into sight, without choosing it.
     * @param {number} index
     */
    point(index) {
        this.cursor = index;
        this.#rows.reveal(index);
    }

    /**
     * @param {number} index
     * @param {"click" | "move" | "enter"} how
     * @param {Element} [target]
     */
    moveTo(index, how = "move", target = undefined) {
        const { rows, choose } = this.#contents;
        if (rows.length === 0)
            return;
        this.point(clamp(index, 0, rows.length - 1));
        choose(rows[this.cursor], how, target);
    }

    /**
     * @param {TableColumn<Row>} column
     * @param {TableContents<Row>["order"]} order
     */
    #heading({ title, style, hint, compare }, order) {
        const label = compare && order ? button("", () => order.choose(title), title) : title;
        const heading = element("div", style, label);
        heading.role = "columnheader";
        heading.title = hint ?? "";
        if (title === order?.title)
            heading.ariaSort = "descending";
        return heading;
    }

    /**
     * @param {number} index
     * @param {number} first
     * @param {number} last
     */
    #row(index, first, last) {
        const { columns, rows, decorate } = this.#contents;
        const inSight = rows.slice(first, last);
        const cells = columns.map(({ style, cell }) => {
            const made = element("div", style, ...[cell(rows[index], inSight)].flat());
            made.role = "gridcell";
            return made;
        });
        const row = element("div", "row", ...cells);
        row.role = "row";
        row.id = `${this.grid.id}-${index}`;
        row.ariaRowIndex = String(index + 2);
        row.ariaSelected = String(index === this.cursor);
        if (index === this.cursor)
            this.grid.setAttribute("aria-activedescendant", row.id);
        decorate?.(rows[index], row);
        return row;
    }
}
