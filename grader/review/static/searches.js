// The searches' pages: the progress of a search, and the scores that keeping a fix will give.

const POLL_MILLISECONDS = 500;

/** Show how far the search has got, and show the page afresh when it has ended. */
async function followSearch(panel) {
  const progress = await fetch(panel.dataset.polls).then((response) => response.json()).catch(() => null);
  if (!progress?.running) return location.reload();
  if (progress.total) {
    Object.assign(panel.querySelector("progress"), { max: progress.total, value: progress.done });
    panel.querySelector("[role=status]").textContent = `${progress.done} of ${progress.total} done.`;
  }
  setTimeout(followSearch, POLL_MILLISECONDS, panel);
}

function showNewScores(form) {
  const deduction = Number(form.elements.deduction.value.replace(",", "."));
  for (const output of form.querySelectorAll("[data-before-deduction]")) {
    const score = output.dataset.beforeDeduction - ("alreadyDeducted" in output.dataset ? 0 : deduction);
    output.value = Number.isNaN(score) ? "?" : Math.round(100 * Math.max(0, score)) / 100;
  }
}

/** What is typed here comes back wherever this tab shows a field that is remembered by that name. */
function remember(field) {
  const name = `${field.dataset.remembered} ${document.body.dataset.marks}`;
  field.value = sessionStorage.getItem(name) ?? field.value;
  field.addEventListener("input", () => sessionStorage.setItem(name, field.value));
}

export function startSearches() {
  document.querySelectorAll("[data-polls]").forEach(followSearch);
  document.querySelectorAll("[data-remembered]").forEach(remember);
  const form = document.querySelector("#fix:has([name=deduction])");
  if (!form) return;
  form.addEventListener("input", () => showNewScores(form));
  showNewScores(form);
}
