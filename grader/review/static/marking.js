// The marking form: its running total, its bank of comments, and who is chosen in a group.

const form = document.querySelector("#mark");
const all = (selector) => [...(form?.querySelectorAll(selector) ?? [])];

function showTotal() {
  const output = form.querySelector("output");
  if (!output) return;
  const worths = all("[name=item]:checked").map((item) => Number(item.dataset.worth));
  const typed = form.elements.score.value.trim();
  const score = Number(typed.replace(",", "."));
  // Deductions come off a typed score, which takes the place of the other items.
  const counted = typed ? [score, ...worths.filter((worth) => worth < 0)] : worths;
  const sum = Math.max(0, counted.reduce((total, worth) => total + worth, 0));
  const total = Math.round(100 * (typed ? sum : Math.min(sum, output.dataset.most))) / 100;
  if (typed) output.value = score >= 0 ? total : typed;
  else output.value = worths.length || all("[name=none]:checked").length ? total : "–";
}

function showChosen() {
  const [chosen, everyone] = [all("[name=target]:checked"), all("[name=target]")];
  for (const counter of all("[data-counts]")) {
    counter.textContent = `${chosen.length} student${chosen.length === 1 ? "" : "s"}`;
  }
  for (const box of all("[data-selects]")) {
    box.checked = chosen.length === everyone.length;
    box.indeterminate = chosen.length > 0 && !box.checked;
  }
}

const search = form?.querySelector("[data-searches-bank]");
const bank = all(".bank label");
const isFound = (comment) => comment.value.toLowerCase().includes(search.value.trim().toLowerCase());

/** Ticked comments stand above the list that scrolls, and the rest are narrowed by what is typed. */
function arrangeBank() {
  const focused = document.activeElement;
  for (const label of bank) {
    form.querySelector(label.control.checked ? ".chosen" : ".bank").append(label);
    label.hidden = !label.control.checked && !isFound(label.control);
  }
  if (search) form.querySelector(".picks").hidden = !firstFound();
  if (focused !== document.activeElement) focused.focus();
}

const firstFound = () => search.value.trim() && bank.map((label) => label.control).find(isFound);

/** Tick the first comment that the typed text finds, and return whether there was one. */
export function pickFoundComment() {
  const comment = firstFound();
  if (!comment) return false;
  comment.checked = true;
  search.value = "";
  show();
  return true;
}

function edited({ target }) {
  if (target.name === "item") all("[name=none]").forEach((box) => (box.checked = false));
  if (target.name === "none") all("[name=item]").forEach((box) => (box.checked = false));
  // A typed score would hide the effect of the item that was just chosen, unless it is a deduction.
  const isDeduction = target.dataset.worth < 0;
  if (["item", "none"].includes(target.name) && !isDeduction) form.elements.score.value = "";
  if ("selects" in target.dataset) all("[name=target]").forEach((box) => (box.checked = target.checked));
  // Text that led to the comment that is now picked was a search, not a comment of its own.
  if (target.name === "comment" && target.checked && isFound(target)) search.value = "";
  show();
}

function show() {
  arrangeBank();
  showTotal();
  showChosen();
}

export function giveEveryItem() {
  for (const item of all("[name=item]:not(:checked)")) if (item.dataset.worth > 0) item.click();
}

export function dropUnsaved() {
  form?.reset();
  if (form) show();
}

export function startMarking() {
  if (!form) return;
  form.addEventListener("input", edited);
  show();
}
