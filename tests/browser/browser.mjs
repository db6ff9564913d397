// Starts the Chromium or the Firefox that is on PATH, and opens pages in it from their files.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium, firefox } from "playwright-core";

function findProgram(...names) {
    const folders = process.env.PATH.split(delimiter);
    const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
    const path = candidates.find((candidate) => existsSync(candidate));
    if (!path)
        throw new Error(`No ${names[0]} on PATH. 'make deps test' installs it.`);
    return path;
}

/** A proxy that hangs up on everything, so that a browser's own services reach no host. */
async function startDeadEnd() {
    const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1").unref();
    await once(server, "listening");
    return server.address().port;
}

const LAUNCHERS = {
    chromium: (port) => chromium.launch({
        executablePath: findProgram("chromium", "chromium-browser", "google-chrome"),
        args: ["--disable-gpu", "--disable-quic", `--proxy-server=127.0.0.1:${port}`],
    }),
    // This channel speaks WebDriver BiDi, and so needs no patched build.
    firefox: (port) => firefox.launch({
        executablePath: findProgram("firefox-esr", "firefox"),
        channel: "moz-firefox",
        firefoxUserPrefs: {
            "network.dns.disabled": true,
            "network.proxy.type": 1,
            "network.proxy.socks": "127.0.0.1",
            "network.proxy.socks_port": port,
            "network.proxy.socks5_remote_dns": true,
            "network.proxy.allow_bypass": false,
            "network.proxy.failover_direct": false,
        },
    }),
};

/** BROWSERS=firefox runs the tests in that one alone. */
export const BROWSERS = process.env.BROWSERS?.split(",") ?? Object.keys(LAUNCHERS);

export async function launchBrowser(name = "chromium") {
    return LAUNCHERS[name](await startDeadEnd());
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
    const page = await browser.newPage({ viewport, ...options });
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
