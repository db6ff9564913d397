// Starts the Chromium that is on PATH, and opens pages in it from their files.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const BROWSER_NAMES = ["chromium", "chromium-browser", "google-chrome"];

export function launchBrowser() {
    const folders = process.env.PATH.split(delimiter);
    const candidates = BROWSER_NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
    const executablePath = candidates.find((path) => existsSync(path));
    if (!executablePath)
        throw new Error("No chromium on PATH. 'make deps test' installs it.");
    return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Waits until the page has drawn its latest change, and the browser has painted it. */
export function settled(page) {
    return page.evaluate(async () => {
        const nextFrame = () => new Promise(requestAnimationFrame);
        do
            await nextFrame();
        while (document.getElementById("app").ariaBusy === "true" &&
            document.getElementById("failure").hidden);
        await new Promise((resolve) => setTimeout(resolve));
    });
}

/** `page.problems` collects errors, dialogs and whatever else the page tried to load. */
export async function openPage(browser, file, fragment = "", options = {}) {
    const address = pathToFileURL(file).href;
    const viewport = { width: 1400, height: 900 };
    const page = await browser.newPage({ viewport, offline: true, ...options });
    page.problems = [];
    page.on("pageerror", (error) => page.problems.push(error.stack));
    page.on("console", (message) => page.problems.push(message.text()));
    page.on("dialog", (dialog) => {
        page.problems.push(`dialog: ${dialog.message()}`);
        dialog.dismiss();
    });
    page.on("request", (request) => {
        if (!request.url().startsWith(address))
            page.problems.push(`request: ${request.url()}`);
    });
    await page.goto(`${address}#${fragment}`);
    await settled(page);
    return page;
}
