// Keys, dialogs, settings and the live table. A key does what the control that names it does.
import { dropUnsaved, giveEveryItem, pickFoundComment, startMarking } from "./marking.js";
import { startSearches } from "./searches.js";
import { alarm, hasUnsaved, NO_ANSWER, reload, startSaving, toast, undo } from "./saving.js";

const TEXT_FIELD = "textarea, select, input:not([type=checkbox])";
const ACTIONS = { a: giveEveryItem, u: undo, Escape: dropUnsaved };

/** What a key may mean, likeliest first, on any layout. */
function keyNames({ key, code, shiftKey }) {
  const [, digit, letter] = /^(?:Digit(\d)|Key(\w))$/.exec(code) ?? [];
  const names = [key.length === 1 ? key.toLowerCase() : key];
  // Digits go by their place, since some layouts need Shift to type them.
  if (digit) return [(shiftKey ? "Shift+" : "") + digit, ...names.filter((name) => /\D/.test(name))];
  // Letters go by what they type, and by their place where that is not Latin.
  return letter && /[^ -~]/.test(key) ? [letter.toLowerCase()] : names;
}

const controlOf = (name) => document.querySelector(`[data-key="${CSS.escape(name)}"]`);

function pressedInField(event) {
  if (event.key === "Escape") event.target.blur();
  if (event.key === "Enter" && !event.shiftKey && event.target.matches("#mark textarea")) {
    event.preventDefault();
    if (!pickFoundComment()) event.target.form.requestSubmit();
  }
}

function pressed(event) {
  // Windows reports AltGr, which some layouts need for / and ?, as Ctrl and Alt.
  const altGr = event.getModifierState("AltGraph") && ["/", "?"].includes(event.key);
  const modified = !altGr && (event.ctrlKey || event.metaKey || event.altKey);
  if (modified || event.isComposing || document.querySelector("dialog[open]")) return;
  const name = keyNames(event).find((candidate) => controlOf(candidate) || Object.hasOwn(ACTIONS, candidate));
  // A key that is held down must not mark, or undo, one answer after another.
  if (event.repeat && !["j", "k"].includes(name)) return;
  if (event.target.matches(TEXT_FIELD)) return pressedInField(event);
  if (!name || (name === "Enter" && event.target.matches("a, button, summary"))) return;

  const control = controlOf(name);
  event.preventDefault();
  if (!control) ACTIONS[name]();
  else if (control.matches(TEXT_FIELD)) control.select(), control.focus();
  else if (control.matches("a") && hasUnsaved()) toast("Not saved yet: Enter saves, Esc drops it.");
  else control.click();
}

function setCookie(control) {
  document.cookie = `${control.dataset.cookie}=${control.value}; path=/; max-age=31536000; samesite=lax`;
  reload();
}

function open(dialog) {
  // What was typed and then cancelled must not go out with a later change.
  dialog.querySelector("form")?.reset();
  dialog.querySelector(".refusal")?.remove();
  dialog.showModal();
  const firstWorth = dialog.querySelector("[name=worth][value]");
  firstWorth?.focus();
  firstWorth?.select();
}

function startLiveTable(form) {
  let latest = 0;
  form.addEventListener("input", async () => {
    const [asked, query] = [++latest, new URLSearchParams(new FormData(form))];
    const table = await fetch(`${form.dataset.refreshes}?${query}`)
      .then((response) => response.ok && response.text())
      .catch(() => null);
    if (asked !== latest) return;
    // The old rows must not stay under the new label.
    const roll = document.querySelector("#roll");
    if (!table) return roll.replaceChildren(alarm(NO_ANSWER));
    roll.innerHTML = table;
    history.replaceState(null, "", `?${query}#students`);
  });
}

document.addEventListener("keydown", pressed);
document.addEventListener("change", ({ target }) => target.dataset.cookie && setCookie(target));
document.addEventListener("click", ({ target }) => {
  const control = target.closest("button");
  if (control?.dataset.cookie) setCookie(control);
  if (control?.dataset.opens) open(document.getElementById(control.dataset.opens));
  if (control && "closes" in control.dataset) control.closest("dialog").close();
});
document.querySelectorAll("[data-refreshes]").forEach(startLiveTable);
startSaving();
startMarking();
startSearches();
