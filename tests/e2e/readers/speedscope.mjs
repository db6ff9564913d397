// Opens each file in the real speedscope, and prints what it made of them: its own export of each.
import { readFile } from "node:fs/promises";

import { launchBrowser } from "../../browser/browser.mjs";

const APPLICATION =
    new URL("../../node_modules/speedscope/dist/release/index.html", import.meta.url);

async function reexport(browser, file) {
    const page = await browser.newPage({ viewport: { width: 800, height: 120 }, offline: true });
    page.setDefaultTimeout(100_000);
    await page.goto(APPLICATION.href);
    await page.setInputFiles("input[type=file]", file);
    await page.waitForFunction('document.title !== "speedscope"');
    const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.getByText("Export").dispatchEvent("click"),
    ]);
    const text = await readFile(await download.path(), "utf8");
    await page.close();
    return JSON.parse(text);
}

const browser = await launchBrowser();
try {
    const results = [];
    for (const file of process.argv.slice(2))
        results.push(await reexport(browser, file));
    console.log(JSON.stringify(results));
} finally {
    await browser.close();
}
