// Building the page. Users' text only ever becomes text nodes, never markup.

import { Refusal } from "./api.js";

/** @typedef {Node | string | null | undefined | false} Child */

/** Seconds for work that starts by itself, and for work that the user asks to go on with. */
export const BRIEF = 3;
export const PATIENT = 60;

/** Work that takes more milliseconds than this says that it is under way. */
const NOTICED = 250;

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) {
    throw new Error(`the page has no ${id}`);
  }
  return found;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) {
    if (child) {
      fragment.append(child);
    }
  }
  parent.replaceChildren(fragment);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

/** @param {Child[]} children */
export function aside(...children) {
  return make("p", { className: "aside" }, ...children);
}

/** @type {Record<string, string>} */
const BADGES = {
  proved: "✓ Proved",
  conjectured: "? Conjectured",
  refuted: "✗ Refuted",
  holds: "? Holds so far",
  none: "None found",
  searching: "Searching…",
};

/** @param {string} kind */
export function badge(kind) {
  return make("span", { className: `badge ${kind}` }, BADGES[kind] ?? kind);
}

/**
 * A result's first sentence, and a badge for what it rests on.
 * @param {import("./api.js").Wording} wording
 * @param {string} kind
 */
export function lead({ headline, continuation }, kind) {
  const start = make("strong", {}, headline);
  return make("p", { className: "lead" }, start, `${continuation} `, badge(kind));
}

/**
 * What follows a result's first sentence.
 * @param {import("./api.js").Wording} wording
 */
export function details({ facts, remarks, assurance, warning }) {
  return [
    ...facts.map(({ label, text }) => aside(`${label}: ${text}`)),
    remarks.length > 0 && aside(remarks.join(" ")),
    assurance && aside(assurance),
    warning && aside(...sentence(`${warning}.`)),
  ];
}

/** @param {() => void} again */
export function longer(again) {
  return make("button", { type: "button", onclick: again }, "Try for up to a minute");
}

/**
 * A message of the solver's as a sentence, with what it quotes set as code.
 * @param {string} text
 */
export function sentence(text) {
  const parts = (text.charAt(0).toUpperCase() + text.slice(1)).split("`");
  return parts.map((part, place) => (place % 2 ? make("code", {}, part) : part));
}

/**
 * @param {import("./api.js").Diagnostic} diagnostic
 * @param {() => void} [again] Offered if more time might help.
 */
export function problem({ kind, message, place, notes, help }, again) {
  const isBeyond = kind === "out_of_reach";
  const line = place?.origin === "rules" && make("strong", {}, `Line ${place.line}. `);
  // Advice about the command line's options is of no use here.
  const advice = help && !/(^|[\s`])--?[a-z]/.test(help) && aside(...sentence(help));
  const remarks = notes.map((note) => aside(...sentence(note)));
  const report = make("details", {}, make("summary", {}, "What was tried"), ...remarks);
  return make(
    "div",
    { className: isBeyond ? "problem beyond" : "problem" },
    make("p", {}, line, ...sentence(message)),
    ...(isBeyond && notes.length > 0 ? [report] : notes.map((note) => aside(...sentence(note)))),
    advice,
    isBeyond && again && longer(again),
  );
}

/** A part of the page that shows the answer to its latest question. */
export class Panel {
  /**
   * @param {string} id
   * @param {() => Child} [notice] What replaces the last answer while the next one is slow to come.
   */
  constructor(id, notice) {
    this.notice = notice;
    this.element = find(id, HTMLElement);
    this.latest = new AbortController();
  }

  /** @param {Child[]} children */
  show(...children) {
    this.latest.abort();
    this.element.ariaBusy = "false";
    fill(this.element, ...children);
  }

  /**
   * Cancels the last question, and shows what `work` makes, or why it failed.
   * @param {import("./api.js").Game} game
   * @param {(signal: AbortSignal) => Promise<Child[]>} work
   * @param {() => void} [again]
   */
  async answer(game, work, again) {
    this.latest.abort();
    this.latest = new AbortController();
    const signal = AbortSignal.any([game.signal, this.latest.signal]);
    this.element.ariaBusy = "true";
    const wait = () => signal.aborted || !this.notice || fill(this.element, this.notice());
    const timer = setTimeout(wait, NOTICED);
    /** @type {Child[]} */
    let children;
    try {
      children = await work(signal);
    } catch (error) {
      if (signal.aborted) {
        return;
      }
      if (!(error instanceof Refusal)) {
        throw error;
      }
      children = [problem(error.diagnostic, again)];
      this.element.dispatchEvent(new CustomEvent("refused", { detail: error }));
    }
    clearTimeout(timer);
    if (!signal.aborted) {
      this.show(...children);
    }
  }
}
