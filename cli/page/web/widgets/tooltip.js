// The one tooltip, which follows the pointer or stands by the keyboard's cursor.

import { byId, clamp, fill } from "./dom.js";

const TOOLTIP_GAP = 14;

/**
 * @param {{clientX: number, clientY: number}} point
 * @param {import("./dom.js").Content[]} contents
 */
export function showTooltip({ clientX, clientY }, contents) {
    const tooltip = fill(byId("tooltip"), ...contents);
    tooltip.hidden = false;
    const { offsetWidth, offsetHeight } = tooltip;
    const fitsBelow = clientY + TOOLTIP_GAP + offsetHeight < innerHeight;
    const x = clamp(clientX + TOOLTIP_GAP, 0, innerWidth - offsetWidth - TOOLTIP_GAP);
    const y = fitsBelow ? clientY + TOOLTIP_GAP : clientY - TOOLTIP_GAP - offsetHeight;
    tooltip.style.translate = `${x}px ${Math.max(0, y)}px`;
}

export function hideTooltip() {
    byId("tooltip").hidden = true;
}
