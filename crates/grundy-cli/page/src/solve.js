// Who wins one position, and how.

import { ask } from "./api.js";
import { aside, BRIEF, details, fill, find, lead, PATIENT, Panel } from "./dom.js";
import * as state from "./state.js";

/** @typedef {import("./api.js").Game} Game */

const panel = new Panel("solution", () => aside("Solving…"));
const [field, help] = [find("heaps", HTMLInputElement), find("heaps-help", HTMLElement)];

/**
 * The position that the user has typed, or one that suits the game.
 * @param {Game} game
 */
export function heaps({ facts, hasLists }) {
  const numbers = facts.heap.map((_, place) => 7 + 3 * place).join(",");
  const given = facts.fields.slice(0, facts.heap.length);
  const nested = given.map(({ depth }) => ["1", "[1, 2, 3]", "[[0] * 3] * 3"][depth]).join(", ");
  const plain = facts.heap.length > 1 ? numbers : "20";
  field.placeholder = facts.is_list ? "4 4 4" : hasLists ? nested : plain;
  return state.get("heaps").trim() || field.placeholder;
}

/** @param {Game} game */
function explainField({ facts, hasLists }) {
  const names = facts.heap.join(",");
  const form = facts.heap.length > 1 ? `Write a heap as ${names}. ` : "";
  const advice = hasLists
    ? "A list is [1, 2], and a grid is a list of its rows."
    : "Sizes such as 1e18 are welcome.";
  const heaps = `${form}Put spaces between heaps. ${advice}`;
  fill(help, facts.is_list ? `The numbers of the list ${names}, with spaces between them.` : heaps);
}

/** @param {import("./api.js").Solution} solution */
function told({ wording, evidence }) {
  return [lead(wording, evidence), ...details(wording)];
}

/** @param {Game} game */
export function showSolution(game, seconds = BRIEF) {
  explainField(game);
  const request = { ...game.request, heaps: heaps(game), time_limit: seconds, wording: true };
  const again = seconds === BRIEF ? () => showSolution(game, PATIENT) : undefined;
  return panel.answer(game, (signal) => ask("solve", request, signal).then(told), again);
}
