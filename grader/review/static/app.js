// Keys, dialogs, settings and the live table. A key does what the control that names it does.
import { dropUnsaved, giveEveryItem, startMarking } from "./marking.js";
import { hasUnsaved, reload, startSaving, toast, undo } from "./saving.js";

const TEXT_FIELD = "textarea, select, input:not([type=checkbox])";
const ACTIONS = { a: giveEveryItem, u: undo, Escape: dropUnsaved };

function keyName(event) {
  // Digits go by their place, since some keyboards need Shift to type them.
  const digit = /^Digit(\d)$/.exec(event.code);
  if (digit && !["/", "?"].includes(event.key)) return (event.shiftKey ? "Shift+" : "") + digit[1];
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

function pressedInField(event) {
  if (event.key === "Escape") event.target.blur();
  if (event.key === "Enter" && !event.shiftKey && event.target.matches("#mark textarea")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
}

function pressed(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (modified || event.isComposing || document.querySelector("dialog[open]")) return;
  // A key that is held down must not mark, or undo, one answer after another.
  if (event.repeat && !["j", "k"].includes(event.key)) return;
  if (event.target.matches(TEXT_FIELD)) return pressedInField(event);
  if (event.key === "Enter" && event.target.matches("a, button, summary")) return;

  const name = keyName(event);
  const control = document.querySelector(`[data-key="${CSS.escape(name)}"]`);
  if (!control && !Object.hasOwn(ACTIONS, name)) return;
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

function startLiveTable(form) {
  let latest = 0;
  form.addEventListener("input", async () => {
    const [asked, query] = [++latest, new URLSearchParams(new FormData(form))];
    const response = await fetch(`${form.dataset.refreshes}?${query}`);
    const table = await response.text();
    if (asked !== latest || !response.ok) return;
    document.querySelector("#roll").innerHTML = table;
    history.replaceState(null, "", `?${query}#students`);
  });
}

document.addEventListener("keydown", pressed);
document.addEventListener("change", ({ target }) => target.dataset.cookie && setCookie(target));
document.addEventListener("click", ({ target }) => {
  const control = target.closest("button");
  if (control?.dataset.cookie) setCookie(control);
  if (control?.dataset.opens) document.getElementById(control.dataset.opens).showModal();
  if (control && "closes" in control.dataset) control.closest("dialog").close();
});
document.querySelectorAll("[data-refreshes]").forEach(startLiveTable);
startSaving();
startMarking();
