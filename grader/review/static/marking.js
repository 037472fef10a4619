// The marking form: its running total, its bank of comments, and who is chosen in a group.

const form = document.querySelector("#mark");
const all = (selector) => [...(form?.querySelectorAll(selector) ?? [])];

function showTotal() {
  const output = form.querySelector("output");
  if (!output) return;
  const given = all("[name=item]:checked");
  const sum = given.reduce((total, item) => total + Number(item.dataset.worth), 0);
  const capped = Math.round(100 * Math.max(0, Math.min(sum, output.dataset.most))) / 100;
  const decided = given.length || all("[name=none]:checked").length;
  output.value = form.elements.score.value.trim() || (decided ? capped : "–");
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
  if (focused !== document.activeElement) focused.focus();
}

function edited({ target }) {
  if (target.name === "item") all("[name=none]").forEach((box) => (box.checked = false));
  if (target.name === "none") all("[name=item]").forEach((box) => (box.checked = false));
  // A typed score would hide the effect of the item that was just chosen.
  if (["item", "none"].includes(target.name)) form.elements.score.value = "";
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
