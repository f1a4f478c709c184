// The plot, and the start of the table.

import { ask } from "./api.js";
import { aside, BRIEF, fill, find, make, PATIENT, Panel } from "./dom.js";
import { heaps } from "./solve.js";
import * as state from "./state.js";

/** @typedef {import("./api.js").Game} Game */

const [plot, table] = [new Panel("plot"), new Panel("table")];
const [choice, last] = [find("show", HTMLSelectElement), find("to", HTMLInputElement)];
const lastField = find("to-field", HTMLElement);

/** By how many numbers a heap has: how far the plot and the table go unless told otherwise. */
const PLOTTED = ["", "100", "40", "7", "3"];
const TABLED = [0, 59, 12, 4, 2];

/** The width that the plot was last laid out for, and the address of its image. */
let drawn = { width: 0, address: "" };

function room() {
  const width = (plot.element.parentElement?.firstElementChild?.clientWidth ?? 900) | 0;
  return Math.min(Math.max(width, 300), 1200);
}

/** @param {Game} game */
function offer({ facts, hasValues, hasLists }) {
  const isNested = hasLists && !facts.is_list;
  const choices = [
    hasValues && !hasLists && ["values", "Grundy values"],
    facts.is_scored && !hasLists && ["values", "scores"],
    !hasLists && ["outcomes", "who wins"],
    facts.is_partisan &&
      !facts.is_scored &&
      !isNested && ["thermograph", "the position's thermograph"],
  ].filter((it) => it !== false);
  fill(choice, ...choices.map(([value, label]) => make("option", { value }, label)));
  choice.selectedIndex = Math.max(
    choices.findIndex(([value]) => value === state.get("show")),
    0,
  );
  choice.disabled = choices.length === 0;
  lastField.hidden = hasLists || choice.value === "thermograph";
}

function range() {
  return { to: state.get("to").trim() || last.placeholder, outcomes: choice.value === "outcomes" };
}

/** @param {Game} game */
export function showPlot(game, seconds = BRIEF) {
  if (choice.disabled) {
    plot.show(aside("A game on lists has no table to draw. Solve or play a position below."));
    return;
  }
  const subject = choice.value === "thermograph" ? { thermograph: heaps(game) } : range();
  const request = { ...game.request, ...subject, width: room(), time_limit: seconds };
  /** @param {AbortSignal} signal */
  const work = async (signal) => {
    const { svg, description } = await ask("plot", request, signal);
    const address = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    const image = make("img", { src: address, alt: description });
    // Until it is decoded it has no height, and the page would jump.
    await image.decode();
    URL.revokeObjectURL(signal.aborted ? address : drawn.address);
    signal.throwIfAborted();
    drawn = { width: request.width, address };
    return [image, make("a", { href: address, download: "plot.svg" }, "Save as SVG")];
  };
  return plot.answer(game, work, seconds === BRIEF ? () => showPlot(game, PATIENT) : undefined);
}

/**
 * The class of an entry's cell, and its letter as an outcome.
 * @param {string} of
 * @param {string} entry
 */
function marked(of, entry) {
  if (of === "scores") {
    return [entry === "0" ? "draw" : entry.startsWith("-") ? "loss" : "", ""];
  }
  return { 0: ["loss", "L"], "-1": ["draw", "D"] }[entry] ?? ["", "W"];
}

/**
 * @param {string[]} names
 * @param {import("./api.js").Table} answer
 * @param {number} end
 */
function laidOut(names, { of, rows }, end) {
  const isLine = names.length === 1;
  const columns = isLine ? (room() > 680 ? 20 : 10) : end + 1;
  /** @type {Map<string, HTMLElement[]>} */
  const lines = new Map();
  for (const { heap, value } of rows) {
    const column = Number(heap.at(-1)) % columns;
    const key = isLine ? String(Number(heap[0]) - column) : heap.slice(0, -1).join(", ");
    const cells = lines.get(key) ?? Array.from({ length: columns }, () => make("td", {}));
    const [className, letter] = marked(of, value);
    cells[column] = make("td", { className }, of === "outcomes" ? letter : value);
    lines.set(key, cells);
  }
  const corner = isLine ? names[0] : `${names.slice(0, -1).join(", ")} \\ ${names.at(-1)}`;
  const labels = Array.from({ length: columns }, (_, column) => `${isLine ? "+" : ""}${column}`);
  const caption = {
    values: "The first heaps' Grundy values. At 0 the player to move loses.",
    scores: "The first heaps' scores: the first player's points less the second's.",
    outcomes: "The first heaps. The player to move wins (W), loses (L) or draws (D).",
  }[of];
  const grid = make(
    "table",
    {},
    make("tr", {}, ...[corner, ...labels].map((label) => make("th", { scope: "col" }, label))),
    ...[...lines].map(([key, cells]) =>
      make("tr", {}, make("th", { scope: "row" }, key), ...cells),
    ),
  );
  return [aside(caption), make("div", { className: "scroll", tabIndex: 0 }, grid)];
}

/** @param {Game} game */
function showTable(game) {
  if (lastField.hidden) {
    table.show();
    return;
  }
  const { to, outcomes } = range();
  const most = TABLED[game.facts.heap.length] ?? 1;
  const end = /^\d+$/.test(to) ? Math.min(Number(to), most) : most;
  const request = { ...game.request, outcomes, to: end, time_limit: BRIEF };
  /** @param {AbortSignal} signal */
  const work = (signal) =>
    ask("table", request, signal).then(
      (answer) => laidOut(game.facts.heap, answer, end),
      // The plot covers these heaps too, and says what is wrong.
      () => [],
    );
  return table.answer(game, work);
}

/** @param {Game} game */
export function showPicture(game) {
  offer(game);
  last.placeholder = PLOTTED[game.facts.heap.length] ?? "1";
  return Promise.all([showPlot(game), showTable(game)]);
}

/**
 * Unless the user has chosen a range, draws far enough to show a law that has been found.
 * @param {Game} game
 * @param {import("./api.js").Pattern} pattern
 * @param {boolean} ofOutcomes
 */
export function fitPlot(game, { kind, evidence, period, preperiod }, ofOutcomes) {
  if (state.get("to") || lastField.hidden || ofOutcomes !== range().outcomes) {
    return;
  }
  const repeats = Math.ceil((Number(preperiod) + 3 * Number(period)) / 50) * 50;
  if (kind === "runs" && evidence === "proved") {
    last.placeholder = "1e18";
  } else if (repeats > Number(last.placeholder) && repeats <= 1e6) {
    last.placeholder = String(repeats);
  } else {
    return;
  }
  showPlot(game);
}

export function isOutOfShape() {
  return drawn.width > 0 && Math.abs(drawn.width - room()) > 40;
}
