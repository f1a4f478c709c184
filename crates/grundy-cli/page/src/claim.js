// A formula, proved or refuted.

import { ask } from "./api.js";
import { aside, BRIEF, details, find, lead, longer, PATIENT, Panel } from "./dom.js";
import * as state from "./state.js";

const [panel, field] = [
  new Panel("verdict", () => aside("Checking…")),
  find("claim", HTMLInputElement),
];

/**
 * The parameters that the user has set, and words for what the claim is then about. The number that
 * the other panels make up for an empty field would narrow the claim unasked.
 * @param {import("./api.js").Game} game
 */
function setting({ facts: { parameters, players, is_partisan } }) {
  const typed = parameters.map(({ name }) => [name, state.get(`p.${name}`).trim()]);
  const values = parameters.map(({ name, default: preset }, place) => {
    const value = typed[place][1] || preset;
    return value ? `${name} = ${value}` : `every ${name}`;
  });
  const sentences = [
    values.length > 0 && `This is about ${values.join(", ")}.`,
    is_partisan && `${players[0]} moves first, unless you ask as in wins(…, ${players[1]}).`,
  ];
  return {
    params: Object.fromEntries(typed.filter(([, value]) => value)),
    scope: sentences.filter(Boolean).join(" "),
  };
}

/** @param {import("./api.js").Game} game */
export function showClaim(game, seconds = BRIEF) {
  const [first, ...others] = game.facts.heap;
  const heap = game.facts.is_list ? "[a, b]" : `(${[first, ...others].join(", ")})`;
  const isPlain = others.length === 0 && !game.facts.is_list;
  field.placeholder = isPlain
    ? `loses(${first}) == (${first} % 4 == 0)`
    : `loses(${heap}) == (${game.facts.is_list ? "a == b" : `${first} == ${others[0]}`})`;
  const [claim, where] = [state.get("claim").trim(), state.get("where").trim() || null];
  if (!claim) {
    panel.show();
    return;
  }
  const again = seconds === BRIEF ? () => showClaim(game, PATIENT) : undefined;
  /** @param {AbortSignal} signal */
  const work = async (signal) => {
    const { params, scope } = setting(game);
    const request = { ...game.request, params, first: undefined, time_limit: seconds };
    const report = await ask("check", { ...request, claim, where, wording: true }, signal);
    return [
      lead(report.wording, report.verdict),
      ...details(report.wording),
      scope !== "" && aside(scope),
      report.verdict === "holds" && again && longer(again),
    ];
  };
  panel.answer(game, work, again);
}
