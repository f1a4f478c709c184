import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch } from "./browser.js";

const { address, browser, close } = await launch();
after(close);

/** Runs a test on a fresh page, which must throw nothing and load nothing from elsewhere. */
function onPage(name, body, viewport = { width: 1280, height: 800 }) {
  test(name, async () => {
    const page = await browser.newPage({ viewport });
    const troubles = [];
    page.on("pageerror", (error) => troubles.push(error));
    page.on("console", (it) => it.text().includes("Content Security") && troubles.push(it.text()));
    page.on("request", (it) => it.url().includes(address) || troubles.push(it.url()));
    const sees = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
    await page.goto(address);
    await body(page, sees).finally(() => page.close());
    assert.deepEqual(troubles, []);
  });
}

onPage("rules that are typed get a proof, a plot and a table", async (page, sees) => {
  await page.fill("#rules", "");
  await page.locator("#rules").pressSequentially("param k = 4\nheap n\nmove n - t for t in 1 to k");
  await sees("#outcomes-law", "loses when n % 5 == 0");
  await sees("#outcomes-law .badge", "Proved");
  await page.getByLabel("k =").pressSequentially("16");
  await sees("#values-law", "g(n) = n % 17");
  await page.locator("#plot img[alt*='k = 16']").waitFor();
  await page.waitForFunction(() => document.querySelectorAll("#table td.loss").length === 4);
});

onPage("a conjecture is not shown as a proof", async (page, sees) => {
  await page.fill("#rules", "heap n; move n - sum(digits(2**k)) for k in 0 to bit_length(n)");
  await sees("#values-law .badge", "Conjectured");
  await sees("#values-law", "may fail beyond them");
});

onPage("a mistake is underlined and explained until it is mended", async (page, sees) => {
  await page.fill("#rules", "# 🎲\nheap size\nmove sise - 1");
  await sees("#rules-problem", "Did you mean size?");
  assert.equal(await page.textContent("#backdrop mark"), "sise");
  await page.fill("#rules", "heap n\nmove n - 1 - 1 // (n - 7)**2");
  await sees("#rules-problem", "Division by zero");
  await page.fill("#rules", "heap n\nmove n - 1");
  await sees("#values-law", "n % 2");
  assert.equal(await page.locator("#backdrop mark, #rules-problem *").count(), 0);
});

onPage("a position is solved, a claim is checked, and a link restores both", async (page, sees) => {
  await page.selectOption("#examples", "nim");
  await sees("#backdrop", "Nim");
  await page.fill("#heaps", "1e18 3 3");
  await page.fill("#claim", "loses([a, b]) == (a <= b)");
  await page.check("#misere");
  await page.waitForURL(/misere=1/);
  const link = page.url();
  await page.goto("about:blank");
  await page.goto(link);
  await sees("#solution", "take 1000000000000000000 from");
  await sees("#verdict", "Refuted at a = 0, b = 0");
});

onPage("a claim is about every value of a parameter that is not set", async (page, sees) => {
  await page.fill("#rules", "param k\nheap n\nrequire k > 1\nmove n - t for t in 1 to k");
  await page.fill("#claim", "loses(n) == (n % (2 * k - 2) == 0)");
  await sees("#verdict", "Refuted at k = 2, n = 2");
  await page.getByLabel("k =").fill("3");
  await sees("#verdict", "This is about k = 3");
  await sees("#verdict .badge", "Proved");
});

onPage("a new edit cancels the last one's work", async (page, sees) => {
  const asked = page.waitForRequest((it) => it.postData()?.includes("popcount"));
  await page.fill("#claim", "popcount(a * b) != 999");
  const slow = await asked;
  const cancelled = page.waitForEvent("requestfailed", (it) => it === slow);
  await page.fill("#claim", "wins(n)");
  await cancelled;
  await sees("#verdict", "Refuted at n = 0");
});

onPage("a whole game is played by keyboard", async (page, sees) => {
  const press = async (...keys) => {
    for (const key of keys) {
      await page.keyboard.press(key);
    }
  };
  await sees("#solution", "First wins");
  await page.fill("#heaps", "8");
  await press("Tab", "Enter");
  await sees("#status", "Your move");
  await press("Tab", "Tab", "Enter");
  await sees("#log", "grundy: take 3 from 5, leaving 2");
  await page.getByRole("button", { name: "Undo" }).press("Enter");
  await page.getByRole("button", { name: "Hint" }).press("Enter");
  await sees("#play-note", "You can win: take 1 from 8");
  await page.fill("#move", "6");
  await press("Enter");
  await sees("#play-note", "No move turns 8 into 6");
  for (let turns = 2; (await page.textContent("#status")) !== "You win!"; turns += 2) {
    const heap = Number(await page.textContent("#board"));
    await page.fill(
      "#move",
      String([1, 3, 4].map((k) => heap - k).find((n) => n % 7 === 0 || n === 2)),
    );
    await press("Enter");
    await page.locator(`#log li:nth-child(${turns}), #status:has-text("win")`).first().waitFor();
  }
});

onPage("the solver wins when it starts from a won position", async (page, sees) => {
  await page.selectOption("#examples", "cutcake");
  await sees("#heaps-help", "rows,columns");
  await page.fill("#heaps", "1,3");
  await page.click("#start-second");
  await sees("#status", "grundy wins.");
});

onPage("a title stays text", async (page) => {
  const title = "<img src=x onerror=alert(1)></text>";
  await page.fill("#rules", `title "${title}"\nheap n; move n - 1`);
  await page.locator("#plot img[alt^='<img']").waitFor();
  assert.equal(await page.title(), `${title} · grundy`);
  assert.equal(await page.locator("img[src=x]").count(), 0);
});

onPage(
  "every example fits a phone",
  async (page, sees) => {
    await page.locator("#examples option[value=nim]").waitFor({ state: "attached" });
    for (const name of ["wythoff", "furlo-rublo", "chomp", "epic"]) {
      await page.selectOption("#examples", name);
      const title = await page.textContent(`#examples option[value=${name}]`);
      await sees("#backdrop", title);
      await page.waitForFunction((title) => document.title.startsWith(title), title);
      await page.click("#start-first");
      await sees("#status", "Your move");
      await page.locator("#plot[aria-busy=false]").waitFor();
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360), name);
    }
  },
  { width: 360, height: 640 },
);

onPage("a grid is shown as a grid, and a move on it names its cells", async (page, sees) => {
  await page.selectOption("#examples", "noughts-and-crosses");
  await sees("#solution", "Draw");
  await page.click("#start-first");
  await page.getByRole("button", { name: "set g[1][1] to 1" }).click();
  await sees("#log", "grundy: set g[");
  const cells = await page.locator("#board .cells td").allTextContents();
  assert.deepEqual([cells.length, cells[4], cells.filter((it) => it === "2").length], [9, "1", 1]);
});

onPage("a scoring game has a law of scores, and play keeps the points", async (page, sees) => {
  await page.fill("#rules", "heap n\nmove n - k gains k for k in [2, 3]");
  await sees("#values-law", "Scores");
  await sees("#values-law .badge", "Proved");
  await page.fill("#heaps", "7");
  await sees("#solution", "First wins by 1");
  await page.click("#start-first");
  await page.getByRole("button", { name: "take 2 from 7" }).click();
  await sees("#status", "grundy leads by 1.");
  await page.getByRole("button", { name: "take 2 from 2" }).click();
  await sees("#status", "You lead by 1. You win!");
});

onPage("a game on lists shows its law", async (page, sees) => {
  await page.selectOption("#examples", "staircase-nim");
  await sees("#outcomes-law", "nim_sum(stairs[1::2]) == 0");
  await sees("#outcomes-law .badge", "Proved");
});
