// Elements are only ever built here, from text nodes, so no name can become markup.

/**
 * @typedef {Node | string | null | false | undefined} Content What is falsy is left out.
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Content[]} contents
 */
export function element(tag, className = "", ...contents) {
    const made = document.createElement(tag);
    if (className)
        made.className = className;
    return fill(made, ...contents);
}

/**
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Content[]} contents
 */
export function fill(parent, ...contents) {
    parent.replaceChildren(...contents.flatMap((content) => content || []));
    return parent;
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {Content[]} contents
 */
export function button(className, action, ...contents) {
    const made = element("button", className, ...contents);
    made.addEventListener("click", action);
    return made;
}

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Sizes and clears a canvas, to be drawn on in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    return context;
}

/** @type {Map<string, string>} */
const themeValues = new Map();

/**
 * A custom property of style/theme.css, for drawing on a canvas.
 * @param {string} name
 */
export function themeValue(name) {
    const root = document.documentElement;
    const key = `${root.dataset.theme} ${name}`;
    const value = themeValues.get(key) ?? getComputedStyle(root).getPropertyValue(`--${name}`);
    themeValues.set(key, value);
    return value;
}

/**
 * Runs the action for a pressed key, if there is one, in place of the browser's.
 * @param {EventTarget} target
 * @param {Record<string, (event: KeyboardEvent) => void>} actions By KeyboardEvent.key.
 */
export function onKeys(target, actions) {
    target.addEventListener("keydown", (general) => {
        const event = /** @type {KeyboardEvent} */ (general);
        const typing = event.target instanceof HTMLInputElement && event.target !== target;
        const pressing = event.target instanceof HTMLButtonElement && event.key === "Enter";
        const modified = event.ctrlKey || event.metaKey || event.altKey;
        const covered = document.querySelector("dialog[open]");
        if (typing || pressing || modified || covered || !Object.hasOwn(actions, event.key))
            return;
        event.preventDefault();
        event.stopPropagation();
        actions[event.key](event);
    });
}

/**
 * @param {HTMLElement} handle
 * @param {(event: PointerEvent) => void} move Called while the handle is being dragged.
 */
export function onDrag(handle, move) {
    handle.addEventListener("pointerdown", (event) => {
        event.preventDefault();
        event.stopPropagation();
        handle.setPointerCapture(event.pointerId);
    });
    handle.addEventListener("pointermove", (event) => {
        if (handle.hasPointerCapture(event.pointerId))
            move(event);
    });
}

/**
 * Gives an element a tooltip, for text that may be cut.
 * @template {HTMLElement} Made
 * @param {Made} made
 * @param {string} title
 */
export function titled(made, title = made.textContent ?? "") {
    made.title = title;
    return made;
}

/**
 * @param {number} value
 * @param {number} lowest
 * @param {number} highest
 */
export function clamp(value, lowest, highest) {
    return Math.max(lowest, Math.min(value, highest));
}
