// A game against the solver. The server keeps nothing, so each request carries the position.

import { ask } from "./api.js";
import { aside, fill, find, make, Panel } from "./dom.js";
import { heaps } from "./solve.js";

/**
 * @typedef {import("./api.js").Turn} Turn
 * @typedef {{game: import("./api.js").Game, user: string, turns: Turn[], isDrawn: boolean}} Match
 */

/** Up to this many tokens are drawn, heaps are shown, and moves get a button. */
const [TOKENS, HEAPS, BUTTONS] = [40, 60, 30];

const note = new Panel("play-note", () => aside("Thinking…"));
const [area, log, board, status, moves] = ["match", "log", "board", "status", "moves"].map((id) =>
  find(id, HTMLElement),
);
const typed = find("move", HTMLInputElement);
const [submit, hint, undo] = ["submit-move", "hint", "undo"].map((id) =>
  find(id, HTMLButtonElement),
);

/** @type {Match | null} */
let current = null;

/** @param {Turn[]} turns */
function latest(turns) {
  return turns[turns.length - 1];
}

/**
 * @param {Match} match
 * @param {Turn} turn
 */
function about({ game }, turn) {
  return { ...game.request, heaps: turn.position, first: turn.player, score: turn.score };
}

/**
 * A field under its name: a grid as a table of cells, and a list as one row of them.
 * @param {import("./api.js").Field} field
 * @param {string} name
 */
function picturedField(field, name) {
  if (typeof field === "string") {
    return make("div", {}, `${name} = ${field}`);
  }
  const rows = field.every((item) => typeof item === "string") ? [field] : field;
  const cell = (/** @type {string} */ value) =>
    make("td", { className: value === "0" ? "zero" : "" }, value);
  const lines = rows.map((row) => make("tr", {}, ...row.map(cell)));
  const caption = field.length === 0 ? `${name} is empty` : name;
  return make("table", { className: "cells" }, make("caption", {}, caption), ...lines);
}

/**
 * @param {Turn["heaps"][number]} part
 * @param {import("./api.js").Facts} facts
 */
function pictured({ heap, fields, copies }, facts) {
  const [numbers, isList, isFew] = [heap.join(", "), facts.is_list, Number(copies) <= 4];
  if (fields) {
    return Array.from({ length: isFew ? Number(copies) : 1 }, () => {
      const shown = fields.map((field, place) => picturedField(field, facts.fields[place].name));
      return make("div", { className: "heap" }, ...shown, !isFew && `${copies} of these`);
    });
  }
  const label = isList ? `[${numbers}]` : heap.length > 1 ? `(${numbers})` : numbers;
  const count = heap.length === 1 && !isList && Number(numbers) <= TOKENS ? Number(numbers) : 0;
  return Array.from({ length: isFew ? Number(copies) : 1 }, () => {
    const tokens = Array.from({ length: count }, () => make("i", {}));
    const pile = make("div", { className: "tokens" }, ...tokens);
    return make("div", { className: "heap" }, pile, isFew ? label : `${copies} heaps of ${label}`);
  });
}

/**
 * Who is ahead on points, or nothing in a game without them.
 * @param {Match} match
 * @param {Turn} turn
 */
function standing({ game, user }, { score }) {
  if (score === undefined) {
    return "";
  }
  const isAhead = score.startsWith("-") !== (user === game.facts.players[0]);
  const lead = `${isAhead ? "You lead" : "grundy leads"} by ${score.replace("-", "")}. `;
  return score === "0" ? "The points are level. " : lead;
}

/** @param {Match} match */
function draw(match) {
  const { game, user, turns, isDrawn } = match;
  const turn = latest(turns);
  const isOver = turn.winner !== null || isDrawn;
  const lines = turns.slice(1).map(({ played }, place) => {
    return make("li", {}, `${turns[place].player === user ? "You" : "grundy"}: ${played?.words}`);
  });
  fill(log, ...lines);
  const shown = turn.heaps.slice(0, HEAPS).flatMap((part) => pictured(part, game.facts));
  fill(board, ...shown, turn.heaps.length > HEAPS && `and ${turn.heaps.length - HEAPS} more`);
  const side = game.facts.is_partisan ? `, as ${user}` : "";
  const isListed = !turn.has_more && turn.moves.length <= BUTTONS;
  const won = turn.winner === user ? "You win!" : "grundy wins.";
  const ending = turn.winner === "Draw" ? "A draw." : won;
  const prompt = `Your move${side}.${isListed ? "" : " Type a heap, then ->, then what it becomes."}`;
  fill(
    status,
    standing(match, turn),
    isDrawn ? "A draw: this position has come up three times." : isOver ? ending : prompt,
  );
  const buttons = turn.moves.map((move) =>
    make("button", { type: "button", onclick: () => respond(move.typed) }, move.words),
  );
  fill(moves, ...(isListed && !isOver ? buttons : []));
  typed.value = "";
  typed.placeholder = turn.moves[0]?.typed ?? "";
  typed.disabled = submit.disabled = hint.disabled = isOver;
  undo.disabled = !turns.slice(0, -1).some(({ player }) => player === user);
  area.hidden = false;
  log.scrollTop = log.scrollHeight;
  (isOver || isListed ? status : typed).focus({ preventScroll: true });
}

/**
 * Adds the solver's replies to some turns while they are due, and makes them the match's.
 * @param {Match} match
 * @param {Turn[]} turns
 * @param {AbortSignal} signal
 * @returns {Promise<never[]>}
 */
async function carryOn(match, turns, signal) {
  const turn = latest(turns);
  const same = turns.filter((it) => it.position === turn.position && it.player === turn.player);
  const advice = same.length >= 3 ? await ask("hint", about(match, turn), signal) : null;
  const isDrawn = advice?.outcome === "draw";
  // Under `turn`, the solver may move several times in a row.
  if (turn.player !== match.user && turn.winner === null && !isDrawn) {
    const next = await ask("play", { ...about(match, turn), best: true }, signal);
    return carryOn(match, [...turns, next], signal);
  }
  current = { ...match, turns, isDrawn };
  draw(current);
  return [];
}

/** @param {string} move */
function respond(move) {
  const match = current;
  if (match && move.trim()) {
    note.answer(match.game, async (signal) => {
      const next = await ask("play", { ...about(match, latest(match.turns)), move }, signal);
      return carryOn(match, [...match.turns, next], signal);
    });
  }
}

/**
 * @param {import("./api.js").Game} game
 * @param {boolean} userStarts
 */
export function start(game, userStarts) {
  abandon();
  note.answer(game, async (signal) => {
    const turn = await ask("play", { ...game.request, heaps: heaps(game) }, signal);
    const user = game.facts.players.find((name) => (name === turn.player) === userStarts) ?? "";
    return carryOn({ game, user, turns: [], isDrawn: false }, [turn], signal);
  });
}

export function abandon() {
  current = null;
  area.hidden = true;
  note.show();
}

find("move-form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  respond(typed.value);
});

hint.addEventListener("click", () => {
  const match = current;
  if (match) {
    note.answer(match.game, async (signal) => {
      const { words } = await ask("hint", about(match, latest(match.turns)), signal);
      return [make("p", {}, words)];
    });
  }
});

undo.addEventListener("click", () => {
  if (current) {
    const { turns, user } = current;
    const kept = turns.slice(0, -1).findLastIndex(({ player }) => player === user) + 1;
    current = { ...current, turns: turns.slice(0, kept), isDrawn: false };
    note.show();
    draw(current);
  }
});
