"use strict";

// This runs before the page is drawn, so that a chosen theme does not flash.
const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = wanted === system ? "" : wanted;
  localStorage.setItem("theme", root.dataset.theme);
}

// A live form fills its target as it is typed in. One request runs at a time, and the last input wins.
function makeLive(form) {
  const target = document.getElementById(form.dataset.live);
  const fields = () => new URLSearchParams(new FormData(form)).toString();
  const headers = { "X-Live": "1" };
  let running = false;

  async function load(sent) {
    const address = form.method === "post" ? form.action : `${form.action}?${sent}`;
    const answer = await fetch(address, form.method === "post" ? { method: "POST", headers, body: sent } : { headers });
    // Only a page that the server has escaped is read as markup.
    target[answer.ok ? "innerHTML" : "textContent"] = await answer.text();
    if (form.method === "get") history.replaceState(null, "", address);
  }

  async function refresh(event) {
    event.preventDefault();
    if (running) return;
    running = true;
    try {
      let sent;
      while (sent !== fields()) await load((sent = fields()));
    } catch {
      target.textContent = "The dashboard has stopped. Run somtum serve again.";
    } finally {
      running = false;
    }
  }

  form.addEventListener("input", refresh);
  form.addEventListener("submit", refresh);
}

function move(by) {
  const rows = [...document.querySelectorAll(".switcher[open] a")];
  if (!rows.length) rows.push(...document.querySelectorAll("[data-row]"));
  rows[Math.max(rows.indexOf(document.activeElement) + by, 0)]?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Escape") {
    document.querySelector(".switcher").open = false;
    event.target.blur();
  } else if (event.key === "ArrowDown" && event.target.type === "search") {
    event.preventDefault();
    move(1);
  } else if (!event.target.matches("input, textarea, select") && !document.querySelector(".editor")) {
    const target = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
    if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
    if (!target) return;
    event.preventDefault();
    target.focus();
    target.click();
  }
}

addEventListener("DOMContentLoaded", () => {
  const switcher = document.querySelector(".switcher");
  document.querySelector(".theme").addEventListener("click", switchTheme);
  document.querySelectorAll("form[data-live]").forEach(makeLive);
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", (event) => switcher.contains(event.target) || (switcher.open = false));
});
