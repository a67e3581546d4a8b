"use strict";

// A page is fetched again when its form is typed in, or when the store changes. Its `data-part`s are then replaced.
const STOPPED = "The dashboard has stopped. Run somtum serve, and open the address that it prints.";
const POLL_MS = 3000;
const REFETCH_MS = 60_000;

async function ask(address, body) {
  const options = { headers: { "X-Live": "1" }, ...(body && { method: "POST", body }) };
  const answer = await fetch(address, options).catch(() => null);
  // A new server on the same port has a new token.
  if (!answer || answer.status === 403) throw new Error(STOPPED);
  const text = await answer.text();
  // Only a page that the server has escaped is read as markup.
  const isPage = answer.headers.get("Content-Type")?.startsWith("text/html");
  if (!answer.ok && !isPage) throw new Error(text);
  return { answer, text, page: isPage && new DOMParser().parseFromString(text, "text/html") };
}

addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("form[data-live]");
  const age = document.getElementById("age");
  const parts = () => [...document.querySelectorAll("[data-part]")];
  const served = new Map(parts().map((part) => [part.id, part.innerHTML]));
  const follows = Boolean(document.querySelector("main[data-part], main [data-part]"));
  const fields = () => (form ? new URLSearchParams(new FormData(form)).toString() : "");
  let version = document.body.dataset.version;
  let [checkedAt, fetchedAt, problem, running, typed] = [Date.now(), Date.now(), "", false, false];

  // Only those that were opened or closed by hand stay so.
  const folded = new Set();
  document.addEventListener("click", ({ target }) => folded.add(target.closest("summary")?.parentElement.id));

  function showAge() {
    const seconds = Math.floor((Date.now() - checkedAt) / 1000);
    const since = seconds < 60 ? `${seconds} s ago` : `at ${new Date(checkedAt).toLocaleString()}`;
    age.textContent = `${follows ? "Updated" : "Opened"} ${seconds < 10 ? "just now" : since}. ${problem}`.trim();
    age.className = problem ? "problem" : "";
  }

  function replace(part, fresh) {
    const name = (element) => element.id || element.getAttribute("href") || element.ariaLabel || element.textContent;
    const find = (selector, wanted) => [...part.querySelectorAll(selector)].find((each) => name(each) === wanted);
    const folds = [...part.querySelectorAll("details[id]")].filter((each) => folded.has(each.id)).map((each) => [each.id, each.open]);
    const scrolled = part.querySelector(".files")?.scrollTop;
    const focused = part.contains(document.activeElement) && document.activeElement;
    part.replaceChildren(...fresh.childNodes);
    for (const [id, open] of folds) find("details", id)?.toggleAttribute("open", open);
    if (scrolled) part.querySelector(".files").scrollTop = scrolled;
    if (focused) find(focused.localName, name(focused))?.focus({ preventScroll: true });
  }

  // What somebody has ticked, selected or is pressing does not move.
  const isInUse = () => document.querySelector("[data-part] :is(input:checked, :active)") || !getSelection().isCollapsed;

  async function load(byHand) {
    const posts = form?.method === "post";
    const address = posts ? form.action : byHand ? `${form.action}?${fields()}` : location.href;
    const { page } = await ask(address, posts && fields());
    if (!byHand && isInUse()) return;
    for (const part of parts()) {
      const fresh = page.getElementById(part.id);
      if (!fresh || fresh.innerHTML === served.get(part.id)) continue;
      served.set(part.id, fresh.innerHTML);
      replace(part, fresh);
    }
    if (byHand && !posts) history.replaceState(null, "", address);
    [version, checkedAt, fetchedAt] = [page.body.dataset.version, Date.now(), Date.now()];
  }

  async function check() {
    const { text } = await ask(document.body.dataset.changes);
    if (!follows) return;
    if (text !== version || problem || Date.now() - fetchedAt > REFETCH_MS) await load(false);
    else checkedAt = Date.now();
  }

  // One request runs at a time, and the last input wins.
  async function update() {
    if (running) return;
    running = true;
    do {
      const byHand = typed;
      typed = false;
      problem = await (byHand ? load(true) : check()).then(() => "", (error) => error.message);
    } while (typed);
    running = false;
    document.querySelector("main").classList.toggle("outdated", Boolean(problem));
    showAge();
  }

  for (const name of ["input", "submit"]) {
    form?.addEventListener(name, (event) => {
      event.preventDefault();
      typed = true;
      update();
    });
  }
  // On the way back, the browser fills in a posted form again, but not its answer.
  addEventListener("pageshow", () => {
    const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
    if (cameBack && form?.method === "post") setTimeout(() => form.requestSubmit());
  });
  const poll = () => document.hidden || update();
  setInterval(poll, POLL_MS);
  document.addEventListener("visibilitychange", poll);
  showAge();
});
