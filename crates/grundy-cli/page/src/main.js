// Ties the fields to the state, and starts the work that each edit calls for.

import { ask, Refusal } from "./api.js";
import { showClaim } from "./claim.js";
import { fill, find, make } from "./dom.js";
import * as editor from "./editor.js";
import { showPatterns } from "./pattern.js";
import { fitPlot, isOutOfShape, showPicture, showPlot } from "./picture.js";
import { abandon, start } from "./play.js";
import { showSolution } from "./solve.js";
import * as state from "./state.js";

/** @typedef {import("./api.js").Game} Game */

/** Milliseconds for which searches hold back, so that the quick answers get the processor. */
const HEAD_START = 40;

const [answers, params] = [find("answers", HTMLElement), find("params", HTMLElement)];
const [examples, first] = [find("examples", HTMLSelectElement), find("first", HTMLSelectElement)];
const [misere, share] = [find("misere", HTMLInputElement), find("share", HTMLButtonElement)];

/** @type {Game | null} */
let game = null;
let edit = new AbortController();

/** What follows an edit of each field that leaves the game as it is. */
const FIELDS = {
  to: showPicture,
  show: showPicture,
  /** @param {Game} game */
  heaps: (game) =>
    Promise.all([showSolution(game), state.get("show") === "thermograph" && showPlot(game)]),
  claim: showClaim,
  where: showClaim,
};

/**
 * Shows a field for each parameter, and gives the values to send. One without a default gets a
 * small number to start from, so that there is something to see.
 * @param {import("./api.js").Facts} facts
 */
function offerParameters({ parameters }) {
  const fields = parameters.map(({ name, default: preset }, place) => {
    const placeholder = preset ?? String(3 + 2 * place);
    const old = [...params.querySelectorAll("input")].find((input) => input.name === name);
    const input = old ?? make("input", { name, size: 10, spellcheck: false, autocomplete: "off" });
    Object.assign(input, { placeholder, value: state.get(`p.${name}`) });
    return { name, input, value: input.value.trim() || (preset === null ? placeholder : null) };
  });
  // Moving a field would take the cursor out of it.
  if (!params.contains(document.activeElement)) {
    fill(params, ...fields.map(({ name, input }) => make("label", {}, `${name} =`, input)));
  }
  return Object.fromEntries(fields.filter((it) => it.value).map((it) => [it.name, it.value]));
}

/** @param {import("./api.js").Facts} facts */
function offerPlayers({ players, is_partisan }) {
  fill(first, ...players.map((value) => make("option", { value }, value)));
  first.selectedIndex = is_partisan ? Math.max(players.indexOf(state.get("first")), 0) : 0;
  find("first-field", HTMLElement).hidden = !is_partisan;
  return first.value;
}

/** @param {import("./api.js").Diagnostic | null} diagnostic */
function setBroken(diagnostic) {
  editor.report(diagnostic);
  answers.classList.toggle("stale", diagnostic !== null);
  answers.inert = diagnostic !== null;
}

/** Cancels all work on the last game, and starts on the one that the state describes. */
async function refresh() {
  edit.abort();
  edit = new AbortController();
  game = null;
  abandon();
  editor.paint();
  const [{ signal }, rules] = [edit, state.get("rules")];
  try {
    const facts = await ask("show", { game: rules }, signal);
    misere.disabled = facts.is_misere || facts.is_scored;
    misere.checked = facts.is_misere || (!facts.is_scored && state.get("misere") !== "");
    const request = {
      game: rules,
      params: offerParameters(facts),
      misere: misere.checked,
      first: offerPlayers(facts),
    };
    const hasValues = facts.has_values && !misere.checked;
    const hasLists = facts.fields.some(({ depth }) => depth > 0);
    const fresh = { facts, hasValues, hasLists, request, signal };
    game = fresh;
    setBroken(null);
    document.title = facts.title ? `${facts.title} · grundy` : "grundy";
    const quick = Promise.all([showPicture(fresh), showSolution(fresh)]);
    for (const law of answers.querySelectorAll(".law")) {
      law.ariaBusy = "true";
    }
    await Promise.race([quick, new Promise((resolve) => setTimeout(resolve, HEAD_START))]);
    signal.throwIfAborted();
    showPatterns(fresh, (pattern, ofOutcomes) => fitPlot(fresh, pattern, ofOutcomes));
    showClaim(fresh);
  } catch (error) {
    if (error instanceof Refusal) {
      setBroken(error.diagnostic);
    } else if (!signal.aborted) {
      throw error;
    }
  }
}

/** Puts the state into the fields. */
function restore() {
  editor.field.value = state.get("rules");
  misere.checked = state.get("misere") !== "";
  params.replaceChildren();
  for (const name of ["to", "heaps", "claim", "where"]) {
    find(name, HTMLInputElement).value = state.get(name);
  }
  refresh();
}

document.addEventListener("input", ({ target }) => {
  const isField =
    target instanceof HTMLInputElement ||
    target instanceof HTMLSelectElement ||
    target instanceof HTMLTextAreaElement;
  if (!isField) {
    return;
  }
  const follow = Object.entries(FIELDS).find(([name]) => name === target.id)?.[1];
  if (follow) {
    state.set(target.id, target.value);
    if (game) {
      follow(game);
    }
  } else if (target.closest("#rules-card") && target !== examples) {
    const value = target === misere ? "1".repeat(Number(misere.checked)) : target.value;
    state.set(target.id || `p.${target.name}`, value);
    refresh();
  }
});

// Some mistakes, such as a division by zero, show only once the rules are run.
find("plot", HTMLElement).addEventListener("refused", (event) => {
  const refusal = event instanceof CustomEvent ? event.detail : null;
  if (refusal instanceof Refusal && refusal.diagnostic.place?.origin === "rules") {
    editor.report(refusal.diagnostic);
  }
});

examples.addEventListener("change", async () => {
  const name = examples.value;
  try {
    const { rules } = await ask("show", { game: name || "nim" });
    if (name && name === examples.value) {
      state.open(rules);
      restore();
    }
  } catch (error) {
    setBroken(error instanceof Refusal ? error.diagnostic : null);
  }
});

editor.field.addEventListener("input", () => {
  examples.value = "";
});

share.addEventListener("click", async () => {
  const copied = navigator.clipboard.writeText(state.link());
  share.textContent = await copied.then(
    () => "Copied",
    () => "Copy it from the address bar",
  );
  setTimeout(() => fill(share, "Copy link"), 2000);
});

find("start-first", HTMLElement).addEventListener("click", () => game && start(game, true));
find("start-second", HTMLElement).addEventListener("click", () => game && start(game, false));
addEventListener("resize", () => game && isOutOfShape() && showPlot(game));
addEventListener("hashchange", () => {
  examples.value = "";
  state.load();
  restore();
});

// On a narrow screen the guide would push the answers out of sight.
find("guide", HTMLElement)
  .closest("details")
  ?.toggleAttribute("open", innerWidth > 960);
state.load();
restore();
const { games } = await ask("list", {});
examples.append(...games.map(({ name, title }) => make("option", { value: name }, title ?? name)));
