// A scrolling list that only builds the rows in sight, so that its length costs nothing.

import { element, fill } from "./dom.js";

export class Rows {
    count = 0;
    /** @type {(index: number, first: number, last: number) => HTMLElement} */
    #build = () => element("div");
    #sheet = element("div", "sheet");
    /** Which rows are built, and for what width. */
    #built = "";

    /**
     * @param {HTMLElement} scroller
     * @param {number} height Of a row, in pixels.
     */
    constructor(scroller, height) {
        this.scroller = scroller;
        this.height = height;
        this.#sheet.role = "presentation";
        this.#sheet.style.setProperty("--row", `${height}px`);
        scroller.append(this.#sheet);
        scroller.addEventListener("scroll", () => this.#follow());
        new ResizeObserver(() => this.#follow()).observe(scroller);
    }

    /**
     * @param {number} count
     * @param {(index: number, first: number, last: number) => HTMLElement} build Also gets the
     * range of rows in sight.
     * @param {number} [centre] A row to scroll to the middle.
     */
    show(count, build, centre) {
        this.count = count;
        this.#build = build;
        this.#sheet.style.height = `${count * this.height}px`;
        this.#sheet.style.paddingTop = "0";
        if (centre !== undefined)
            this.scroller.scrollTop = (centre + 0.5) * this.height - this.scroller.clientHeight / 2;
        this.draw();
    }

    draw() {
        this.#built = "";
        this.#follow();
    }

    /** Builds the rows that are in sight, unless they are there. */
    #follow() {
        const { scrollTop, clientHeight, clientWidth } = this.scroller;
        const first = Math.max(0, Math.floor(scrollTop / this.height));
        const last = Math.min(this.count, Math.ceil((scrollTop + clientHeight) / this.height));
        if (this.#built === `${first} ${last} ${clientWidth}`)
            return;
        this.#built = `${first} ${last} ${clientWidth}`;
        const rows = [];
        for (let index = first; index < last; index++)
            rows.push(this.#build(index, first, last));
        this.#sheet.style.paddingTop = `${first * this.height}px`;
        fill(this.#sheet, ...rows);
    }

    /**
     * The row at a height in the window, which may be past either end.
     * @param {number} clientY
     */
    indexAt(clientY) {
        return Math.floor((clientY - this.#sheet.getBoundingClientRect().top) / this.height);
    }

    /** @param {number} index */
    reveal(index) {
        scrollToRow(this.scroller, index, this.height);
        this.draw();
    }
}

/**
 * Scrolls as little as brings a row into sight.
 * @param {HTMLElement} scroller
 * @param {number} index
 * @param {number} height
 */
export function scrollToRow(scroller, index, height) {
    const highest = (index + 1) * height - scroller.clientHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, highest), index * height);
}
