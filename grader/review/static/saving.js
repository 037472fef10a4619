// Forms are sent from here, so that a refusal leaves all that was typed on the page.

export const NO_ANSWER = "The app did not answer. Is `grader review` still running?";
const MOST_UNDOS = 100;
// Another folder may be reviewed at the same address, and its changes have the same numbers.
const UNDOS = `undo ${document.body.dataset.marks}`;
const draftable = document.querySelector("#mark, #copy");
let pristine = "";
let leaving = false;
let busy = false;

const contents = (form) => JSON.stringify([...new FormData(form)].sort());
const recall = (name) => JSON.parse(sessionStorage.getItem(name));
const remember = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

export const hasUnsaved = () => Boolean(draftable) && contents(draftable) !== pristine;
const mayDropUnsaved = () => !hasUnsaved() || confirm("This drops what you have not saved. Go on?");

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function button(text, act) {
  return Object.assign(element("button", text, "small"), { type: "button", onclick: act });
}

export function alarm(message) {
  const alert = element("div", "", "note bad refusal");
  alert.setAttribute("role", "alert");
  alert.append(element("p", message, "lines"));
  return alert;
}

export function toast(message, canUndo = false) {
  const parts = [element("span", message)];
  if (canUndo) parts.push(button("Undo (U)", undo));
  document.querySelector("#toast").replaceChildren(...parts);
}

/** Show the page afresh, carrying over a mark that is only half given. */
export function reload() {
  if (hasUnsaved()) remember("draft", [location.pathname, [...new FormData(draftable)]]);
  go(null);
}

function go(address) {
  leaving = true;
  if (address) location.assign(address);
  else location.reload();
}

async function post(address, body) {
  try {
    const response = await fetch(address, { method: "POST", body });
    const isJson = response.headers.get("Content-Type")?.includes("json");
    const answer = isJson ? await response.json() : { error: await response.text() };
    if (!answer.agreed || !confirm(`${answer.error}\n\nGo on?`)) return answer;
    body.set("agreed", answer.agreed);
    return post(address, body);
  } catch {
    return { error: NO_ANSWER };
  }
}

function refuse(form, answer, submitter) {
  // A button that fills part of the page, such as Preview, has nothing to save.
  const opening = submitter?.dataset.fills ? "" : "Not saved. ";
  const alert = alarm(opening + answer.error);
  const fields = form.querySelectorAll("input[name=target], input[name=seen]");
  if (answer.seen && fields.length === 1) {
    alert.append(button("Save mine in its place", () => {
      fields[0].value = fields[0].value.replace(/\S+$/, answer.seen);
      form.requestSubmit(submitter);
    }));
  }
  if (answer.remedy === "reload") alert.append(button("Reload, keeping what I chose", reload));
  (form.querySelector(".panel") ?? form).append(alert);
  alert.scrollIntoView({ block: "nearest" });
}

async function submit(form, submitter) {
  const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  document.querySelector(".refusal")?.remove();
  busy = true;
  form.setAttribute("aria-busy", "true");
  const fields = new FormData(form, submitter);
  const hasFile = form.enctype === "multipart/form-data";
  const answer = await post(address, hasFile ? fields : new URLSearchParams(fields));
  if (answer.error || answer.html || answer.download) {
    busy = false;
    form.removeAttribute("aria-busy");
    if (answer.error) refuse(form, answer, submitter);
    // The server's own template, in which students' text is already escaped.
    // After a refusal the old content stays, since it may hold choices that the marker made.
    const filled = !answer.error ? document.getElementById(submitter?.dataset.fills) : null;
    if (filled) filled.innerHTML = answer.html ?? "";
    filled?.scrollIntoView({ block: "nearest" });
    if (answer.download) {
      toast(answer.message);
      location.assign(answer.download);
    }
    return;
  }
  if (answer.action) {
    const done = [...(recall(UNDOS) ?? []), [answer.action, location.href]];
    remember(UNDOS, done.slice(-MOST_UNDOS));
  }
  if (answer.message) remember("toast", [answer.message, Boolean(answer.action)]);
  if (form.closest("dialog")) reload();
  else go(answer.next);
}

export async function undo() {
  if (busy) return;
  const done = recall(UNDOS) ?? [];
  if (!done.length) return toast("This tab has nothing to undo. See History for earlier changes.");
  if (!mayDropUnsaved()) return;
  const [action, address] = done.pop();
  busy = true;
  const answer = await post(`/history/${action}/undo`, new URLSearchParams());
  if (answer.error) {
    busy = false;
    if (answer.remedy !== "forget") return toast(answer.error);
    remember(UNDOS, done);
    return toast(answer.error + (done.length ? " U now undoes the change before it." : ""));
  }
  // Only now, or U pressed again after a refusal would take back an earlier change.
  remember(UNDOS, done);
  remember("toast", [answer.message, false]);
  go(address === location.href ? null : address);
}

function restoreDraft() {
  const [path, entries] = recall("draft") ?? [];
  sessionStorage.removeItem("draft");
  if (!draftable || path !== location.pathname) return;
  const draft = new URLSearchParams(entries);
  const texts = [...draftable.elements].filter((other) => other.type !== "checkbox");
  const place = (field) => texts.filter((other) => other.name === field.name);
  for (const field of draftable.elements) {
    if ("neverDrafted" in field.dataset) continue;
    const values = draft.getAll(field.name);
    if (field.type === "checkbox") field.checked = values.includes(field.value);
    else if (field.matches("textarea, input:not([type=hidden])")) {
      // Ticked boxes of the same name come first, so count from the end.
      field.value = values.at(place(field).indexOf(field) - place(field).length) ?? "";
    } else if (values.length === 1) field.value = values[0]; // Still the version that was seen.
  }
}

export function startSaving() {
  if (draftable) pristine = contents(draftable);
  restoreDraft();
  const waiting = recall("toast");
  sessionStorage.removeItem("toast");
  if (waiting) toast(...waiting);

  document.addEventListener("submit", (event) => {
    if (event.target.getAttribute("method") !== "post") return;
    event.preventDefault();
    const keepsDraft = event.target === draftable || event.target.closest("dialog");
    if (!busy && (keepsDraft || mayDropUnsaved())) submit(event.target, event.submitter);
  });
  addEventListener("beforeunload", (event) => {
    if (!leaving && hasUnsaved()) event.preventDefault();
  });
  // A page brought back by the Back button would show marks that are out of date.
  addEventListener("pageshow", (event) => event.persisted && go(null));
}
